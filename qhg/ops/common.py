"""Small tensor helpers that the layers share."""

from typing import Any

import keras
from keras import ops

Tensor = Any
Shape = tuple[Any, ...]

# Stands for log(0). A true -inf would turn gradients into NaN.
IMPOSSIBLE = -1e9
# A GPU keeps int32 tensors here, and cannot hold a loop's strings (TensorFlow's issue 47325).
HOST = "CPU:0"


def add_matrix(layer: keras.Layer, name: str, *shape: int | None) -> keras.Variable:
    """Adds a weight drawn from ±0.1 (section 5.2) by an initializer of its own."""
    return layer.add_weight(shape, keras.initializers.RandomUniform(-0.1, 0.1), name=name)


def project(inputs: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    """`inputs @ kernel + bias` as one 2-D product; in 3-D each row gets its own weight gradient."""
    outputs = ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), kernel)
    if bias is not None:
        outputs = outputs + bias
    return ops.reshape(outputs, (*ops.shape(inputs)[:-1], kernel.shape[1]))


def outer_sum(left: Tensor, right: Tensor) -> Tensor:
    """Σ leftᵀ right over every axis but the last: a kernel's gradient in one product."""
    left, right = (ops.reshape(side, (-1, side.shape[-1])) for side in (left, right))
    # At the paper's size, oneDNN's einsum takes twice as long.
    return ops.matmul(ops.transpose(left), right)


def take_rows(values: Tensor, places: Tensor) -> Tensor:
    """Picks from `values` [..., dim] by `places` in all its axes but the last, flattened."""
    return ops.take(ops.reshape(values, (-1, values.shape[-1])), places, axis=0)


def as_tensor(weight: Tensor) -> Tensor:
    """A custom gradient takes tensors, and converting an eager variable leaves it a variable."""
    return weight * 1


def dot_scores(queries: Tensor, keys: Tensor) -> Tensor:
    """[batch, queries, dim] and [batch, keys, dim] give [batch, queries, keys]."""
    return ops.einsum("bqd,bkd->bqk", queries, keys)


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """A float32 softmax over the last axis that gives exactly 0 where `mask` is false."""
    return ops.softmax(ops.cast(scores, "float32") + ops.where(mask, 0.0, IMPOSSIBLE))


def shift_right(values: Tensor, places: int = 1, fill: float = 0) -> Tensor:
    """Moves values along the last axis, keeping the shape."""
    padding = [(0, 0)] * (len(values.shape) - 1) + [(places, 0)]
    return ops.pad(values, padding, constant_values=fill)[..., :-places]
