"""Chooses among an article's candidate headlines."""

import dataclasses
import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from qhg.data.traits import Traits
from qhg.decoding.controls import fold
from qhg.decoding.faithfulness import Evidence
from qhg.text.sentences import last_clause
from qhg.text.vocabulary import Style, Vocabulary
from qhg.text.word_classes import CONTENT, NAMES, word_class

# What one unit of each feature adds to a score. Chosen on the dev split; see docs/results.md.
WEIGHTS = {
    "mean_log_probability": 1.0,
    "least_log_probability": 0.05,
    "consensus": 1.5,
    "unsupported_words": -0.3,
    "unsupported_names": -1.0,
    "splices": -0.1,
    "repeats": -0.15,
    "no_question_word": -0.3,
    "stock_ending": -0.05,
    "length_error": -0.5,
}
# Candidates that share more of their character pairs than this do not really differ.
_TOO_SIMILAR = 0.8
_STUTTER = re.compile(r"([^\W\d_]{2,})\W?\1")


@dataclasses.dataclass(frozen=True)
class Candidate:
    """A headline. Higher scores are better; they compare only within one article.

    Attributes:
        unsupported: its names and content words that the article does not hold.
        words, log_probabilities: how it was written. The last probability is that of ending there.
        traits: what its search aimed for.
    """

    text: str
    score: float
    unsupported: list[str]
    words: list[str] = dataclasses.field(repr=False)
    log_probabilities: list[float] = dataclasses.field(repr=False, compare=False)
    traits: Traits = dataclasses.field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text


def stutters(text: str, allowed: str) -> bool:
    """Whether `text` says something twice running, which the `allowed` text does not."""
    return any(found[0] not in allowed for found in _STUTTER.finditer(text))


def features(
    candidates: Sequence[Candidate], evidence: Evidence, style: Style, vocabulary: Vocabulary
) -> list[dict[str, float]]:
    pairs = [_character_pairs(candidate.text) for candidate in candidates]
    rows = []
    for candidate, own in zip(candidates, pairs, strict=True):
        words = candidate.words
        content = [word for word in words if word_class(word) in CONTENT]
        asks = any(
            vocabulary.word_id(word) in vocabulary.question_ids for word in words if word.isalpha()
        )
        rows.append(
            {
                "mean_log_probability": float(np.mean(candidate.log_probabilities)),
                "least_log_probability": min(candidate.log_probabilities),
                "consensus": float(np.mean([_similarity(own, other) for other in pairs])),
                "unsupported_words": len(candidate.unsupported),
                "unsupported_names": sum(
                    word_class(word) in NAMES for word in candidate.unsupported
                ),
                "splices": sum(
                    left in content and right in content and not evidence.holds(left + right)
                    for left, right in itertools.pairwise(words)
                ),
                "repeats": len(content) - len(set(content)),
                "no_question_word": float(style.asks_question and not asks),
                "stock_ending": math.log(
                    vocabulary.stock_endings.get(last_clause(candidate.text), 1)
                ),
                "length_error": abs(math.log(len(candidate.text) / style.mean_characters)),
            }
        )
    return rows


def rescore(
    candidates: Sequence[Candidate], evidence: Evidence, style: Style, vocabulary: Vocabulary
) -> list[Candidate]:
    return [
        dataclasses.replace(
            candidate, score=sum(WEIGHTS[name] * value for name, value in row.items())
        )
        for candidate, row in zip(
            candidates, features(candidates, evidence, style, vocabulary), strict=True
        )
    ]


def best_distinct(candidates: Sequence[Candidate], count: int, diverse: bool) -> list[Candidate]:
    """The best `count`, best first. If `diverse`, near copies of a better one only fill gaps."""
    distinct, near_copies = _part_near_copies(candidates, diverse)
    return _best_first((distinct + near_copies)[:count])


def count_distinct(candidates: Sequence[Candidate], diverse: bool) -> int:
    return len(_part_near_copies(candidates, diverse)[0])


def filled_up(candidates: Sequence[Candidate], extra: Sequence[Candidate]) -> list[Candidate]:
    """Adds another search's new texts, scored no higher than the best of `candidates`."""
    known = {candidate.text for candidate in candidates}
    ceiling = max((candidate.score for candidate in candidates), default=math.inf)
    new = (each for each in _best_first(extra) if each.text not in known)
    return [
        *candidates,
        *(dataclasses.replace(each, score=min(each.score, ceiling)) for each in new),
    ]


def _best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _part_near_copies(
    candidates: Sequence[Candidate], diverse: bool
) -> tuple[list[Candidate], list[Candidate]]:
    distinct, near_copies, seen = [], [], []
    for candidate in _best_first(candidates):
        own = _character_pairs(candidate.text)
        if diverse and any(_similarity(own, other) > _TOO_SIMILAR for other in seen):
            near_copies.append(candidate)
        else:
            distinct.append(candidate)
            seen.append(own)
    return distinct, near_copies


def _character_pairs(text: str) -> Counter[tuple[str, str]]:
    return Counter(itertools.pairwise(filter(str.isalnum, fold(text))))


def _similarity(first: Counter, second: Counter) -> float:
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)
