"""The word and sentence encoders (section 4.2)."""

from typing import Any

import keras
from keras import ops

from qhg.layers.common import Shape, Tensor, shift_right
from qhg.layers.gru import LaneGRU
from qhg.text.vocabulary import EOD_ID, EOS_ID, PAD_ID


@keras.saving.register_keras_serializable("qhg")
class HierarchicalEncoder(keras.Layer):
    """A bidirectional GRU (equation 7) over each sentence's words, then one over the sentences.

        h_it = [→h_it ‖ ←h_it]     word t of sentence i, read within that sentence alone
        x_i  = [→h_iT ‖ ←h_i1]     the sentence's vector
        h_i  = [→h_i ‖ ←h_i]       the sentence's state, read across the article
        c    = [→h_L ‖ ←h_1]       the article's summary

    Sentences are never padded to one length. They stay end to end, one article a lane, and the
    state restarts at each of them.

    Call arguments:
        word_vectors: [batch, words, dim].
        word_ids: [batch, words]. `eos_id` ends a sentence, as does the last word. `eod_id` joins
            the last sentence. 0 is padding, on the right.

    Returns a dict:
        word_states: [batch, words, 2 * hidden_dim]; meaningless at padding.
        sentence_states: [batch, sentences, 2 * hidden_dim]; zero at padding.
        sentence_mask: [batch, sentences].
        sentence_words: [batch, sentences, words]; 1 where the word is in the sentence.
        summary: [batch, 2 * hidden_dim].
    """

    def __init__(
        self,
        hidden_dim: int = 600,
        dropout: float = 0.0,
        eos_id: int = EOS_ID,
        eod_id: int = EOD_ID,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.hidden_dim = hidden_dim
        self.dropout = dropout
        self.eos_id = eos_id
        self.eod_id = eod_id
        policy = self.dtype_policy
        self.word_forward = LaneGRU(hidden_dim, dtype=policy, name="word_forward")
        self.word_backward = LaneGRU(hidden_dim, True, dtype=policy, name="word_backward")
        self.sentence_forward = LaneGRU(hidden_dim, dtype=policy, name="sentence_forward")
        self.sentence_backward = LaneGRU(hidden_dim, True, dtype=policy, name="sentence_backward")
        self.between_levels = keras.layers.Dropout(dropout, dtype=policy)

    def build(self, word_vectors_shape: Shape) -> None:
        for gru in (self.word_forward, self.word_backward):
            gru.build(word_vectors_shape)
        for gru in (self.sentence_forward, self.sentence_backward):
            gru.build((None, None, 2 * self.hidden_dim))

    def call(
        self, word_vectors: Tensor, word_ids: Tensor, training: bool = False
    ) -> dict[str, Tensor]:
        starts, ends, sentence_words = self._find_sentences(word_ids)
        lanes = ops.transpose(word_vectors, (1, 0, 2))  # [words, batch, dim]
        forward = self.word_forward(lanes, ops.transpose(starts))
        backward = self.word_backward(lanes, ops.transpose(ends))

        lengths = ops.sum(sentence_words, axis=-1)  # [batch, sentences]
        past_end = ops.cumsum(lengths, axis=-1)
        last_words = ops.maximum(past_end - 1, 0)
        first_words = ops.minimum(past_end - lengths, last_words)
        vectors = ops.concatenate([_at(forward, last_words), _at(backward, first_words)], axis=-1)
        vectors = self.between_levels(vectors, training=training)  # [sentences, batch, 2 * hidden]

        sentence_mask = lengths > 0
        last_sentence = ops.maximum(ops.sum(ops.cast(sentence_mask, "int32"), axis=-1) - 1, 0)
        is_last = ops.arange(ops.shape(lengths)[1])[:, None] == last_sentence[None, :]
        across = self.sentence_forward(vectors, ops.zeros_like(is_last))
        back = self.sentence_backward(vectors, is_last)
        real = ops.cast(sentence_mask, self.compute_dtype)[..., None]
        return {
            "word_states": _side_by_side(forward, backward),
            "sentence_states": _side_by_side(across, back) * real,
            "sentence_mask": sentence_mask,
            "sentence_words": ops.cast(sentence_words, self.compute_dtype),
            "summary": ops.concatenate([_at(across, last_sentence[:, None])[0], back[0]], axis=-1),
        }

    def _find_sentences(self, word_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        following = ops.pad(word_ids[:, 1:], [(0, 0), (0, 1)])
        real = word_ids != PAD_ID
        ends = real & (
            (following == PAD_ID) | (word_ids == self.eos_id) & (following != self.eod_id)
        )
        starts = shift_right(ops.cast(ends, "int32"))
        sentence_of_word = ops.where(real, ops.cumsum(starts, axis=-1), -1)  # [batch, words]
        sentences = ops.arange(ops.maximum(ops.max(sentence_of_word), 0) + 1)
        sentence_words = sentence_of_word[:, None, :] == sentences[None, :, None]
        return starts, ends, ops.cast(sentence_words, "int32")

    def compute_output_spec(
        self, word_vectors: Tensor, word_ids: Tensor, training: bool = False
    ) -> dict[str, keras.KerasTensor]:
        (batch, words), width, dtype = word_ids.shape, 2 * self.hidden_dim, self.compute_dtype
        return {
            "word_states": keras.KerasTensor((batch, words, width), dtype),
            "sentence_states": keras.KerasTensor((batch, None, width), dtype),
            "sentence_mask": keras.KerasTensor((batch, None), "bool"),
            "sentence_words": keras.KerasTensor((batch, None, words), dtype),
            "summary": keras.KerasTensor((batch, width), dtype),
        }

    def get_config(self) -> dict[str, Any]:
        names = ("hidden_dim", "dropout", "eos_id", "eod_id")
        return super().get_config() | {name: getattr(self, name) for name in names}


def _at(states: Tensor, times: Tensor) -> Tensor:
    """Picks `times` [batch, picks] from `states` [time, batch, dim]; gives [picks, batch, dim]."""
    batch = ops.shape(times)[0]
    rows = ops.transpose(times) * batch + ops.arange(batch)
    return ops.take(ops.reshape(states, (-1, states.shape[-1])), rows, axis=0)


def _side_by_side(forward: Tensor, backward: Tensor) -> Tensor:
    return ops.transpose(ops.concatenate([forward, backward], axis=-1), (1, 0, 2))
