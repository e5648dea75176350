"""A headline model on a T5 checkpoint. The English model, `en`, is one."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import sentencepiece
from keras import ops

from qhg.data.corpus import Corpus
from qhg.errors import InputError
from qhg.files import PathLike, check_format_version
from qhg.models.base import HeadlineModel
from qhg.models.transformer import t5
from qhg.models.transformer.backbone import Backbone
from qhg.models.transformer.t5_preprocessor import T5Preprocessor
from qhg.ops.common import Tensor, shift_right
from qhg.text.styles import Style, style_key
from qhg.text.vocabulary import Vocabulary

FORMAT_VERSION = 1

_PIECES_FILE = "spiece.model"
_QUESTION = Style("question", pairs=0, asks_question=True, mean_characters=65.0)
# The instruction takes about ten pieces.
_SHORTEST_WINDOW = 32


@keras.saving.register_keras_serializable("qhg")
class T5HeadlineModel(HeadlineModel):
    """A frozen T5 with low-rank adapters on its decoder, which are all that is trained and saved.

    Args:
        backbone: a checkpoint's folder, or its name on Hugging Face.
        styles: the first is the default. The instruction before each article names its style.
        rank: the width of each adapter.
        max_words: how many pieces are read, with the instruction.
    """

    preprocessor: T5Preprocessor
    max_hypotheses = 32

    def __init__(
        self,
        backbone: PathLike | Backbone,
        styles: Sequence[Style] = (_QUESTION,),
        *,
        rank: int = 8,
        max_words: int = 120,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        if rank < 1 or max_words < _SHORTEST_WINDOW:
            raise InputError(f"rank must be at least 1, and max_words at least {_SHORTEST_WINDOW}.")
        self.backbone = source = (
            backbone if isinstance(backbone, Backbone) else Backbone(str(backbone))
        )
        self.rank, self.max_words = rank, max_words
        with source.reading():
            config = t5.T5Config.from_json(source.config, source.name)
        source.verify(_PIECES_FILE)
        with source.reading():
            pieces = source.file(_PIECES_FILE).read_bytes()
            tokenizer = sentencepiece.SentencePieceProcessor(model_proto=pieces)
            self.preprocessor = T5Preprocessor(tokenizer, config.vocab_size, styles, max_words)
        with source.weights(t5.UNUSED_WEIGHTS) as weights:
            self.t5 = t5.T5(config, weights, rank, name="t5")
        self.built = True

    @property
    def frozen_weights(self) -> list[keras.Variable]:
        return self.t5.non_trainable_weights

    def call(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        article, headline = batch["article"], batch["headline"]
        if any(name.startswith("vocabulary_") for name in batch):
            raise InputError(
                "These batches hold words, and this model reads pieces. Give `fit` the articles "
                "and headlines, or use `model.preprocessor.dataset`."
            )
        previous, mask = shift_right(headline, fill=self.preprocessor.start_id), article != 0
        logits, _ = self.t5.decode(previous, self.t5.encode(article, mask), mask)
        losses = ops.sparse_categorical_crossentropy(headline, logits, from_logits=True)
        return {"log_likelihood": -losses}

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Any], Any]:
        config, mask = self.t5.config, batch["article"] != 0
        empty = ops.zeros((*ops.shape(traits)[:2], config.num_heads, 0, config.d_kv))
        memory = self.t5.encode(batch["article"], mask)
        return {"keys_values": memory, "mask": mask}, [(empty, empty) for _ in memory]

    def decode_step(
        self, memory: dict[str, Any], state: Any, token_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, None, Any]:
        articles, hypotheses = ops.shape(token_ids)
        cache = _reshaped(state, articles * hypotheses)
        ids = ops.reshape(token_ids, (-1, 1))
        logits, cache = self.t5.decode(ids, memory["keys_values"], memory["mask"], cache)
        logits = ops.reshape(logits, (articles, hypotheses, self.t5.config.vocab_size))
        return ops.softmax(logits), None, _reshaped(cache, articles, hypotheses)

    def for_corpus(self, corpus: Corpus | Vocabulary, max_words: int | None = None) -> Self:
        """Returns an uncompiled copy to fine-tune on `corpus`, whose default style it adopts."""
        styles = styles_of(corpus, known=self.preprocessor.styles)
        window = max_words or self.max_words
        model = type(self)(self.backbone, styles, rank=self.rank, max_words=window)
        for new, old in zip(model.trainable_weights, self.trainable_weights, strict=True):
            new.assign(old)
        return model

    def get_config(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "backbone": self.backbone.get_config(),
            "styles": list(map(dataclasses.asdict, self.preprocessor.styles)),
            "rank": self.rank,
            "max_words": self.max_words,
        }

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        check_format_version(config, FORMAT_VERSION, "This model")
        styles = [Style(**each) for each in config["styles"]]
        settings = {name: config[name] for name in ("rank", "max_words", "name")}
        return cls(Backbone(**config["backbone"]), styles, **settings)


def styles_of(corpus: Corpus | Vocabulary, known: Sequence[Style] = ()) -> list[Style]:
    """The corpus's styles and the `known` ones, with the corpus's default first."""
    vocabulary = corpus.vocabulary if isinstance(corpus, Corpus) else corpus
    if vocabulary.language != "en":
        raise InputError("A T5 model reads English only. Prepare the corpus with language=en.")
    styles = {style_key(style.name): style for style in (*known, *vocabulary.styles)}
    return sorted(styles.values(), key=lambda style: style.name != vocabulary.default_style)


def _reshaped(cache: Sequence[t5.KeysValues], *leading: Tensor) -> list[t5.KeysValues]:
    """The search has an axis for articles and one for hypotheses, where T5 has one for rows."""

    def reshaped(values: Tensor) -> Tensor:
        return ops.reshape(values, (*leading, *ops.shape(values)[-3:]))

    return [(reshaped(keys), reshaped(values)) for keys, values in cache]
