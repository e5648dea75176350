"""What DASeq2Seq and the neural baselines share: words in and out, the loss, and saving."""

import re
from typing import Any, ClassVar, Self

import keras
from keras import ops

from qhg.data.encoding import check_vocabulary
from qhg.errors import InputError
from qhg.files import check_format_version
from qhg.layers.decoder import NO_WORD
from qhg.layers.embedding import WordEmbedding
from qhg.layers.loss import word_losses
from qhg.models.loss import Perplexity
from qhg.models.output_words import OutputWords
from qhg.models.raw_text import TakesRawText
from qhg.models.writing import WritesHeadlines
from qhg.ops.common import Tensor, shift_right
from qhg.ops.tracing import Replicable, sum_over_replicas
from qhg.text.vocabulary import EOD_ID, PAD_ID, UNK_ID, Vocabulary

FORMAT_VERSION = 4

_BUILT_IN = ("loss", "loss_weights", "metrics", "weighted_metrics")


class HeadlineModel(WritesHeadlines, TakesRawText, Replicable):
    """A subclass adds `_create_layers`, `call`, and the search's `begin` and `advance`.

    `call` returns a dict with `log_likelihood` [batch, steps]. The loss is built in: `compile`
    needs only an optimizer. `fit` takes articles and headlines, or a `Corpus.dataset`.

    Args:
        hidden_dim: each encoder GRU's width. The decoder is twice as wide.
        output_size: how many words the decoder can write without copying; None for all.
        max_words: how many of an article's words and markers are read.
        sampled_words: above 0, training estimates the softmax from about this many words.
        label_smoothing: in training, the share of each target that is spread over its softmax.
    """

    SETTINGS: ClassVar[tuple[str, ...]] = (
        "embedding_dim",
        "hidden_dim",
        "dropout",
        "output_size",
        "max_words",
        "sampled_words",
        "label_smoothing",
    )
    copy = False

    def __init__(
        self,
        vocabulary: Vocabulary,
        embedding_dim: int = 300,
        hidden_dim: int = 600,
        *,
        dropout: float = 0.2,
        output_size: int | None = None,
        max_words: int = 2500,
        sampled_words: int = 0,
        label_smoothing: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"name": type(self).__name__.lower()} | kwargs)
        if not 0 <= label_smoothing < 1:
            raise InputError(
                f"label_smoothing must be at least 0 and below 1, not {label_smoothing}."
            )
        self.vocabulary = vocabulary
        self.embedding_dim = embedding_dim
        self.hidden_dim = hidden_dim
        self.dropout = dropout
        self.output_size = output_size
        self.max_words = max_words
        self.sampled_words = sampled_words
        self.label_smoothing = label_smoothing
        self.embedding = WordEmbedding(
            len(vocabulary), embedding_dim, dtype=self.dtype_policy, name="embedding"
        )
        self.embedding_dropout = keras.layers.Dropout(
            dropout, dtype=self.dtype_policy, name="embedding_dropout"
        )
        self.embedding_dropout.build((None, None, embedding_dim))
        self.word_loss_metric = keras.metrics.Mean(name="word_loss")
        self.perplexity_metric = Perplexity(name="perplexity")

    def _complete(self) -> None:
        """Ends a subclass's `__init__`. No size depends on the input, so all is built at once."""
        self.output_words = OutputWords(self.vocabulary, self.output_size, self.copy)
        self._create_layers()
        self.build()

    def _create_layers(self) -> None:
        """Creates and builds every layer but the embedding."""
        raise NotImplementedError

    def build(self, input_shape: Any = None) -> None:
        self.built = True

    def _read(self, inputs: dict[str, Tensor]) -> tuple[dict[str, Tensor], Tensor]:
        """Returns the batch cut to the model's window, and each step's previous word."""
        check_vocabulary(inputs, self.vocabulary)
        batch = {
            name: values[:, : self.max_words] if name.startswith("article") else values
            for name, values in inputs.items()
        }
        if "headline_copy_ids" in batch:
            slots = batch["headline_copy_ids"]
            batch["headline_copy_ids"] = ops.where(slots <= self.max_words, slots, 0)
        return batch, shift_right(batch["headline"], fill=EOD_ID)

    def _embed(self, word_ids: list[Tensor], training: bool = False) -> list[Tensor]:
        vectors = self.embedding(word_ids)
        return [self.embedding_dropout(each, training=training) for each in vectors]

    def _targets(self, batch: dict[str, Tensor]) -> Tensor:
        """Output ids. A word that is not an output word is `<UNK>`, unless it can be copied."""
        words = batch["headline"]
        output_ids = ops.take(self.output_words.output_ids, words)
        known = (output_ids != NO_WORD) & (words != UNK_ID)
        unknown = self.output_words.output_ids[UNK_ID]
        if self.copy:
            unknown = ops.where(batch["headline_copy_ids"] > 0, NO_WORD, unknown)
        return ops.where(words == PAD_ID, NO_WORD, ops.where(known, output_ids, unknown))

    def compile(self, optimizer: Any = "rmsprop", *args: Any, **kwargs: Any) -> None:
        """Keras's, less a loss and metrics: the model returns no logits to give them."""
        given = dict(zip(_BUILT_IN, args, strict=False)) | kwargs
        if refused := [name for name in _BUILT_IN if given.get(name)]:
            raise InputError(
                f"The loss and metrics are built in, so leave out `{refused[0]}`. For others, "
                "subclass the model and override `compute_loss` or `compute_metrics`."
            )
        super().compile(optimizer, *args, **kwargs)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """An older file may name a loss, which was never used."""
        used = {name: value for name, value in config.items() if name not in _BUILT_IN}
        self.compile(**keras.saving.deserialize_keras_object(used))
        if self.optimizer:
            self.optimizer.build(self.trainable_variables)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        """A mean over the real headline words of all replicas, so that padding does not move it.

        `sample_weight` [batch], or the batch's own, multiplies each pair's share of that mean. The
        logged figures are weighted means.
        """
        real = ops.cast(x["headline"] != PAD_ID, "float32")
        weights = real
        for given in (x.get("sample_weight"), sample_weight):
            if given is not None:
                given = ops.cast(given, "float32")
                weights = weights * (given[:, None] if len(given.shape) == 1 else given)
        losses = word_losses(y_pred)
        self.word_loss_metric.update_state(losses, weights)
        self.perplexity_metric.update_state(losses, weights)
        if self.label_smoothing and training:
            margins = self._margins(y_pred, self._targets(self._read(x)[0]))
            losses = losses + self.label_smoothing * margins
        total = ops.sum(losses * weights) + self.auxiliary_loss(x, y_pred, weights)
        return total / ops.maximum(sum_over_replicas(ops.sum(real)), 1.0)

    def _margins(self, outputs: Any, targets: Tensor) -> Tensor:
        """What label smoothing needs; see `loss.margins`."""
        raise NotImplementedError

    def auxiliary_loss(self, batch: dict[str, Tensor], outputs: Any, weights: Tensor) -> Tensor:
        """What is added to the words' cross-entropy, summed with `weights` [batch, steps]."""
        return 0.0

    def get_config(self) -> dict[str, Any]:
        return {
            **keras.Layer.get_config(self),
            **{name: getattr(self, name) for name in self.SETTINGS},
            "format_version": FORMAT_VERSION,
            "vocabulary": self.vocabulary.get_config(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        check_format_version(config, FORMAT_VERSION, "This model")
        settings = {name: value for name, value in config.items() if name != "format_version"}
        settings["vocabulary"] = Vocabulary.from_config(config["vocabulary"])
        if re.sub(r"_(\d+$)?", "", settings.get("name", "")) == cls.__name__.lower():
            del settings["name"]  # Keras made it up, as in "da_seq2_seq_1".
        return cls(**cls._migrated(settings, config["format_version"]))

    @classmethod
    def _migrated(cls, settings: dict[str, Any], version: int) -> dict[str, Any]:
        """Adds the settings that an older `version` lacks, where the default is not what it did."""
        return settings
