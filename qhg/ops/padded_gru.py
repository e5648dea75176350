"""Keras's own GRU over lanes of sequences, laid out as cuDNN wants them."""

from typing import Any

import keras
from keras import ops

from qhg.ops.common import Shape, Tensor


class PaddedGRU(keras.Layer):
    """`LaneGRU`'s interface over `keras.layers.GRU(reset_after=True)`.

        h ← (1 − z) ∘ tanh(W_h x + b_h + r ∘ (U_h h + b_U)) + z ∘ h

    The lanes are spread into [lanes * sequences, longest, dim], padded on the right. `real`
    [time, lanes] is false at the lanes' own padding.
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

    def call(self, inputs: Tensor, restart: Tensor, real: Tensor) -> Tensor:
        if self.reverse:
            inputs, restart, real = (ops.flip(part, 0) for part in (inputs, restart, real))
        lanes = ops.shape(real)[1]
        counted, restart = ops.cast(real, "int32"), ops.cast(restart, "int32")
        words_so_far = ops.cumsum(counted, axis=0)
        opens = counted * ops.maximum(restart, ops.cast(words_so_far == 1, "int32"))
        sequence = ops.maximum(ops.cumsum(opens, axis=0) - 1, 0)
        sequences = ops.max(sequence) + 1
        rows = ops.arange(lanes) * sequences + sequence  # [time, lanes]

        lengths = ops.segment_sum(
            ops.reshape(counted, (-1,)), ops.reshape(rows, (-1,)), lanes * sequences
        )
        by_lane = ops.reshape(lengths, (lanes, sequences))
        before = ops.reshape(ops.cumsum(by_lane, axis=1) - by_lane, (-1,))
        longest = ops.maximum(ops.max(lengths), 1)
        cells = rows * longest + ops.maximum(words_so_far - 1 - ops.take(before, rows), 0)

        dim = inputs.shape[-1]
        words = ops.reshape(inputs * ops.cast(real, inputs.dtype)[..., None], (-1, dim))
        padded = ops.segment_sum(words, ops.reshape(cells, (-1,)), lanes * sequences * longest)
        # cuDNN refuses a row that is all padding.
        mask = ops.arange(longest) < ops.maximum(lengths, 1)[:, None]
        states = self.gru(ops.reshape(padded, (-1, longest, dim)), mask=mask)
        states = ops.take(ops.reshape(states, (-1, self.gru.units)), cells, axis=0)
        return ops.flip(states, 0) if self.reverse else states
