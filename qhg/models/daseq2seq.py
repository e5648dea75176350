"""The Dual-Attention Sequence-to-Sequence model (section 4)."""

import logging
from collections.abc import Mapping
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from qhg.data.corpus import Corpus
from qhg.data.traits import Traits
from qhg.errors import InputError
from qhg.layers.decoder import NO_WORD, DecoderState, VocabularyGateDecoder
from qhg.layers.embedding import WORD_FEATURES, word_features
from qhg.layers.encoder import HierarchicalEncoder
from qhg.layers.manner import Manner
from qhg.layers.self_attention import (
    DistributedSelfAttention,
    GlobalSelfAttention,
    choose_scaling,
    normalized_entropy,
)
from qhg.models import loss
from qhg.models.base import HeadlineModel
from qhg.ops.common import Shape, Tensor
from qhg.ops.scan import needs_fixed_shapes
from qhg.text.vocabulary import UNK_ID, Vocabulary

SELF_ATTENTIONS = ("distributed", "global", None)

_log = logging.getLogger(__name__)


@keras.saving.register_keras_serializable("qhg")
class DASeq2Seq(HeadlineModel):
    """Reads an article and writes a question headline. The default sizes are the paper's.

    The dual loss is built in: `compile` needs only an optimizer, and `fit` articles and headlines.
    Calling the model on a batch returns what `VocabularyGateDecoder` does, with β as `importance`
    over `sentence_mask`, and `is_unknown` true where a headline's word counts as `<UNK>`.

    Args:
        self_attention: "distributed", "global", or None to start the decoder from the summary c.
        vocabulary_gate: False puts question and generic words under one softmax.
        hidden_dim, output_size, max_words, sampled_words, label_smoothing: see `HeadlineModel`.
        cell: see `HierarchicalEncoder`.
        similarity: see `DistributedSelfAttention`.
        score_scaling: either self-attention's `scaling`: "normalized" (the default), "sqrt", or
            "none" for equations 8 and 11 as printed, under which β does not learn.
        scale_self_attention: False is short for `score_scaling="none"`.
        gate_loss: "full", or "literal" for equation 20 as printed.
        copy: adds copying from the article as the gate's third side.
        styles: conditions the decoder on each pair's style label.
        traits: conditions it on `Traits` too, so that generation can ask for a faithful headline.
        word_features: gives the encoder each word's count, rarity, position and class.
        salience_weight: the weight of a third loss term, for foretelling which words get copied.

        question_types: adds the kind of question (why, how, …) to the traits.
        ranker: a `Ranker`'s weights. A model that has none uses the package's.

    The last six go past the paper. By default, `styles` to `salience_weight` follow `copy`.
    """

    SETTINGS = (
        *HeadlineModel.SETTINGS,
        *"self_attention vocabulary_gate similarity score_scaling gate_loss cell".split(),
        *"copy styles traits word_features salience_weight".split(),
        *"question_types ranker".split(),
    )

    def __init__(
        self,
        vocabulary: Vocabulary,
        self_attention: str | None = "distributed",
        vocabulary_gate: bool = True,
        embedding_dim: int = 300,
        hidden_dim: int = 600,
        *,
        dropout: float = 0.2,
        similarity: str = "bilinear",
        score_scaling: str | None = None,
        scale_self_attention: bool | None = None,
        gate_loss: str = "full",
        output_size: int | None = None,
        max_words: int = 2500,
        copy: bool = False,
        styles: bool | None = None,
        traits: bool | None = None,
        word_features: bool | None = None,
        salience_weight: float | None = None,
        cell: str = "paper",
        question_types: bool = False,
        ranker: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        sizes: dict[str, Any] = {"output_size": output_size, "max_words": max_words}
        super().__init__(vocabulary, embedding_dim, hidden_dim, dropout=dropout, **sizes, **kwargs)
        if self_attention not in SELF_ATTENTIONS:
            raise InputError(
                f"self_attention must be one of {SELF_ATTENTIONS}, not {self_attention!r}."
            )
        if gate_loss not in loss.GATE_LOSSES:
            raise InputError(f"gate_loss must be one of {loss.GATE_LOSSES}, not {gate_loss!r}.")
        if salience_weight and not copy:
            raise InputError("salience_weight needs copy=True.")
        if question_types and not (copy if traits is None else traits):
            raise InputError("question_types needs traits=True.")
        self.self_attention = self_attention
        self.vocabulary_gate = vocabulary_gate
        self.similarity = similarity
        self.score_scaling = choose_scaling(score_scaling, scale_self_attention)
        self.gate_loss = gate_loss
        self.cell = cell
        self.copy = copy
        self.styles = copy if styles is None else styles
        self.traits = copy if traits is None else traits
        self.word_features = copy if word_features is None else word_features
        self.salience_weight = 0.2 * copy if salience_weight is None else salience_weight
        self.question_types = question_types
        self.ranker = ranker
        self.supports_jit = cell == "paper"
        self._complete()

    @classmethod
    def _migrated(cls, settings: dict[str, Any], version: int) -> dict[str, Any]:
        if version < 3:
            scaled = settings["scale_self_attention"] and settings["self_attention"] != "global"
            settings = settings | {"score_scaling": "sqrt" if scaled else "none"}
        return settings

    def _create_layers(self) -> None:
        policy = self.dtype_policy
        self.manner = Manner(
            self.embedding_dim,
            len(self.vocabulary.styles) * self.styles,
            self.traits,
            self.question_types,
            dtype=policy,
            name="manner",
        )
        self.encoder = HierarchicalEncoder(
            self.hidden_dim, self.dropout, cell=self.cell, dtype=policy, name="encoder"
        )
        self.sentence_weigher = None
        if self.self_attention == "global":
            self.sentence_weigher = GlobalSelfAttention(
                self.score_scaling, dtype=policy, name="self_attention"
            )
        elif self.self_attention == "distributed":
            self.sentence_weigher = DistributedSelfAttention(
                self.similarity, scaling=self.score_scaling, dtype=policy, name="self_attention"
            )
        question_size = self.vocabulary.question_size if self.vocabulary_gate else 0
        generic_size = len(self.output_words) - question_size
        self.decoder = VocabularyGateDecoder(
            question_size,
            generic_size,
            self.copy,
            self.dropout,
            self.sampled_words,
            dtype=policy,
            name="decoder",
        )
        self.gate_loss_metric = keras.metrics.Mean(name="gate_loss")
        self.gate_accuracy_metric = keras.metrics.Mean(name="gate_accuracy")
        if self.sentence_weigher:
            self.beta_entropy_metric = keras.metrics.Mean(name="beta_entropy")

        state_dim = 2 * self.hidden_dim
        input_dim = self.embedding_dim + WORD_FEATURES * self.word_features
        self.encoder.build((None, None, input_dim))
        if self.sentence_weigher:
            self.sentence_weigher.build((None, None, state_dim))
        self.decoder.build((None, None, self.embedding_dim), (None, state_dim))

    def _output_shapes(self) -> dict[str, Shape]:
        return super()._output_shapes() | {
            "manner": (None, 1, self.embedding_dim),
            "encoder": (None, None, 2 * self.hidden_dim),
            "self_attention": (None, 2 * self.hidden_dim),
            "decoder": (None, None),
        }

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        batch, previous_ids = self._read(inputs)
        article_vectors, previous_vectors = self.embedding([batch["article"], previous_ids])
        encoded, initial_state, importance = self._encode(batch, article_vectors, training)
        previous_vectors = self.embedding_dropout(previous_vectors, training=training)
        targets = self._targets(batch)
        outputs = self.decoder(
            previous_vectors + self._manner(batch, training),
            targets,
            initial_state,
            encoded,
            word_slots=batch["article_copy_ids"] if self.copy else None,
            target_slots=batch["headline_copy_ids"] if self.copy else None,
            training=training,
        )
        is_unknown = targets == self.output_words.output_ids[UNK_ID]
        weighed = {"importance": importance, "sentence_mask": encoded["sentence_mask"]}
        return outputs | weighed | {"is_unknown": is_unknown}

    def encode(
        self, batch: dict[str, Tensor], traits: Tensor
    ) -> tuple[dict[str, Tensor], DecoderState]:
        """Starts free decoding; see `qhg.generation.search.Decodable`."""
        encoded, initial_state, _ = self._encode(batch, self.embedding([batch["article"]])[0])
        memory = self.decoder.remember(encoded, batch["article_copy_ids"])
        traits = ops.reshape(traits, (*ops.shape(traits)[:2], len(Traits._fields)))
        state = self.decoder.start(initial_state, memory, beams=ops.shape(traits)[1])
        if self.salience_weight:
            memory["use_probabilities"] = ops.sigmoid(ops.cast(memory["salience"], "float32"))
        return memory | {"manner": self.manner(batch["style"], traits)}, state

    def decode_step(
        self, memory: dict[str, Tensor], state: DecoderState, word_ids: Tensor, slots: Tensor
    ) -> tuple[Tensor, Tensor | None, DecoderState]:
        vectors = self.embedding([word_ids])[0] + memory["manner"]
        return self.decoder.step(state, vectors, slots, memory)

    def _encode(
        self, batch: dict[str, Tensor], vectors: Tensor, training: bool = False
    ) -> tuple[dict[str, Tensor], Tensor, Tensor]:
        """Returns the encoder's output, the article's vector c' and the sentences' weights β."""
        vectors = self.embedding_dropout(vectors, training=training)
        if self.word_features:
            counts = np.array(self.vocabulary.article_counts, np.float32)
            features = word_features(batch, counts, articles=int(counts.max()))
            vectors = ops.concatenate([vectors, ops.cast(features, self.compute_dtype)], axis=-1)
        room = ops.shape(batch["sentence_room"])[1] if "sentence_room" in batch else None
        if room is None and needs_fixed_shapes():
            _log.warning("XLA will compile for every batch. Use `dataset(fixed_shapes=True)`.")
        encoded = self.encoder(vectors, batch["article"], training=training, sentences=room)
        states, summary, mask = (
            encoded[name] for name in ("sentence_states", "summary", "sentence_mask")
        )
        if self.sentence_weigher is None:
            real = ops.cast(mask, "float32")
            return encoded, summary, real / ops.maximum(ops.sum(real, axis=-1, keepdims=True), 1.0)
        given = (states, summary, mask) if self.self_attention == "global" else (states, mask)
        return encoded, *self.sentence_weigher(*given)

    def _manner(self, batch: dict[str, Tensor], training: bool) -> Tensor:
        """A headline's own traits would flatter its perplexity, so only training reads them."""
        traits = batch["headline_traits"] if training else batch.get("aimed_traits")
        traits = None if traits is None else traits[:, None, :]
        return self.manner(batch["style"], traits, training=training)

    def _margins(self, outputs: Any, targets: Tensor) -> Tensor:
        return loss.gated_margins(self.decoder, outputs, targets)

    def _further_loss(self, batch: dict[str, Tensor], outputs: Any, weights: Tensor) -> Tensor:
        """The second term of equation 20, and the salience loss."""
        gate_losses = loss.gate_losses(outputs, self.gate_loss)
        self.gate_loss_metric.update_state(gate_losses, weights)
        self.gate_accuracy_metric.update_state(loss.gate_hits(outputs), weights)
        if self.sentence_weigher:
            entropies = normalized_entropy(outputs["importance"], outputs["sentence_mask"])
            self.beta_entropy_metric.update_state(*entropies)
        total = ops.sum(gate_losses * weights)
        if self.salience_weight:
            slots = batch["article_copy_ids"][:, : self.max_words]
            foretold = loss.salience_losses(outputs["salience"], slots, batch["headline_copy_ids"])
            total = total + self.salience_weight * ops.sum(foretold * weights[:, :1])
        return total

    def for_corpus(self, corpus: Corpus | Vocabulary, **changes: Any) -> Self:
        """Returns an uncompiled copy to fine-tune on `corpus`, whose default style it adopts.

        For pairs in memory, give what `qhg.build_vocabulary` returns.
        """
        theirs = corpus.vocabulary if isinstance(corpus, Corpus) else corpus
        return self.with_vocabulary(self.vocabulary.adapted_to(theirs), **changes)

    def with_vocabulary(self, vocabulary: Vocabulary, **changes: Any) -> Self:
        """Returns a copy for a vocabulary that has the same question words.

        Each new style starts as this model's default style, and each new word as `<UNK>`.

        Args:
            changes: a new `dropout`, `max_words`, `sampled_words`, `label_smoothing` or `dtype`.
        """
        settings = {name: getattr(self, name) for name in self.SETTINGS} | changes
        model, known = type(self)(vocabulary, **settings), self.vocabulary
        word_ids = np.array([known.word_id(word) for word in vocabulary.words])
        style_ids = [known.style_id(known.find_style(name)) for name in vocabulary.style_names]
        outputs = self.output_words.output_ids[word_ids[model.output_words.word_ids]]
        outputs[outputs == NO_WORD] = self.output_words.output_ids[UNK_ID]
        generic = outputs[self.decoder.question_size :] - self.decoder.question_size
        picks = {
            "table": np.s_[word_ids],
            "style_vectors": np.s_[style_ids],
            "generic_kernel": np.s_[:, generic],
            "generic_bias": np.s_[generic],
        }
        for new, old in zip(model.weights, self.weights, strict=True):
            new.assign(old.numpy()[picks.get(old.name, ...)])
        return model
