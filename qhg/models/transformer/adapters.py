"""Layers that hold a checkpoint's weights, frozen, and the small ones that are trained beside them.

Each computes in the type of its inputs, which is that of the frozen weights.
"""

from typing import Any

import keras
import numpy as np
from keras import ops

from qhg.ops.common import Tensor

# The size of a weight in the models that the usual learning rates of adapters were found for.
_USUAL_WEIGHT = 0.04
# A full matrix moves its outputs further in a step than an adapter does at the same rate.
_FULL_MATRIX_SCALE = 0.25


class PlainLayer(keras.layers.Layer):
    """Makes its weights at once, and ignores a global policy: float16 would overflow T5."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(dtype="float32", autocast=False, **kwargs)
        self.built = True


class PretrainedLayer(PlainLayer):
    """Saves none of its own weights, which come from the checkpoint again."""

    def frozen(self, name: str, values: np.ndarray) -> keras.Variable:
        return self.add_weight(
            values.shape, lambda shape, dtype: values, values.dtype.name, trainable=False, name=name
        )

    def save_own_variables(self, store: Any) -> None:
        pass

    def load_own_variables(self, store: Any) -> None:
        pass


class Adapter(PlainLayer):
    """A low-rank adapter (LoRA): `scale * inputs @ down @ up`, for inputs [rows, features]."""

    def __init__(self, inputs: int, outputs: int, rank: int, scale: float) -> None:
        super().__init__()
        self.scale = scale
        self.down = self.add_weight((inputs, rank), _uniform(inputs**-0.5), name="down")
        self.up = self.add_weight((rank, outputs), "zeros", name="up")

    def call(self, inputs: Tensor) -> Tensor:
        down, up = (ops.cast(each, inputs.dtype) for each in (self.down, self.up))
        return ops.matmul(ops.matmul(inputs, down) * self.scale, up)


class AdaptedDense(PretrainedLayer):
    """`inputs @ kernel + bias + adapter(inputs)`. Rank 0 has no adapter.

    T5's kernels differ in size a hundredfold, so an adapter's scale follows its kernel's. One
    learning rate then suits every layer.
    """

    def __init__(
        self,
        kernel: np.ndarray,
        rank: int = 0,
        bias: np.ndarray | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.kernel = self.frozen("kernel", kernel)
        self.bias = None if bias is None else self.frozen("bias", bias)
        scale = float(np.sqrt(np.mean(np.square(kernel, dtype=np.float32)))) / _USUAL_WEIGHT
        inputs, outputs = kernel.shape
        self.adapter = Adapter(inputs, outputs, rank, scale) if rank else None

    def call(self, inputs: Tensor, adapted: bool = True) -> Tensor:
        outputs = ops.matmul(inputs, self.kernel)
        if self.bias is not None:
            outputs = _bias_add(outputs, self.bias)
        if adapted and self.adapter is not None:
            outputs = outputs + self.adapter(inputs)
        return outputs


class Projection(PlainLayer):
    """A dense layer that is trained whole, at a pace that suits the adapters' learning rate."""

    def __init__(self, inputs: int, outputs: int, zeros: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        start = "zeros" if zeros else _uniform(inputs**-0.5 / _FULL_MATRIX_SCALE)
        self.kernel = self.add_weight((inputs, outputs), start, name="kernel")
        self.bias = self.add_weight((outputs,), "zeros", name="bias")

    def call(self, inputs: Tensor) -> Tensor:
        kernel, bias = (ops.cast(each, inputs.dtype) for each in (self.kernel, self.bias))
        flat = ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), kernel)
        outputs = flat * _FULL_MATRIX_SCALE + bias
        return ops.reshape(outputs, (*ops.shape(inputs)[:-1], kernel.shape[1]))


def _bias_add(values: Tensor, bias: Tensor) -> Tensor:
    """TensorFlow fuses a product with the GELU that follows it only across its own BiasAdd."""
    if keras.backend.backend() != "tensorflow":
        return values + bias
    import tensorflow as tf

    return tf.nn.bias_add(values, bias)


def _uniform(limit: float) -> keras.initializers.Initializer:
    return keras.initializers.RandomUniform(-limit, limit)
