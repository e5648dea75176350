"""Scores a search's hypotheses by learnt weights, in the graph."""

import dataclasses
import json
from importlib import resources
from typing import TYPE_CHECKING, Any, NamedTuple

import tensorflow as tf

from qhg.generation.candidate import Candidate
from qhg.generation.critic import VERDICTS, Critic
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.generation.features import measure
from qhg.generation.rescoring import Known
from qhg.ops.common import Tensor
from qhg.text.styles import Style

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel

RANKER_FILE = "ranker.json"


class Ranked(NamedTuple):
    """Each is [batch, hypotheses], or [hypotheses] for one article; see `Candidate`."""

    scores: Tensor
    confidence: Tensor
    features: dict[str, Tensor]

    def scored(self, candidate: Candidate, at: Any, style: Style) -> Candidate:
        """`candidate` with the figures of the hypothesis at index `at`."""
        return dataclasses.replace(
            candidate,
            score=float(self.scores[at]),
            confidence=float(self.confidence[at]) if style.asks_question else None,
            features={name: float(values[at]) for name, values in self.features.items()},
        )


class Ranker:
    """Linear in the features. `experiments.bundled.ranker` fits it.

    Its settings are the package's, updated by the model's own `ranker`:
        bias, weights: give the log odds that a reader calls a question headline good.
        styles: weights that order a style's candidates in place of those.
        lead_styles: see `configs.lead_length`.
    """

    def __init__(self, model: "HeadlineModel", critic: Critic | None = None) -> None:
        packaged = (resources.files("qhg.pretrained") / RANKER_FILE).read_text("utf-8")
        self.settings = json.loads(packaged) | dict(getattr(model, "ranker", None) or {})
        self.critic = critic or Critic.load()
        self._model = model
        assert model.preprocessor.vocabulary
        self._rows = self.critic.rows_of(model.preprocessor.vocabulary.words)

    def __call__(
        self,
        batch: dict[str, Tensor],
        vocabulary: ExtendedVocabulary,
        tokens: Tensor,
        known: Known,
    ) -> Ranked:
        measures = measure(self._model, batch, vocabulary, tokens, known)
        ids = {"words": measures.words, "article": batch["article"]}
        read = {name: tf.gather(self._rows, values) for name, values in ids.items()}
        verdicts = self.critic(read | {"cues": measures.cues, "topic": measures.topic})
        names = (f"critic_{verdict}" for verdict in VERDICTS)
        features = measures.features | dict(zip(names, tf.unstack(verdicts, axis=-1), strict=True))

        bias, general, own = (self.settings.get(name) for name in ("bias", "weights", "styles"))
        by_style = [(own or {}).get(name, general) for name in self._model.preprocessor.style_names]
        weights = [[float(row.get(name, 0)) for name in features] for row in (*by_style, general)]
        stacked = tf.stack(list(features.values()), axis=-1)
        scores = tf.reduce_sum(stacked * tf.gather(weights, batch["style"])[:, None], axis=-1)
        log_odds = tf.reduce_sum(stacked * weights[-1], axis=-1)
        return Ranked(scores + bias, tf.sigmoid(log_odds + bias), features)
