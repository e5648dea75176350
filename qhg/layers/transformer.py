"""A Transformer over characters, as plain functions of named weights.

It has BERT's blocks and UniLM's masks (Dong et al. 2019): an article's characters attend to each
other, and a headline's to the article and to those before them. So an article is read once, however
many headlines follow it. Being functions, these serve both `CharacterReader` and its teacher.

Axes: `length` runs over an article's characters, `steps` over a headline's.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from keras import ops

from qhg.layers.common import Tensor, masked_softmax, project

HEAD_DIM = 64

Weights = Mapping[str, Tensor]
Dropout = Callable[[Tensor], Tensor]


class Context(NamedTuple):
    """What one layer attends to.

    Attributes:
        keys, values: [batch, heads, length, HEAD_DIM] for an article, and
            [batch, heads, headlines, steps, HEAD_DIM] for its headlines.
    """

    keys: Tensor
    values: Tensor


def layer_shapes(width: int, heads: int, inner: int) -> dict[str, tuple[int, ...]]:
    kernels = {
        **dict.fromkeys(("query", "key", "value"), (width, heads * HEAD_DIM)),
        "attention": (heads * HEAD_DIM, width),
        "inner": (width, inner),
        "outer": (inner, width),
    }
    return _with_biases(kernels, width, ("attention", "outer"))


def end_shapes(width: int, characters: int, places: int, verdicts: int) -> dict[str, tuple]:
    """The weights that stand before and after the layers."""
    kernels = {"transform": (width, width), "verdict": (2 * width, verdicts)}
    return _with_biases(kernels, width, ("embedding", "transform")) | {
        "character_table": (characters, width),
        "character_bias": (characters,),
        "position_table": (places, width),
    }


def embed(weights: Weights, ids: Tensor, places: Tensor) -> Tensor:
    vectors = ops.take(weights["character_table"], ids, axis=0)
    positions = ops.take(weights["position_table"], places, axis=0)
    return _normalize(weights, "embedding", vectors + positions)


def context_of(weights: Weights, states: Tensor) -> Context:
    return Context(_heads(weights, "key", states), _heads(weights, "value", states))


def read_article(
    weights: Weights, states: Tensor, own: Context, real: Tensor, dropout: Dropout | None = None
) -> Tensor:
    """One layer, for `states` [batch, length, width] and `real` [batch, length]."""
    queries = _heads(weights, "query", states) * HEAD_DIM**-0.5
    scores = ops.matmul(queries, ops.swapaxes(own.keys, -1, -2))
    attention = ops.cast(masked_softmax(scores, real[:, None, None, :]), states.dtype)
    return _feed_forward(weights, states, ops.matmul(attention, own.values), dropout)


def read_headlines(
    weights: Weights,
    states: Tensor,
    own: Context,
    visible: Tensor,
    article: Context,
    real: Tensor,
    dropout: Dropout | None = None,
) -> Tensor:
    """One layer, for `states` [batch, headlines, queries, width].

    Args:
        visible: [queries, steps], which of a headline's own steps each query sees.
        real: [batch, length], which of the article's characters are not padding.
    """
    queries = _heads(weights, "query", states) * HEAD_DIM**-0.5
    outward = ops.cast(ops.einsum("bhnqd,bhld->bhnql", queries, article.keys), "float32")
    inward = ops.cast(ops.matmul(queries, ops.swapaxes(own.keys, -1, -2)), "float32")
    seen = [
        ops.broadcast_to(real[:, None, None, None, :], ops.shape(outward)),
        ops.broadcast_to(visible, ops.shape(inward)),
    ]
    attention = masked_softmax(ops.concatenate([outward, inward], -1), ops.concatenate(seen, -1))
    attention, length = ops.cast(attention, states.dtype), ops.shape(real)[1]
    mixed = ops.einsum("bhnql,bhld->bhnqd", attention[..., :length], article.values)
    mixed += ops.matmul(attention[..., length:], own.values)
    return _feed_forward(weights, states, mixed, dropout)


def next_characters(weights: Weights, states: Tensor) -> Tensor:
    """Log probabilities [..., characters], in float32."""
    hidden = _normalize(weights, "transform", _gelu(_dense(weights, "transform", states)))
    logits = project(hidden, ops.transpose(weights["character_table"]), weights["character_bias"])
    return ops.log_softmax(ops.cast(logits, "float32"))


def verdict_logits(weights: Weights, states: Tensor, real: Tensor) -> Tensor:
    """From each headline's mean and last state; [batch, headlines, verdicts], in float32."""
    real = ops.cast(real, states.dtype)
    last = real - ops.pad(real[..., 1:], [(0, 0), (0, 0), (0, 1)])
    share = real / ops.maximum(ops.sum(real, axis=-1, keepdims=True), 1)
    pooled = [ops.sum(states * each[..., None], axis=-2) for each in (share, last)]
    return ops.cast(_dense(weights, "verdict", ops.concatenate(pooled, -1)), "float32")


def _feed_forward(
    weights: Weights, states: Tensor, mixed: Tensor, dropout: Dropout | None
) -> Tensor:
    dropout = dropout or (lambda values: values)
    width = weights["attention_kernel"].shape[0]
    joined = ops.reshape(ops.moveaxis(mixed, 1, len(mixed.shape) - 2), (-1, width))
    attended = ops.reshape(_dense(weights, "attention", joined), ops.shape(states))
    states = _normalize(weights, "attention", states + dropout(attended))
    fed = _dense(weights, "outer", _gelu(_dense(weights, "inner", states)))
    return _normalize(weights, "outer", states + dropout(fed))


def _heads(weights: Weights, name: str, states: Tensor) -> Tensor:
    projected = _dense(weights, name, states)
    heads = weights[f"{name}_bias"].shape[0] // HEAD_DIM
    split = ops.reshape(projected, (*ops.shape(states)[:-1], heads, HEAD_DIM))
    return ops.moveaxis(split, len(split.shape) - 2, 1)


def _dense(weights: Weights, name: str, inputs: Tensor) -> Tensor:
    return project(inputs, weights[f"{name}_kernel"], weights[f"{name}_bias"])


def _gelu(values: Tensor) -> Tensor:
    return ops.gelu(values, approximate=False)


def _normalize(weights: Weights, name: str, values: Tensor) -> Tensor:
    centred = ops.cast(values, "float32")
    centred -= ops.mean(centred, axis=-1, keepdims=True)
    scaled = centred * ops.rsqrt(ops.mean(ops.square(centred), axis=-1, keepdims=True) + 1e-12)
    return ops.cast(scaled, values.dtype) * weights[f"{name}_scale"] + weights[f"{name}_shift"]


def _with_biases(kernels: dict[str, tuple], width: int, norms: tuple[str, ...]) -> dict[str, tuple]:
    return {
        **{f"{name}_kernel": shape for name, shape in kernels.items()},
        **{f"{name}_bias": shape[1:] for name, shape in kernels.items()},
        **{f"{name}_{part}": (width,) for name in norms for part in ("scale", "shift")},
    }
