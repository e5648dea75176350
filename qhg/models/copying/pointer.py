"""The copy branch of the vocabulary gate: attention over the article's words."""

from typing import NamedTuple

import keras
from keras import ops

from qhg.ops.common import Shape, Tensor, add_matrix, masked_softmax, project, shift_right

RECENT_WORDS = 3


class CopyHistory(NamedTuple):
    """Where the headline so far lies in the article. Each is [batch, queries, words].

    Attributes:
        place: where the previous word was copied from; sums to 1, or to 0 if the article lacks it.
        continues: 1 after each place where the previous two words stand together.
        near: the places just beyond, for a headline that skips or inserts a word.
        used: 1 at every word that the headline already holds.
    """

    place: Tensor
    continues: Tensor
    near: Tensor
    used: Tensor


def matches(copy_ids: Tensor, memory: dict[str, Tensor], dtype: str) -> Tensor:
    """1 where word `copy_ids` [batch, queries] stands in the article; [batch, queries, words]."""
    wanted = ops.where(copy_ids > 0, copy_ids, -1)
    return ops.cast(wanted[:, :, None] == memory["copy_ids"][:, None, :], dtype)


def copy_history(recent: list[Tensor], used: Tensor) -> CopyHistory:
    """`recent` holds the `matches` of the last `RECENT_WORDS` words, latest first."""
    after_second = shift_right(recent[1])
    two_words = recent[0] * after_second
    # Of several places, the one that also fits the words before is far the likeliest source.
    fit = recent[0] + two_words * (4 + 16 * shift_right(recent[2], 2))
    place = fit / ops.maximum(ops.sum(fit, axis=-1, keepdims=True), 1)
    beyond = shift_right(place, 2) + (after_second - two_words)
    return CopyHistory(place, shift_right(two_words), beyond + shift_right(beyond), used)


class CopyPointer(keras.Layer):
    """Points at the article's word to copy next.

        m_j = tanh(W h_j + V h_sentence(j) + b)      the key of word j
        s_j = vᵀ m_j + b_s                           its salience: the log odds of its being used
        a_tj = softmax_j(q_tᵀ m_j + g_tᵀ f_tj)

    The query q_t and the weights g_t are linear in the decoder's state. f_tj is s_j with four cues
    from the `CopyHistory`. Markers and padding (copy id 0) get attention 0.
    """

    def build(self, state_shape: Shape) -> None:
        state_dim = state_shape[-1]
        self.key_dim = state_dim // 2
        self.word_kernel = add_matrix(self, "word_kernel", state_dim, self.key_dim)
        self.sentence_kernel = add_matrix(self, "sentence_kernel", state_dim, self.key_dim)
        self.key_bias = add_matrix(self, "key_bias", self.key_dim)
        self.salience_kernel = add_matrix(self, "salience_kernel", self.key_dim, 1)
        self.salience_bias = self.add_weight(
            (1,), keras.initializers.Constant(-2), name="salience_bias"
        )
        self.query_kernel = add_matrix(self, "query_kernel", state_dim, self.key_dim)
        self.cue_kernel = add_matrix(self, "cue_kernel", state_dim, 5)
        # Continuing a phrase and not repeating a word are right from the first step.
        self.cue_bias = self.add_weight(
            (5,), lambda shape, dtype: ops.array([3.0, 1.0, 0.5, -1.0, 0.5], dtype), name="cue_bias"
        )

    def keys(self, encoded: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Returns m [batch, words, key_dim] and s [batch, words]."""
        by_sentence = project(encoded["sentence_states"], self.sentence_kernel, self.key_bias)
        of_sentence = ops.einsum("bsw,bsd->bwd", encoded["sentence_words"], by_sentence)
        keys = ops.tanh(project(encoded["word_states"], self.word_kernel) + of_sentence)
        return keys, project(keys, self.salience_kernel, self.salience_bias)[..., 0]

    def call(self, state: Tensor, history: CopyHistory, memory: dict[str, Tensor]) -> Tensor:
        """Returns a [batch, queries, words] in float32, for `state` [batch, queries, state_dim]."""
        scores = ops.einsum("bqd,bwd->bqw", project(state, self.query_kernel), memory["word_keys"])
        cues = (shift_right(history.place), *history[1:], memory["salience"][:, None, :])
        weights = ops.split(project(state, self.cue_kernel, self.cue_bias), len(cues), axis=-1)
        for weight, cue in zip(weights, cues, strict=True):
            scores = scores + weight * cue
        return masked_softmax(scores, memory["copy_ids"][:, None, :] > 0)


def salience_losses(salience: Tensor, copy_ids: Tensor, target_copy_ids: Tensor) -> Tensor:
    """Cross-entropy of predicting which article words the headline uses; [batch, words]."""
    used = ops.any(copy_ids[:, :, None] == target_copy_ids[:, None, :], axis=-1)
    return ops.where(copy_ids > 0, ops.softplus(ops.where(used, -salience, salience)), 0.0)
