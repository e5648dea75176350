"""Ranks finished headlines for a model that has a critic of its own.

The model's `ranker` holds:
    bias, weights: give the log odds that a reader calls a headline good, from its features.
    partner: another model's name, if that one's score is among the features.
    partner_candidates: how many of the partner's headlines, at most, compete with the model's own.
"""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import more_itertools
import numpy as np
from scipy import special

from qhg.data.encoding import Example, stack_padded
from qhg.errors import InputError
from qhg.generation.candidate import Candidate
from qhg.generation.controls import DEFAULT_BATCH_SIZE, Controls
from qhg.generation.critic import VERDICTS
from qhg.generation.ranker import Ranked
from qhg.generation.request import Request
from qhg.generation.search_inputs import Stage
from qhg.generation.selection import best_distinct
from qhg.generation.traced import Traced
from qhg.text.article import Article

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel
    from qhg.models.transformer.adapted_model import AdaptedModel

# Attention over a row grows with the square of its length.
_HEADLINES_IN_A_ROW = 16
# Below this, the partner's log odds mostly count the words that it does not know.
_LEAST_PARTNER_SCORE = -5.0


class OwnRanker:
    def __init__(self, model: "AdaptedModel") -> None:
        self._model = model
        self._follow = Traced(self._states_and_scores)
        self._judge = Traced(model.verdict_head)

    @property
    def _settings(self) -> Mapping[str, Any]:
        return self._model.ranker or {}

    @functools.cached_property
    def _partner(self) -> "HeadlineModel | None":
        return self._model.load_partner()

    def _states_and_scores(self, batch: Example) -> tuple[Any, Any]:
        outputs = self._model(batch)
        return outputs["critic_states"][0], outputs["log_likelihood"][0]

    def from_partner(self, requests: dict[int, Request]) -> list[tuple[int, list[Candidate]]]:
        """Rows with some of the partner's best. Two writers seldom make the same mistake."""
        count = self._settings.get("partner_candidates")
        # The partner writes in its default style, which asks a question.
        helped = {
            row: request
            for row, request in requests.items()
            if request.controls.rerank
            and request.style.asks_question
            and not request.controls.sampling_temperature
        }
        if not (count and helped and self._partner):
            return []
        asked = {row: self._for_partner(each.article, each.asked) for row, each in helped.items()}
        generator = self._partner.generator
        # One beam mostly rewords one question, so half come from searches for other kinds.
        return [
            (row, best_distinct(found, share, diverse=False))
            for stage, share in ((Stage.FIRST, count - count // 2), (Stage.VARIED, count // 2))
            for row, found in generator.pools(asked, count, DEFAULT_BATCH_SIZE, stage).items()
        ]

    def _for_partner(self, article: Article, controls: Controls) -> Request:
        assert self._partner
        return self._partner.generator.request(dataclasses.replace(article, style=None), controls)

    def ranked(self, request: Request, pool: Sequence[Candidate]) -> list[Candidate]:
        if not (pool and request.controls.rerank):
            return list(pool)
        pool = list(more_itertools.unique_everseen(pool, lambda each: each.text))
        texts = [candidate.text for candidate in pool]
        features, weights = self.features(request.article, texts), self._settings.get("weights")
        if not weights or not features.keys() >= weights.keys():
            raise InputError(f"The ranker needs `weights` for some of: {', '.join(features)}.")
        scores = sum(weights[name] * features[name] for name in weights)
        scores += self._settings.get("bias", 0.0)
        ranked = Ranked(scores, special.expit(scores), features)
        return [ranked.scored(each, at, request.style) for at, each in enumerate(pool)]

    def read(self, article: Article, headlines: Sequence[str]) -> Example:
        """What the critic reads of `headlines`; see `VerdictHead`."""
        preprocessor, states, scores = self._model.preprocessor, [], []
        for some in more_itertools.chunked(headlines, _HEADLINES_IN_A_ROW):
            example = preprocessor.encode_headlines(article, some)
            ends = np.flatnonzero(example["headline"] == preprocessor.end.id)[:-1] + 1
            row_states, row_scores = self._follow(preprocessor.batch([example]))
            states += np.split(row_states, ends)
            scores += np.split(row_scores, ends)
        real = [np.ones(len(each), bool) for each in scores]
        parts = {"states": states, "log_probabilities": scores, "real": real}
        return {name: stack_padded(rows) for name, rows in parts.items()}

    def features(self, article: Article, headlines: Sequence[str]) -> dict[str, np.ndarray]:
        read = self.read(article, headlines)
        opinions, scores, lengths = (
            self._judge(read),
            read["log_probabilities"],
            read["real"].sum(1),
        )
        features = {
            **{f"critic_{name}": opinions[:, at] for at, name in enumerate(VERDICTS)},
            "log_probability": scores.sum(axis=1),
            "mean_log_probability": scores.sum(axis=1) / lengths,
            "least_log_probability": scores.min(axis=1),
            "length": np.log(lengths),
        }
        if self._partner:
            request = self._for_partner(article, Controls())
            given = self._partner.generator.scores_of(request, headlines)
            features["partner_score"] = np.maximum(given, _LEAST_PARTNER_SCORE)
        return features
