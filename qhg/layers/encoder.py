"""The word and sentence encoders (section 4.2)."""

from typing import Any

import keras
from keras import ops

from qhg.errors import InputError
from qhg.ops.common import Shape, Tensor, shift_right
from qhg.ops.gru import LaneGRU
from qhg.ops.padded_gru import PaddedGRU
from qhg.ops.scan import needs_fixed_shapes
from qhg.text.vocabulary import EOD_ID, EOS_ID, PAD_ID

CELLS = ("paper", "cudnn")


@keras.saving.register_keras_serializable("qhg")
class HierarchicalEncoder(keras.Layer):
    """A bidirectional GRU (equation 7) over each sentence's words, then one over the sentences.

        h_it = [→h_it ‖ ←h_it]     word t of sentence i, read within that sentence alone
        x_i  = [→h_iT ‖ ←h_i1]     the sentence's vector
        h_i  = [→h_i ‖ ←h_i]       the sentence's state, read across the article
        c    = [→h_L ‖ ←h_1]       the article's summary

    Sentences are never padded to one length. They stay end to end, one article a lane, and the
    state restarts at each of them.

    Args:
        cell: "cudnn" swaps equation 7 for Keras's `GRU(reset_after=True)` on padded sentences,
            which a GPU runs as one cuDNN kernel. It has other weights, and XLA cannot compile it.

    Call arguments:
        word_vectors: [batch, words, dim].
        word_ids: [batch, words]. `eos_id` ends a sentence, as does the last word. `eod_id` joins
            the last sentence. 0 is padding, on the right.
        sentences: the length of the outputs' sentence axis, at least the most in any row. By
            default it is that most or, under XLA and JAX, the number of words.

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
        cell: str = "paper",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if cell not in CELLS:
            raise InputError(f"cell must be one of {CELLS}, not {cell!r}.")
        self.cell = cell
        self.hidden_dim = hidden_dim
        self.dropout = dropout
        self.eos_id = eos_id
        self.eod_id = eod_id
        policy, gru = self.dtype_policy, LaneGRU if cell == "paper" else PaddedGRU
        self.word_forward = gru(hidden_dim, dtype=policy, name="word_forward")
        self.word_backward = gru(hidden_dim, True, dtype=policy, name="word_backward")
        self.sentence_forward = gru(hidden_dim, dtype=policy, name="sentence_forward")
        self.sentence_backward = gru(hidden_dim, True, dtype=policy, name="sentence_backward")
        self.between_levels = keras.layers.Dropout(dropout, dtype=policy)

    def build(self, word_vectors_shape: Shape) -> None:
        for gru in (self.word_forward, self.word_backward):
            gru.build(word_vectors_shape)
        for gru in (self.sentence_forward, self.sentence_backward):
            gru.build((None, None, 2 * self.hidden_dim))

    def call(
        self,
        word_vectors: Tensor,
        word_ids: Tensor,
        training: bool = False,
        sentences: int | None = None,
    ) -> dict[str, Tensor]:
        starts, ends, sentence_words = self.find_sentences(word_ids, sentences)
        lanes = ops.transpose(word_vectors, (1, 0, 2))  # [words, batch, dim]
        is_word = ops.transpose(word_ids != PAD_ID)
        forward = self.word_forward(lanes, ops.transpose(starts), is_word)
        backward = self.word_backward(lanes, ops.transpose(ends), is_word)

        lengths = ops.sum(sentence_words, axis=-1)  # [batch, sentences]
        past_end = ops.cumsum(lengths, axis=-1)
        last_words = ops.maximum(past_end - 1, 0)
        first_words = ops.minimum(past_end - lengths, last_words)
        vectors = ops.concatenate(
            [states_at(forward, last_words), states_at(backward, first_words)], axis=-1
        )
        vectors = self.between_levels(vectors, training=training)  # [sentences, batch, 2 * hidden]

        sentence_mask = lengths > 0
        last_sentence = ops.maximum(ops.sum(ops.cast(sentence_mask, "int32"), axis=-1) - 1, 0)
        is_last = ops.arange(ops.shape(lengths)[1])[:, None] == last_sentence[None, :]
        is_sentence = ops.transpose(sentence_mask)
        across = self.sentence_forward(vectors, ops.zeros_like(is_last), is_sentence)
        back = self.sentence_backward(vectors, is_last, is_sentence)
        real = ops.cast(sentence_mask, self.compute_dtype)[..., None]
        return {
            "word_states": side_by_side(forward, backward),
            "sentence_states": side_by_side(across, back) * real,
            "sentence_mask": sentence_mask,
            "sentence_words": ops.cast(sentence_words, self.compute_dtype),
            "summary": ops.concatenate(
                [states_at(across, last_sentence[:, None])[0], back[0]], axis=-1
            ),
        }

    def find_sentences(self, word_ids: Tensor, room: int | None = None) -> tuple[Tensor, ...]:
        """Where sentences start and where they end [batch, words], and `sentence_words`."""
        following = ops.pad(word_ids[:, 1:], [(0, 0), (0, 1)])
        real = word_ids != PAD_ID
        ends = real & (
            (following == PAD_ID) | (word_ids == self.eos_id) & (following != self.eod_id)
        )
        starts = shift_right(ops.cast(ends, "int32"))
        sentence_of_word = ops.where(real, ops.cumsum(starts, axis=-1), -1)  # [batch, words]
        if room is None:
            most = ops.maximum(ops.max(sentence_of_word), 0) + 1
            room = ops.shape(word_ids)[1] if needs_fixed_shapes() else most
        sentences = ops.arange(room)
        sentence_words = sentence_of_word[:, None, :] == sentences[None, :, None]
        return starts, ends, ops.cast(sentence_words, "int32")

    def compute_output_spec(
        self,
        word_vectors: Tensor,
        word_ids: Tensor,
        training: bool = False,
        sentences: int | None = None,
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
        names = ("hidden_dim", "dropout", "eos_id", "eod_id", "cell")
        return super().get_config() | {name: getattr(self, name) for name in names}


def states_at(states: Tensor, times: Tensor) -> Tensor:
    """Picks `times` [batch, picks] from `states` [time, batch, dim]; gives [picks, batch, dim]."""
    batch = ops.shape(times)[0]
    rows = ops.transpose(times) * batch + ops.arange(batch)
    return ops.take(ops.reshape(states, (-1, states.shape[-1])), rows, axis=0)


def side_by_side(forward: Tensor, backward: Tensor) -> Tensor:
    return ops.transpose(ops.concatenate([forward, backward], axis=-1), (1, 0, 2))
