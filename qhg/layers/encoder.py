"""The word and sentence encoders (section 4.2)."""

from typing import Any

import keras
from keras import ops

from qhg.errors import InputError
from qhg.layers.gru import PackedGRU, bidirectional
from qhg.ops.common import Shape, Tensor
from qhg.ops.packing import find_sentences
from qhg.ops.padded_gru import PaddedGRU

CELLS = ("paper", "cudnn")


@keras.saving.register_keras_serializable("qhg")
class HierarchicalEncoder(keras.Layer):
    """A bidirectional GRU (equation 7) over each sentence's words, then one over the sentences.

        h_it = [→h_it ‖ ←h_it]     word t of sentence i, read within that sentence alone
        x_i  = [→h_iT ‖ ←h_i1]     the sentence's vector
        h_i  = [→h_i ‖ ←h_i]       the sentence's state, read across the article
        c    = [→h_L ‖ ←h_1]       the article's summary

    Args:
        eos_id, eod_id: by default, those of every qhg vocabulary.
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
        eos_id: int = 2,
        eod_id: int = 3,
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
        self.output_shape = (None, None, 2 * hidden_dim)
        policy, gru = self.dtype_policy, PackedGRU if cell == "paper" else PaddedGRU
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
        sentence_words = find_sentences(word_ids, self.eos_id, self.eod_id, sentences)
        lengths, by_time = ops.sum(sentence_words, axis=-1), ops.transpose(word_vectors, (1, 0, 2))
        word_states, vectors = bidirectional(
            self.word_forward, self.word_backward, by_time, lengths
        )

        vectors = self.between_levels(vectors, training=training)
        mask = lengths > 0
        count = ops.sum(ops.cast(mask, "int32"), axis=-1, keepdims=True)
        states, last = bidirectional(self.sentence_forward, self.sentence_backward, vectors, count)
        return {
            "word_states": word_states,
            "sentence_states": states * ops.cast(mask, self.compute_dtype)[..., None],
            "sentence_mask": mask,
            "sentence_words": ops.cast(sentence_words, self.compute_dtype),
            "summary": last[0],
        }

    def compute_output_spec(self, word_vectors: Tensor, word_ids: Tensor, **_: Any) -> dict:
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
