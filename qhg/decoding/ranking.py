"""Chooses among an article's candidate headlines."""

import dataclasses
import math
from collections import Counter
from collections.abc import Sequence

from qhg.decoding.candidate import Candidate, character_pairs, similarity
from qhg.decoding.features import Features

# What one unit of each feature adds to a score. Chosen on the dev split; see docs/results.md.
WEIGHTS = {
    "articles_own_question": 0.18,
    "colon": 0.09,
    "consensus": 0.96,
    "cut_ends": -0.18,
    "cut_question": -0.59,
    "cut_starts": -0.07,
    "dropped_negations": -0.5,
    "ends_in_quotation": -0.02,
    "ends_on_cut_noun": 0.01,
    "extra_clauses": -0.46,
    "far_jumps": -0.33,
    "first_log_probability": -0.03,
    "first_sentence": 0.09,
    "how_without_verb": -0.04,
    "jumps": 0.05,
    "keywords": 0.41,
    "known_ending": 0.57,
    "last_log_probability": 0.13,
    "leaning_words": -0.34,
    "least_log_probability": 0.16,
    "length_error": -0.3,
    "list_marks": -0.24,
    "lone_numbers": -0.05,
    "mark_log_probability": 0.11,
    "mean_log_probability": 0.85,
    "new_joins": -0.1,
    "new_joins_in_question": -0.14,
    "new_quotations": -0.65,
    "no_question_word": -0.38,
    "one_clause": 0.04,
    "opens_on_keyword": -0.04,
    "particle_after_noun": 0,
    "particle_question": -0.17,
    "question_from_question": 0.34,
    "question_words": -0.17,
    "quotations": -0.04,
    "repeats": -0.46,
    "skipped_verbs": 0.0,
    "skips": 0.19,
    "stock_ending": -0.08,
    "stock_tail": -0.65,
    "tacked_on_question": 0.08,
    "top_keyword": 0.46,
    "two_question_words": -0.32,
    "two_questions": 0.09,
    "unsupported_names": -1,
    "unsupported_words": -0.3,
    "verbless_clauses": -0.31,
    "verbless_question": -0.34,
    "whole_own_question": 0.17,
    "whole_share": 0.65,
    "quoted_question": 0.7,
    "quoted_lead": 0.3,
}
# Candidates that share more of their character pairs than this do not really differ.
_TOO_SIMILAR = 0.8


def rescore(candidates: Sequence[Candidate], features: Sequence[Features]) -> list[Candidate]:
    return [
        dataclasses.replace(
            candidate, score=sum(WEIGHTS.get(name, 0) * row[name] for name in row), features=row
        )
        for candidate, row in zip(candidates, features, strict=True)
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
    distinct, near_copies = [], []
    seen: list[Counter] = []
    for candidate in _best_first(candidates):
        own = character_pairs(candidate.text)
        if diverse and any(similarity(own, other) > _TOO_SIMILAR for other in seen):
            near_copies.append(candidate)
        else:
            distinct.append(candidate)
            seen.append(own)
    return distinct, near_copies
