"""Chooses among an article's candidate headlines."""

import dataclasses
import math
from collections import Counter
from collections.abc import Sequence

from qhg.decoding.candidate import Candidate, character_pairs, similarity
from qhg.decoding.features import Features
from qhg.text.vocabulary import Style

# What one unit of each feature adds to a score. Chosen on the dev split; see docs/results.md.
WEIGHTS = {
    "articles_own_question": 0.4,
    "asks_who": -0.5,
    "bare_ending": -0.4,
    "centrality": 0.12,
    "cheers_bad_news": -5.0,
    "consensus": 0.85,
    "cut_ends": -0.1,
    "cut_question": -0.65,
    "cut_starts": -0.15,
    "dropped_negations": -0.5,
    "expected_overlap": 10.0,
    "extra_clauses": -0.5,
    "far_jumps": -0.45,
    "first_log_probability": 0.08,
    "half_a_choice": -2.5,
    "keyword_in_question": 0.2,
    "keywords": 0.1,
    "known_ending": 0.65,
    "last_log_probability": 0.13,
    "leaning_words": -0.33,
    "length": -0.25,
    "length_error": -0.2,
    "lone_numbers": -0.35,
    "mark_log_probability": 0.14,
    "mean_log_probability": 0.9,
    "new_joins_in_question": -0.1,
    "new_quotations": -0.4,
    "no_question_word": -1.1,
    "opens_sentence": 0.1,
    "overrules_the_model": -3.0,
    "particle_question": -0.45,
    "questions_a_stated_fact": -0.6,
    "quoted_question": 1.25,
    "repeats": -0.3,
    "salient_words": 0.6,
    "skips": 0.2,
    "stock_ending": -0.15,
    "stock_tail": -1.1,
    "top_keyword": 0.35,
    "two_question_words": -0.6,
    "two_questions": -0.6,
    "unsupported_names": -1.0,
    "unsupported_words": -0.3,
    "verbless_clauses": -0.28,
    "verbless_question": -0.45,
    "whole_share": 0.45,
}
# A long headline sets out its background first, so covering the news counts for more than brevity.
LONG_STYLE_WEIGHTS = WEIGHTS | {
    "consensus": 3.0,
    "expected_overlap": 40.0,
    "extra_clauses": -0.1,
    "known_ending": 0.1,
    "length": 0.0,
    "length_error": -2.0,
    "no_question_word": -0.8,
    "particle_question": -0.2,
    "quoted_question": 0.0,
    "stock_ending": -0.27,
}
_LONG_STYLE_CHARACTERS = 30
# Candidates that share more of their character pairs than this do not really differ.
_TOO_SIMILAR = 0.8


def rescore(
    candidates: Sequence[Candidate], features: Sequence[Features], style: Style
) -> list[Candidate]:
    weights = LONG_STYLE_WEIGHTS if style.mean_characters > _LONG_STYLE_CHARACTERS else WEIGHTS
    return [
        dataclasses.replace(
            candidate, score=sum(weights[name] * row[name] for name in row), features=dict(row)
        )
        for candidate, row in zip(candidates, features, strict=True)
    ]


def best_distinct(candidates: Sequence[Candidate], count: int, diverse: bool) -> list[Candidate]:
    """The best `count`, best first. If `diverse`, near copies of a better one only fill gaps."""
    distinct, near_copies = _part_near_copies(candidates, diverse, count)
    return _best_first((distinct + near_copies)[:count])


def count_distinct(candidates: Sequence[Candidate], diverse: bool, most: int | None = None) -> int:
    return len(_part_near_copies(candidates, diverse, most)[0])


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
    candidates: Sequence[Candidate], diverse: bool, enough: int | None
) -> tuple[list[Candidate], list[Candidate]]:
    distinct: list[Candidate] = []
    near_copies = []
    seen: list[Counter] = []
    for candidate in _best_first(candidates):
        if len(distinct) == enough:
            break
        own = character_pairs(candidate.text)
        if diverse and any(similarity(own, other) > _TOO_SIMILAR for other in seen):
            near_copies.append(candidate)
        else:
            distinct.append(candidate)
            seen.append(own)
    return distinct, near_copies
