"""Seq2Seq with a flat encoder, with and without attention (section 5.3)."""

from typing import Any

import keras
from keras import ops

from qhg.layers.decoder import VocabularyGateDecoder
from qhg.models.baselines.layers import FlatEncoder
from qhg.models.word_model import WordModel
from qhg.ops.common import Tensor
from qhg.text.vocabulary import PAD_ID, Vocabulary


@keras.saving.register_keras_serializable("qhg")
class FlatSeq2Seq(WordModel):
    """DASeq2Seq's decoder, without its gate, over a `FlatEncoder`. See `WordModel`.

    Args:
        attention: attends over the words (equations 5 and 6). Without it, every step reads the
            article's summary c (equation 3).
    """

    SETTINGS = (*WordModel.SETTINGS, "attention")

    def __init__(self, vocabulary: Vocabulary, *, attention: bool = True, **settings: Any) -> None:
        super().__init__(vocabulary, **settings)
        self.attention = attention
        dim, policy = self.embedding_dim, self.dtype_policy
        self.encoder = FlatEncoder(dim, self.hidden_dim, dtype=policy, name="encoder")
        self.decoder = VocabularyGateDecoder(
            question_size=0,
            generic_size=len(self.output_words),
            dropout=self.dropout,
            sampled_words=self.sampled_words,
            dtype=policy,
            name="decoder",
        )
        self.decoder.build((None, None, dim), (None, 2 * self.hidden_dim))
        self.build()

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        batch, previous_ids = self.read_batch(inputs)
        article, previous = self.embed([batch["article"], previous_ids], training)
        memory, summary = self._encode(article, batch["article"])
        return self.decoder(previous, self.target_ids(batch), summary, memory, training=training)

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        memory, summary = self._encode(self.embed([batch["article"]])[0], batch["article"])
        return memory, self.decoder.start(summary, beams=ops.shape(traits)[1])

    def decode_step(
        self, memory: dict[str, Tensor], state: Tensor, word_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, Tensor | None, Tensor]:
        probabilities, state = self.decoder.step(state, self.embed([word_ids])[0], memory)
        return probabilities, None, state

    def _encode(self, vectors: Tensor, word_ids: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """The decoder takes each word, or else the summary alone, for a sentence."""
        states, summary = self.encoder(vectors, word_ids)
        mask = word_ids != PAD_ID
        if not self.attention:
            states, mask = summary[:, None, :], mask[:, :1]
        return {"sentence_states": states, "sentence_mask": mask}, summary
