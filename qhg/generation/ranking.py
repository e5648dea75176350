"""Scores an article's candidate headlines by learnt weights, and picks some that differ."""

import dataclasses
import functools
import json
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any, Self

import scipy.special

from qhg.generation.candidate import Candidate, character_pairs, similarity
from qhg.generation.features import Features
from qhg.text.question_words import question_type
from qhg.text.vocabulary import Style

RANKER_FILE = "ranker.json"

# Headlines that share more of their character pairs than these are one question twice.
_ALIKE, _ALIKE_OF_ONE_TYPE = 0.8, 0.5


@dataclasses.dataclass(frozen=True)
class Ranker:
    """Linear in the features. `experiments.bundled.ranker` fits it.

    Attributes:
        bias, weights: give the log odds that a reader calls a question headline good.
        styles: weights that order a style's candidates in place of those.
    """

    bias: float
    weights: Mapping[str, float]
    styles: Mapping[str, Mapping[str, float]] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(cls, config: Mapping[str, Any] | None) -> Self:
        """A model's own or, for None, the package's, which does without the BERT critic."""
        return cls(**(config or _packaged()))

    def for_style(self, style: Style) -> Self:
        """The BERT critic knows only short questions, so other styles are spared its time."""
        if style.asks_question and style.name not in self.styles:
            return self
        return dataclasses.replace(self.of(None), styles=self.styles)

    def rescore(
        self, candidates: Sequence[Candidate], features: Sequence[Features], style: Style
    ) -> list[Candidate]:
        rescored = []
        for candidate, row in zip(candidates, features, strict=True):
            log_odds = self.bias + _weighed(row, self.weights)
            own = self.styles.get(style.name)
            rescored.append(
                dataclasses.replace(
                    candidate,
                    score=_weighed(row, own) if own else log_odds,
                    confidence=float(scipy.special.expit(log_odds))
                    if style.asks_question
                    else None,
                    features={name: float(value) for name, value in row.items()},
                )
            )
        return rescored


def best_distinct(candidates: Sequence[Candidate], count: int, diverse: bool) -> list[Candidate]:
    """The best `count`, best first. If `diverse`, one that repeats a better only fills a gap."""
    distinct, repeats = _part_repeats(candidates, diverse, count)
    return _best_first((distinct + repeats)[:count])


def has_enough(candidates: Sequence[Candidate], count: int, diverse: bool) -> bool:
    """Whether there are `count` candidates, and most of them differ."""
    distinct, _ = _part_repeats(candidates, diverse, count)
    return len(candidates) >= count and 2 * len(distinct) > count


def filled_up(candidates: Sequence[Candidate], extra: Sequence[Candidate]) -> list[Candidate]:
    """Adds another search's new texts, scored no higher than the best of `candidates`."""
    known = {candidate.text for candidate in candidates}
    best = max(candidates, key=lambda candidate: candidate.score, default=None)
    new = [
        dataclasses.replace(each, score=best.score, confidence=best.confidence)
        if best and each.score > best.score
        else each
        for each in _best_first(extra)
        if each.text not in known
    ]
    return [*candidates, *new]


def ask_the_same(first: Candidate, second: Candidate) -> bool:
    shared = similarity(character_pairs(first.text), character_pairs(second.text))
    one_type = question_type(first.words) == question_type(second.words)
    return shared > (_ALIKE_OF_ONE_TYPE if one_type else _ALIKE)


@functools.cache
def _packaged() -> dict[str, Any]:
    return json.loads((resources.files("qhg.pretrained") / RANKER_FILE).read_text("utf-8"))


def _weighed(features: Features, weights: Mapping[str, float]) -> float:
    return float(sum(weight * features.get(name, 0) for name, weight in weights.items()))


def _best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _part_repeats(
    candidates: Sequence[Candidate], diverse: bool, enough: int
) -> tuple[list[Candidate], list[Candidate]]:
    distinct: list[Candidate] = []
    repeats = []
    for candidate in _best_first(candidates):
        if len(distinct) == enough:
            break
        if diverse and any(ask_the_same(candidate, other) for other in distinct):
            repeats.append(candidate)
        else:
            distinct.append(candidate)
    return distinct, repeats
