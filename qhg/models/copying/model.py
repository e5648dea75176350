"""`qhg.DASeq2Seq`: the paper's model, and the additions that each argument turns on."""

from collections.abc import Mapping
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from qhg.data.corpus import Corpus
from qhg.data.traits import Traits
from qhg.errors import InputError
from qhg.layers.decoder import NO_WORD, VocabularyGateDecoder
from qhg.models.copying.control_embedding import ControlEmbedding
from qhg.models.copying.decoder import CopyingDecoder
from qhg.models.copying.pointer import salience_losses
from qhg.models.copying.word_features import WORD_FEATURES, word_features
from qhg.models.daseq2seq import PaperDASeq2Seq
from qhg.ops.common import Tensor
from qhg.text.vocabulary import UNK_ID, Vocabulary


@keras.saving.register_keras_serializable("qhg")
class DASeq2Seq(PaperDASeq2Seq):
    """Reads an article and writes a question headline. By default it is the paper's model.

    The dual loss is built in: `compile` needs only an optimizer, and `fit` articles and headlines.

    Args:
        self_attention, vocabulary_gate, similarity, score_scaling, scale_self_attention, gate_loss,
            cell: see `qhg.models.daseq2seq.PaperDASeq2Seq`.
        hidden_dim, dropout, output_size, max_words, sampled_words, label_smoothing: see
            `qhg.WordModel`.
        copy: adds copying from the article as the gate's third branch. By default, the next four
            follow it.
        styles: conditions the decoder on each pair's style label.
        traits: conditions it on `Traits` too, so that generation can ask for a faithful headline.
        word_features: gives the encoder each word's count, rarity, position and class.
        salience_weight: the weight of a third loss term, for predicting which words get copied.
        question_types: adds the kind of question (why, how, …) to the traits.
        ranker: a `Ranker`'s weights. A model that has none uses the package's.
    """

    SETTINGS = (
        *PaperDASeq2Seq.SETTINGS,
        *"copy styles traits word_features salience_weight question_types ranker".split(),
    )

    def __init__(
        self,
        vocabulary: Vocabulary,
        self_attention: str | None = "distributed",
        vocabulary_gate: bool = True,
        embedding_dim: int = 300,
        hidden_dim: int = 600,
        *,
        copy: bool = False,
        styles: bool | None = None,
        traits: bool | None = None,
        word_features: bool | None = None,
        salience_weight: float | None = None,
        question_types: bool = False,
        ranker: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        # These come first because the paper's constructor ends by creating the layers.
        self.copy = copy
        self.styles = copy if styles is None else styles
        self.traits = copy if traits is None else traits
        self.word_features = copy if word_features is None else word_features
        self.salience_weight = 0.2 * copy if salience_weight is None else salience_weight
        self.question_types = question_types
        if salience_weight and not copy:
            raise InputError("salience_weight needs copy=True.")
        if question_types and not self.traits:
            raise InputError("question_types needs traits=True.")
        sizes = embedding_dim, hidden_dim
        super().__init__(vocabulary, self_attention, vocabulary_gate, *sizes, **settings)
        self.ranker = ranker

    @classmethod
    def _migrated(cls, settings: dict[str, Any], version: int) -> dict[str, Any]:
        if version < 3:
            scaled = settings["scale_self_attention"] and settings["self_attention"] != "global"
            settings = settings | {"score_scaling": "sqrt" if scaled else "none"}
        return settings

    def _create_layers(self) -> None:  # type: ignore[override]
        # Checkpoints and saved optimizers list their variables in the order of creation.
        self.control_embedding = None
        if self.styles or self.traits:
            self.control_embedding = ControlEmbedding(
                self.embedding_dim,
                len(self.vocabulary.styles) * self.styles,
                self.traits,
                self.question_types,
                dtype=self.dtype_policy,
                name="control_embedding",
            )
        decoder = CopyingDecoder if self.copy else VocabularyGateDecoder
        super()._create_layers(WORD_FEATURES * self.word_features, decoder)

    def _encode(
        self, batch: dict[str, Tensor], vectors: Tensor, training: bool = False
    ) -> tuple[dict[str, Tensor], Tensor, Tensor]:
        if self.word_features:
            features = ops.cast(word_features(batch, self.vocabulary), self.compute_dtype)
            vectors = ops.concatenate([vectors, features], axis=-1)
        encoded, initial_state, importance = super()._encode(batch, vectors, training)
        if isinstance(self.decoder, CopyingDecoder):
            encoded = self.decoder.prepare_memory(encoded, batch["article_copy_ids"])
        return encoded, initial_state, importance

    def _decode(self, batch: dict[str, Tensor], *inputs: Any, training: bool) -> dict[str, Tensor]:
        previous, *others = inputs
        if self.control_embedding:
            # A headline's own traits would flatter its perplexity, so only training reads them.
            traits = batch["headline_traits"] if training else batch.get("aimed_traits")
            traits = None if traits is None else traits[:, None, :]
            previous = previous + self.control_embedding(batch["style"], traits, training=training)
        if self.copy:
            others.append(batch["headline_copy_ids"])
        return super()._decode(batch, previous, *others, training=training)

    def auxiliary_loss(self, batch: dict[str, Tensor], outputs: Any, weights: Tensor) -> Tensor:
        total = super().auxiliary_loss(batch, outputs, weights)
        if self.salience_weight:
            copy_ids = batch["article_copy_ids"][:, : self.max_words]
            losses = salience_losses(outputs["salience"], copy_ids, batch["headline_copy_ids"])
            total = total + self.salience_weight * ops.sum(losses * weights[:, :1])
        return total

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Tensor], Any]:
        memory, state = super().encode(batch, traits)
        if self.control_embedding:
            traits = ops.reshape(traits, (*ops.shape(traits)[:2], len(Traits._fields)))
            memory["controls"] = self.control_embedding(batch["style"], traits)
        if isinstance(self.decoder, CopyingDecoder):
            state = self.decoder.start_copying(state, memory)
        if self.salience_weight:
            memory["use_probabilities"] = ops.sigmoid(ops.cast(memory["salience"], "float32"))
        return memory, state

    def decode_step(
        self, memory: dict[str, Tensor], state: Any, word_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, Tensor | None, Any]:
        vectors = self.embedding([word_ids])[0] + memory.get("controls", 0)
        if isinstance(self.decoder, CopyingDecoder):
            return self.decoder.step(state, vectors, memory, copy_ids)
        probabilities, state = self.decoder.step(state, vectors, memory)
        return probabilities, None, state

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
