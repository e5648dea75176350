"""A headline as the search found it."""

import dataclasses
import itertools
from collections import Counter

from qhg.data.traits import Traits
from qhg.text.folding import fold


@dataclasses.dataclass(frozen=True)
class Candidate:
    """A headline. Higher scores are better; they compare only within one article.

    Attributes:
        unsupported: its names and content words that the article does not hold.
        words: its words, spelled as the article's `sentences` are.
        log_probabilities: of each token of the model that wrote it, and last of ending there.
        traits: what its search aimed for.
        features: what the ranker measured of it.
        confidence: the estimated chance that a reader would call it good enough to publish. None
            without reranking, and in a style that asks no question.
    """

    text: str
    score: float
    unsupported: list[str]
    words: list[str] = dataclasses.field(repr=False)
    log_probabilities: list[float] = dataclasses.field(repr=False, compare=False)
    traits: Traits = dataclasses.field(repr=False, compare=False)
    features: dict[str, float] = dataclasses.field(default_factory=dict, repr=False, compare=False)
    confidence: float | None = None

    def __str__(self) -> str:
        return self.text


def character_pairs(text: str) -> Counter[tuple[str, str]]:
    return Counter(itertools.pairwise(filter(str.isalnum, fold(text))))


def similarity(first: Counter, second: Counter) -> float:
    """The F score of two texts' `character_pairs`."""
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)
