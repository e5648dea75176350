"""The baselines' encoder, which reads an article as one run of words."""

from typing import Any

import keras
from keras import ops

from qhg.layers.encoder import side_by_side, states_at
from qhg.ops.common import Shape, Tensor
from qhg.ops.gru import LaneGRU
from qhg.text.vocabulary import PAD_ID


class FlatEncoder(keras.Layer):
    """A bidirectional GRU (equation 7) over all the words.

        h_j = [→h_j ‖ ←h_j];  c = [→h_M ‖ ←h_1]

    Call with `word_vectors` [batch, words, dim] and `word_ids` [batch, words], 0 at padding.
    Returns h [batch, words, 2 * hidden_dim], meaningless at padding, and c [batch, 2 * hidden_dim].
    """

    def __init__(self, hidden_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.forward_gru = LaneGRU(hidden_dim, dtype=self.dtype_policy, name="forward")
        self.backward_gru = LaneGRU(hidden_dim, True, dtype=self.dtype_policy, name="backward")

    def build(self, word_vectors_shape: Shape) -> None:
        self.forward_gru.build(word_vectors_shape)
        self.backward_gru.build(word_vectors_shape)

    def call(self, word_vectors: Tensor, word_ids: Tensor) -> tuple[Tensor, Tensor]:
        last = ops.maximum(ops.sum(ops.cast(word_ids != PAD_ID, "int32"), axis=-1) - 1, 0)
        is_last = ops.arange(ops.shape(word_ids)[1])[:, None] == last[None, :]
        lanes = ops.transpose(word_vectors, (1, 0, 2))
        forward = self.forward_gru(lanes, ops.zeros_like(is_last))
        backward = self.backward_gru(lanes, is_last)
        summary = ops.concatenate([states_at(forward, last[:, None])[0], backward[0]], axis=-1)
        return side_by_side(forward, backward), summary
