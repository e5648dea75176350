"""What the models on a frozen backbone share: their settings, saving, and fine-tuning."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import keras
import numpy as np

import qhg
from qhg.data.corpus import Corpus
from qhg.data.preprocessors.subwords import SubwordPreprocessor
from qhg.errors import InputError
from qhg.files import PathLike, check_format_version
from qhg.generation.configs import RankedSearches
from qhg.models.base import HeadlineModel
from qhg.models.transformer.adapters import PlainLayer, PretrainedLayer
from qhg.models.transformer.backbone import Backbone
from qhg.models.transformer.critic import VerdictHead
from qhg.models.transformer.packing import Steps
from qhg.ops import keras_internals
from qhg.ops.common import Tensor
from qhg.text.languages import find_language
from qhg.text.styles import Style, style_key
from qhg.text.vocabulary import Vocabulary

FORMAT_VERSION = 1

_SHORTEST_WINDOW = 32


class AdaptedModel(HeadlineModel):
    """A frozen checkpoint with adapters and a critic, which are all that is saved.

    `fit` trains the adapters. The critic judges headlines by the `critic_states` that `call`
    returns, once `ranker` holds weights. A row of a batch may hold several headlines, end to end.

    Args:
        backbone: a checkpoint's folder, or its name on Hugging Face.
        rank: the width of each adapter.
        max_words: how many pieces are read.
        ranker: weights for the critic's opinion and other features; see `OwnRanker`.
        dtype: with "mixed_bfloat16", the backbone is held and computed in bfloat16.
    """

    preprocessor: SubwordPreprocessor
    ranked_searches: RankedSearches
    max_hypotheses = 96
    # The subclass's own arguments that are saved.
    settings: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        backbone: PathLike | Backbone,
        rank: int,
        max_words: int,
        ranker: Mapping[str, Any] | None = None,
        dtype: str = "float32",
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype="float32", autocast=False, **kwargs)
        if rank < 1 or max_words < _SHORTEST_WINDOW:
            raise InputError(f"rank must be at least 1, and max_words at least {_SHORTEST_WINDOW}.")
        if dtype not in ("float32", "mixed_bfloat16"):
            raise InputError(f"A backbone computes in float32 or mixed_bfloat16, not {dtype}.")
        self.backbone = backbone if isinstance(backbone, Backbone) else Backbone(str(backbone))
        self.rank, self.max_words, self.ranker = rank, max_words, ranker
        self.policy, self.precision = dtype, dtype.removeprefix("mixed_")
        self.built = True

    @property
    def has_critic(self) -> bool:
        return bool(self.ranker)

    def add_critic(self, width: int) -> None:
        self.verdict_head = VerdictHead(width)
        self.verdict_head.trainable = False

    def load_partner(self) -> HeadlineModel | None:
        name = (self.ranker or {}).get("partner")
        return qhg.load(name) if name else None

    def steps_before(self, headline: Tensor) -> Steps:
        return Steps.before(headline, self.preprocessor.start_id, self.preprocessor.end.id)

    @property
    def saved_weights(self) -> list[keras.Variable]:
        found, waiting = [], [layer for layer in self.layers if isinstance(layer, PlainLayer)]
        while waiting:
            if isinstance(layer := waiting.pop(0), PretrainedLayer):
                waiting += keras_internals.sublayers(layer)
            else:
                found += layer.weights
        return found

    @property
    def frozen_weights(self) -> list[keras.Variable]:
        unsaved = {*map(id, self.saved_weights), *map(id, self.metrics_variables)}
        return [weight for weight in self.weights if id(weight) not in unsaved]

    def check_batch(self, batch: dict[str, Tensor]) -> None:
        if any(name.startswith("vocabulary_") for name in batch):
            raise InputError(
                "These batches hold words, and this model reads pieces. Give `fit` the articles "
                "and headlines, or use `model.preprocessor.dataset`."
            )

    def copy(self, **changes: Any) -> Self:
        """An uncompiled model with these adapters, and other arguments."""
        changes.setdefault("dtype", self.policy)
        model = type(self)(**self._arguments() | changes)
        values = [self._carried_over(weight, model) for weight in self.saved_weights]
        if [each.shape for each in values] != [weight.shape for weight in model.saved_weights]:
            raise InputError("A copy keeps its adapters, so it needs the same rank and layers.")
        for weight, own in zip(model.saved_weights, values, strict=True):
            weight.assign(own)
        return model

    def _carried_over(self, weight: keras.Variable, copy: Self) -> np.ndarray:
        """What `copy` takes from one of this model's weights."""
        return weight.numpy()

    def for_corpus(
        self, corpus: Corpus | Vocabulary, max_words: int | None = None, **changes: Any
    ) -> Self:
        """Returns an uncompiled copy to fine-tune on `corpus`, whose default style it adopts."""
        styles = styles_of(corpus, self.preprocessor.language.code, self.preprocessor.styles)
        # The partner has not learnt the corpus, so its headlines would undo the fine-tuning.
        changes.setdefault("ranker", self.ranker and {**self.ranker, "partner_candidates": 0})
        return self.copy(styles=styles, max_words=max_words or self.max_words, **changes)

    def _arguments(self) -> dict[str, Any]:
        names = ("backbone", "rank", "max_words", "ranker", *self.settings)
        return {name: getattr(self, name) for name in names} | {"styles": self.preprocessor.styles}

    def get_config(self) -> dict[str, Any]:
        return self._arguments() | {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "backbone": self.backbone.get_config(),
            "styles": list(map(dataclasses.asdict, self.preprocessor.styles)),
        }

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        check_format_version(config, FORMAT_VERSION, "This model")
        arguments = {name: value for name, value in config.items() if name != "format_version"}
        arguments["backbone"] = Backbone(**config["backbone"])
        arguments["styles"] = [Style(**each) for each in config["styles"]]
        return cls(**arguments)


def styles_of(
    corpus: Corpus | Vocabulary, language: str, known: Sequence[Style] = ()
) -> list[Style]:
    """The corpus's styles and the `known` ones, with the corpus's default first."""
    vocabulary = corpus.vocabulary if isinstance(corpus, Corpus) else corpus
    if vocabulary.language != language:
        raise InputError(
            f"The corpus is in {vocabulary.text.name}, but the model is for "
            f"{find_language(language).name}."
        )
    styles = {style_key(style.name): style for style in (*known, *vocabulary.styles)}
    return sorted(styles.values(), key=lambda style: style.name != vocabulary.default_style)
