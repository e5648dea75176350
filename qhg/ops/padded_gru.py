"""Keras's own GRU over packed sequences, laid out as cuDNN wants them."""

import contextlib
from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from qhg.ops.common import Shape, Tensor
from qhg.ops.keras_internals import sublayers
from qhg.ops.packing import Packing


class PaddedGRU(keras.Layer):
    """`PackedGRU`'s interface over `keras.layers.GRU(reset_after=True)`.

        h ← (1 − z) ∘ tanh(W_h x + b_h + r ∘ (U_h h + b_U)) + z ∘ h

    The sequences are spread into [batch * sequences, longest, dim], padded on the right.
    """

    def __init__(self, units: int, reverse: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.reverse = reverse
        starts = {
            f"{name}_initializer": keras.initializers.RandomUniform(-0.1, 0.1)
            for name in ("kernel", "recurrent", "bias")
        }
        self.gru = keras.layers.GRU(units, return_sequences=True, dtype=self.dtype_policy, **starts)
        self.gru.supports_masking = True  # Or Keras warns that the mask is lost.

    def build(self, inputs_shape: Shape) -> None:
        self.gru.build((None, None, inputs_shape[-1]))

    def call(self, inputs: Tensor, packing: Packing) -> Tensor:
        (batch, sequences), dim = ops.shape(packing.first), inputs.shape[-1]
        real, times = ops.cast(packing.real, "int32"), ops.arange(ops.shape(inputs)[0])[:, None]
        sequence = ops.cumsum(ops.cast(packing.starts, "int32") * real, axis=0)
        rows = ops.arange(batch) * sequences + sequence  # [time, batch]
        first, last = (ops.reshape(each, (-1,)) for each in (packing.first, packing.last))
        # An empty sequence counts as 1 long, since cuDNN refuses a row that is all padding.
        lengths = last - first + 1
        longest = ops.max(lengths)
        place = ops.take(last, rows) - times if self.reverse else times - ops.take(first, rows)
        cells = rows * longest + place * real

        words = ops.reshape(inputs * ops.cast(real, inputs.dtype)[..., None], (-1, dim))
        padded = ops.segment_sum(words, ops.reshape(cells, (-1,)), batch * sequences * longest)
        mask = ops.arange(longest) < lengths[:, None]
        states = self.gru(ops.reshape(padded, (-1, longest, dim)), mask=mask)
        return ops.take(ops.reshape(states, (-1, self.gru.units)), cells, axis=0)


@contextlib.contextmanager
def without_cudnn(layer: keras.Layer) -> Iterator[None]:
    """What is traced meanwhile holds no cuDNN kernel, so that it runs on a CPU too."""
    with contextlib.ExitStack() as stack:
        if hasattr(layer, "use_cudnn"):
            stack.callback(setattr, layer, "use_cudnn", layer.use_cudnn)
            layer.use_cudnn = False
        for child in sublayers(layer):
            stack.enter_context(without_cudnn(child))
        yield
