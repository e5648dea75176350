"""The Dual-Attention Sequence-to-Sequence model, as section 4 of the paper has it."""

import logging
from typing import Any

import keras
from keras import ops

from qhg.errors import InputError
from qhg.layers.decoder import VocabularyGateDecoder
from qhg.layers.encoder import HierarchicalEncoder
from qhg.layers.loss import GATE_LOSSES, gate_losses
from qhg.layers.self_attention import DistributedSelfAttention, GlobalSelfAttention, choose_scaling
from qhg.models import loss
from qhg.models.word_model import WordModel
from qhg.ops.common import Tensor
from qhg.ops.scan import needs_fixed_shapes
from qhg.text.vocabulary import UNK_ID, Vocabulary

SELF_ATTENTIONS = ("distributed", "global", None)

_log = logging.getLogger(__name__)


@keras.saving.register_keras_serializable("qhg")
class PaperDASeq2Seq(WordModel):
    """Encodes an article, weighs its sentences, and decodes a headline from their weighted sum.

    The default sizes are the paper's. `qhg.DASeq2Seq` is this model with optional additions.

    Calling it on a batch returns what `VocabularyGateDecoder` does, with β as `importance` over
    `sentence_mask`, and `is_unknown` true where a headline's word counts as `<UNK>`.

    Args:
        self_attention: "distributed", "global", or None to start the decoder from the summary c.
        vocabulary_gate: False puts question and generic words under one softmax.
        similarity: see `DistributedSelfAttention`.
        score_scaling: either self-attention's `scaling`: "normalized" (the default), "sqrt", or
            "none" for equations 8 and 11 as printed, under which β does not learn.
        scale_self_attention: False is short for `score_scaling="none"`.
        gate_loss: "full", or "literal" for equation 20 as printed.
        cell: see `HierarchicalEncoder`.
        settings: those of `WordModel`.
    """

    SETTINGS = (
        *WordModel.SETTINGS,
        *"self_attention vocabulary_gate similarity score_scaling gate_loss cell".split(),
    )

    def __init__(
        self,
        vocabulary: Vocabulary,
        self_attention: str | None = "distributed",
        vocabulary_gate: bool = True,
        embedding_dim: int = 300,
        hidden_dim: int = 600,
        *,
        similarity: str = "bilinear",
        score_scaling: str | None = None,
        scale_self_attention: bool | None = None,
        gate_loss: str = "full",
        cell: str = "paper",
        **settings: Any,
    ) -> None:
        super().__init__(vocabulary, embedding_dim, hidden_dim, **settings)
        if self_attention not in SELF_ATTENTIONS:
            raise InputError(
                f"self_attention must be one of {SELF_ATTENTIONS}, not {self_attention!r}."
            )
        if gate_loss not in GATE_LOSSES:
            raise InputError(f"gate_loss must be one of {GATE_LOSSES}, not {gate_loss!r}.")
        self.self_attention = self_attention
        self.vocabulary_gate = vocabulary_gate
        self.similarity = similarity
        self.score_scaling = choose_scaling(score_scaling, scale_self_attention)
        self.gate_loss = gate_loss
        self.cell = cell
        self.supports_jit = cell == "paper"
        self._create_layers()
        self.build()

    def _create_layers(
        self, feature_dim: int = 0, decoder: type[VocabularyGateDecoder] = VocabularyGateDecoder
    ) -> None:
        """A subclass may give the encoder `feature_dim` more inputs a word, or swap the decoder."""
        policy, state_dim = self.dtype_policy, 2 * self.hidden_dim
        self.encoder = HierarchicalEncoder(
            self.hidden_dim, self.dropout, cell=self.cell, dtype=policy, name="encoder"
        )
        given = {"scaling": self.score_scaling, "dtype": policy, "name": "self_attention"}
        self.sentence_attention = None
        if self.self_attention == "global":
            self.sentence_attention = GlobalSelfAttention(**given)
        elif self.self_attention == "distributed":
            self.sentence_attention = DistributedSelfAttention(self.similarity, **given)
        question_size = self.vocabulary.question_size if self.vocabulary_gate else 0
        given = {"dropout": self.dropout, "sampled_words": self.sampled_words, "dtype": policy}
        self.decoder = decoder(
            question_size, len(self.output_words) - question_size, name="decoder", **given
        )
        self.gate_loss_metric = keras.metrics.Mean(name="gate_loss")
        self.gate_accuracy_metric = keras.metrics.Mean(name="gate_accuracy")

        self.encoder.build((None, None, self.embedding_dim + feature_dim))
        if self.sentence_attention:
            self.beta_entropy_metric = keras.metrics.Mean(name="beta_entropy")
            self.sentence_attention.build((None, None, state_dim))
        self.decoder.build((None, None, self.embedding_dim), (None, state_dim))

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        batch, previous_ids = self.read_batch(inputs)
        article, previous = self.embed([batch["article"], previous_ids], training)
        encoded, initial_state, importance = self._encode(batch, article, training)
        targets = self.target_ids(batch)
        return self._decode(batch, previous, targets, initial_state, encoded, training=training) | {
            "importance": importance,
            "sentence_mask": encoded["sentence_mask"],
            "is_unknown": targets == self.output_words.output_ids[UNK_ID],
        }

    def _encode(
        self, batch: dict[str, Tensor], vectors: Tensor, training: bool = False
    ) -> tuple[dict[str, Tensor], Tensor, Tensor]:
        """Section 4.2. Returns the encoder's output, the article's vector c', and β."""
        room = ops.shape(batch["sentence_room"])[1] if "sentence_room" in batch else None
        if room is None and needs_fixed_shapes():
            _log.warning("XLA will compile for every batch. Use `dataset(fixed_shapes=True)`.")
        encoded = self.encoder(vectors, batch["article"], training=training, sentences=room)
        states, summary = encoded["sentence_states"], encoded["summary"]
        mask = encoded["sentence_mask"]
        if self.sentence_attention is None:
            real = ops.cast(mask, "float32")
            return encoded, summary, real / ops.maximum(ops.sum(real, axis=-1, keepdims=True), 1.0)
        given = (states, summary, mask) if self.self_attention == "global" else (states, mask)
        return encoded, *self.sentence_attention(*given)

    def _decode(self, batch: dict[str, Tensor], *inputs: Any, training: bool) -> dict[str, Tensor]:
        """Section 4.3."""
        return self.decoder(*inputs, training=training)

    def auxiliary_loss(self, batch: dict[str, Tensor], outputs: Any, weights: Tensor) -> Tensor:
        """The second term of equation 20."""
        losses = gate_losses(outputs, self.gate_loss)
        self.gate_loss_metric.update_state(losses, weights)
        self.gate_accuracy_metric.update_state(loss.gate_hits(outputs), weights)
        if self.sentence_attention:
            entropies = loss.normalized_entropy(outputs["importance"], outputs["sentence_mask"])
            self.beta_entropy_metric.update_state(*entropies)
        return ops.sum(losses * weights)

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Tensor], Any]:
        encoded, initial_state, _ = self._encode(batch, self.embedding([batch["article"]])[0])
        return encoded, self.decoder.start(initial_state, beams=ops.shape(traits)[1])

    def decode_step(
        self, memory: dict[str, Tensor], state: Any, word_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, Tensor | None, Any]:
        probabilities, state = self.decoder.step(state, self.embedding([word_ids])[0], memory)
        return probabilities, None, state
