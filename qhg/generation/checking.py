"""Reads the search's hypotheses as text, and keeps those that change no fact."""

from collections.abc import Sequence

import numpy as np

from qhg.data.traits import Traits
from qhg.generation.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.generation.candidate import Candidate
from qhg.generation.constraints import MALFORMED
from qhg.generation.request import Request
from qhg.text.facts import FactChecker, FaultKind
from qhg.text.tokens import Token, detokenize

# All that is checked for a closed vocabulary, whose words are mostly not the article's.
_NUMBER_FAULTS = (FaultKind.QUANTITY, FaultKind.DATE)


def checked_candidates(
    request: Request,
    found: Hypotheses,
    tokens: Sequence[Token],
    traits: Sequence[Traits],
    keep: int,
) -> list[Candidate]:
    """Each search's best `keep` hypotheses that are new texts and change no fact.

    A malformed one, or one with a repetition, is kept only when the searches found nothing else.

    Args:
        tokens: the article's extended vocabulary.
        traits: what each search aimed for.
    """
    preprocessor, support = request.preprocessor, request.support
    language = preprocessor.language
    checker = FactChecker(support.text, language, request.given)
    checked = tuple(FaultKind) if preprocessor.open_vocabulary else _NUMBER_FAULTS
    sound: dict[str, Candidate] = {}
    flawed: dict[str, Candidate] = {}
    beams, taken = len(found.scores) // len(traits), [0] * len(traits)
    for index in np.flatnonzero(is_possible(found.scores)).tolist():
        if taken[search := index // beams] == keep:
            continue
        places = found.tokens[index][found.tokens[index] != NO_TOKEN]
        written = [tokens[place] for place in places[:-1]]
        text, score = detokenize(written).strip(), float(found.scores[index])
        if text in sound or text in flawed:
            continue
        if any(fault.kind in checked for fault in checker.faults(language.lower(text))):
            continue
        malformed = score * len(places) ** request.controls.length_penalty < MALFORMED / 2
        repetitions = language.repetition.finditer(language.lower(text))
        repeats = any(each[0] not in support.with_given for each in repetitions)
        kept = flawed if malformed or repeats else sound
        taken[search] += kept is sound
        words = preprocessor.words(written)
        kept[text] = Candidate(
            text,
            score,
            support.unsupported(words, preprocessor.framing_words),
            words,
            found.log_probabilities[index, : len(places)].tolist(),
            traits[search],
        )
    return list(sound.values()) or list(flawed.values())[:1]
