"""Picks an article's best candidates that ask different questions."""

import dataclasses
from collections.abc import Iterable, Sequence

from qhg.generation.candidate import Candidate, character_pairs, similarity
from qhg.text.question_words import question_type

# Headlines that share more of their character pairs than these are one question twice.
_ALIKE, _ALIKE_OF_ONE_TYPE = 0.8, 0.5


def best_distinct(candidates: Sequence[Candidate], count: int, diverse: bool) -> list[Candidate]:
    """The best `count`, best first. If `diverse`, one that repeats a better only fills a gap."""
    distinct, repeats = _part_repeats(candidates, diverse, count)
    return _best_first((distinct + repeats)[:count])


def has_enough(candidates: Sequence[Candidate], count: int, diverse: bool) -> bool:
    """Whether there are `count` candidates, and most of them differ."""
    distinct, _ = _part_repeats(candidates, diverse, count)
    return len(candidates) >= count and 2 * len(distinct) > count


def until_enough(best_first: Iterable[Candidate], count: int, diverse: bool) -> list[Candidate]:
    """Reads no further than `best_distinct` would."""
    read: list[Candidate] = []
    for candidate in best_first:
        read.append(candidate)
        if len(_part_repeats(read, diverse, count)[0]) == count:
            break
    return read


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
