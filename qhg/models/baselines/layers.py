"""The layers that several baselines share."""

from typing import Any

import keras
from keras import ops

from qhg.layers.gru import PackedGRU, bidirectional
from qhg.ops.common import Tensor, add_matrix
from qhg.ops.softmax import WordSampler, score_targets, word_probabilities


class FlatEncoder(keras.Layer):
    """A bidirectional GRU (equation 7) over all the words, as one sequence.

        h_j = [→h_j ‖ ←h_j];  c = [→h_M ‖ ←h_1]

    Call with `word_vectors` [batch, words, dim] and `word_ids` [batch, words], 0 at padding.
    Returns h [batch, words, 2 * hidden_dim], meaningless at padding, and c [batch, 2 * hidden_dim].
    """

    def __init__(self, dim: int, hidden_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.output_shape = (None, None, 2 * hidden_dim)
        self.forward_gru = PackedGRU(hidden_dim, dtype=self.dtype_policy, name="forward")
        self.backward_gru = PackedGRU(hidden_dim, True, dtype=self.dtype_policy, name="backward")
        for layer in (self.forward_gru, self.backward_gru, self):
            layer.build((None, None, dim))

    def call(self, word_vectors: Tensor, word_ids: Tensor) -> tuple[Tensor, Tensor]:
        lengths = ops.sum(ops.cast(word_ids != 0, "int32"), axis=-1, keepdims=True)
        by_time = ops.transpose(word_vectors, (1, 0, 2))
        states, summary = bidirectional(self.forward_gru, self.backward_gru, by_time, lengths)
        return states, summary[0]


class WordSoftmax(keras.Layer):
    """P = softmax(W x + b) over `size` words: the output layer of a model with no gate.

    Call with `inputs` [batch, steps, dim] and `targets` [batch, steps], which are −1 at padding.
    Returns log P of each target [batch, steps], 0 at padding.
    """

    output_shape = (None, None)

    def __init__(self, dim: int, size: int, sampled_words: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel = add_matrix(self, "kernel", dim, size)
        self.bias = add_matrix(self, "bias", size)
        self.sampler = WordSampler.if_useful(sampled_words, size)
        self.build((None, None, dim))

    def call(self, inputs: Tensor, targets: Tensor, training: bool = False) -> Tensor:
        sampler = self.sampler if training else None
        return score_targets(inputs, self.kernel, self.bias, targets, targets >= 0, sampler)

    def probabilities(self, inputs: Tensor) -> Tensor:
        return word_probabilities(inputs, self.kernel, self.bias)
