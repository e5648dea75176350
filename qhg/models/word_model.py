"""What DASeq2Seq and the neural baselines share: words in and out, and saving."""

import functools
import re
from typing import Any, ClassVar, Self

import keras
from keras import ops

from qhg.data.encoding import check_vocabulary
from qhg.data.preprocessors.words import Preprocessor
from qhg.errors import InputError
from qhg.files import check_format_version
from qhg.layers.decoder import NO_WORD, VocabularyGateDecoder
from qhg.layers.embedding import WordEmbedding
from qhg.models.base import HeadlineModel
from qhg.models.loss import gated_margins
from qhg.models.output_words import OutputWords
from qhg.ops.common import Tensor, shift_right
from qhg.text.vocabulary import EOD_ID, PAD_ID, UNK_ID, Vocabulary

FORMAT_VERSION = 4


class WordModel(HeadlineModel):
    """A `HeadlineModel` over a `Vocabulary`, with its embedding, output words and saving.

    A subclass builds its layers in `__init__`, and adds `call`, `encode` and `decode_step`, for
    which it has `read_batch`, `embed` and `target_ids`. It names any further arguments of its own
    in `SETTINGS`, to have them saved. `fit` takes articles and headlines, or a `Corpus.dataset`.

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
        super().__init__(**kwargs)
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

    @functools.cached_property
    def output_words(self) -> OutputWords:
        return OutputWords(self.vocabulary, self.output_size, self.copy)

    @functools.cached_property
    def preprocessor(self) -> Preprocessor:  # type: ignore[override]
        output_ids = self.output_words.word_ids.tolist()
        return Preprocessor(self.vocabulary, self.max_words, output_ids, self.copy)

    def build(self, input_shape: Any = None) -> None:
        self.built = True

    def read_batch(self, inputs: dict[str, Tensor]) -> tuple[dict[str, Tensor], Tensor]:
        """Returns the batch cut to the model's window, and each step's previous word."""
        check_vocabulary(inputs, self.vocabulary)
        batch = {
            name: values[:, : self.max_words] if name.startswith("article") else values
            for name, values in inputs.items()
        }
        if "headline_copy_ids" in batch:
            copy_ids = batch["headline_copy_ids"]
            batch["headline_copy_ids"] = ops.where(copy_ids <= self.max_words, copy_ids, 0)
        return batch, shift_right(batch["headline"], fill=EOD_ID)

    def embed(self, word_ids: list[Tensor], training: bool = False) -> list[Tensor]:
        vectors = self.embedding(word_ids)
        return [self.embedding_dropout(each, training=training) for each in vectors]

    def target_ids(self, batch: dict[str, Tensor]) -> Tensor:
        """Output ids. A word that is not an output word is `<UNK>`, unless it can be copied."""
        words = batch["headline"]
        output_ids = ops.take(self.output_words.output_ids, words)
        known = (output_ids != NO_WORD) & (words != UNK_ID)
        unknown = self.output_words.output_ids[UNK_ID]
        if self.copy:
            unknown = ops.where(batch["headline_copy_ids"] > 0, NO_WORD, unknown)
        return ops.where(words == PAD_ID, NO_WORD, ops.where(known, output_ids, unknown))

    def _smoothing_losses(self, batch: dict[str, Tensor], outputs: Any) -> Tensor:
        if not self.label_smoothing:
            return 0.0
        return self.label_smoothing * self._margins(
            outputs, self.target_ids(self.read_batch(batch)[0])
        )

    def _margins(self, outputs: Any, targets: Tensor) -> Tensor:
        """What label smoothing needs. A model with another output layer overrides this."""
        for layer in self.layers:
            if isinstance(layer, VocabularyGateDecoder):
                return gated_margins(layer, outputs, targets)
        raise InputError("label_smoothing needs a model with a VocabularyGateDecoder.")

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
