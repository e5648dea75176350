"""Layers that hold a checkpoint's weights, frozen, and low-rank adapters (LoRA) beside them."""

from typing import Any

import keras
import numpy as np
from keras import ops

from qhg.ops.common import Tensor

# The size of a weight in the models that the usual learning rates of adapters were found for.
_USUAL_WEIGHT = 0.04


class PretrainedLayer(keras.layers.Layer):
    """Saves only what is trained: the rest comes from the checkpoint again."""

    def __init__(self, **kwargs: Any) -> None:
        # T5's states overflow float16, so a global mixed precision policy is not followed.
        super().__init__(dtype="float32", **kwargs)
        self.built = True

    def frozen(self, name: str, values: np.ndarray) -> keras.Variable:
        return self.add_weight(
            values.shape, lambda shape, dtype: values, trainable=False, name=name
        )

    def save_own_variables(self, store: Any) -> None:
        pass

    def load_own_variables(self, store: Any) -> None:
        pass


class AdaptedDense(PretrainedLayer):
    """`inputs @ (kernel + scale * down @ up)`, for inputs [rows, features]. Rank 0 has no adapter.

    T5's kernels differ in size a hundredfold, so `scale` follows the kernel's. One learning rate
    then suits every layer.
    """

    def __init__(self, kernel: np.ndarray, rank: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel = self.frozen("kernel", kernel)
        self.rank = rank
        if rank:
            inputs, outputs = kernel.shape
            self.scale = float(np.sqrt(np.mean(np.square(kernel)))) / _USUAL_WEIGHT
            uniform = keras.initializers.RandomUniform(-(inputs**-0.5), inputs**-0.5)
            self.down = self.add_weight((inputs, rank), uniform, name="down")
            self.up = self.add_weight((rank, outputs), "zeros", name="up")

    def call(self, inputs: Tensor) -> Tensor:
        outputs = ops.matmul(inputs, self.kernel)
        if not self.rank:
            return outputs
        return outputs + ops.matmul(ops.matmul(inputs, self.down) * self.scale, self.up)

    def save_own_variables(self, store: Any) -> None:
        if self.rank:
            store["down"], store["up"] = self.down.numpy(), self.up.numpy()

    def load_own_variables(self, store: Any) -> None:
        if self.rank:
            self.down.assign(store["down"][()])
            self.up.assign(store["up"][()])
