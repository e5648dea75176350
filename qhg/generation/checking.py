"""Reads the search's hypotheses as text, and keeps those that change no fact."""

from collections.abc import Sequence

import numpy as np

from qhg.generation.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.generation.candidate import Candidate
from qhg.generation.constraints import is_malformed
from qhg.generation.request import Request
from qhg.generation.search_inputs import Searches
from qhg.text.facts import FactChecker, FaultKind
from qhg.text.tokens import Token, detokenize

# All that is checked for a closed vocabulary, whose words are mostly not the article's.
_NUMBER_FAULTS = (FaultKind.QUANTITY, FaultKind.DATE)


def checked_candidates(
    request: Request,
    found: Hypotheses,
    tokens: Sequence[Token],
    searches: Searches,
) -> dict[int, Candidate]:
    """The hypotheses that are new texts and change no fact, by their place in `found`.

    A malformed one, or one with a repetition, is kept only when whole beams hold nothing else.

    Args:
        tokens: the article's extended vocabulary.
    """
    preprocessor, support = request.preprocessor, request.support
    language = preprocessor.language
    checker = FactChecker(support.text, language, request.given)
    checked = tuple(FaultKind) if preprocessor.open_vocabulary else _NUMBER_FAULTS
    sound: dict[int, Candidate] = {}
    flawed: dict[int, Candidate] = {}
    seen, traits, keep = set(), searches.traits(request), min(searches.keep, searches.beams)
    for index in np.flatnonzero(is_possible(found.scores)).tolist():
        places = found.tokens[index][found.tokens[index] != NO_TOKEN]
        written = [tokens[place] for place in places[:-1]]
        text, score = detokenize(written).strip(), float(found.scores[index])
        if text in seen:
            continue
        seen.add(text)
        if any(fault.kind in checked for fault in checker.faults(language.lower(text))):
            continue
        malformed = is_malformed(score, len(places), request.controls.length_penalty)
        repetitions = language.repetition.finditer(language.lower(text))
        repeats = any(each[0] not in support.with_given for each in repetitions)
        kept = flawed if malformed or repeats else sound
        words = preprocessor.words(written)
        kept[index] = Candidate(
            text,
            score,
            support.unsupported(words, preprocessor.framing_words),
            words,
            found.log_probabilities[index, : len(places)].tolist(),
            traits[index // keep],
        )
    return sound if sound or keep < searches.beams else dict(list(flawed.items())[:1])
