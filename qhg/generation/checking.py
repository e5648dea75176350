"""Reads the search's hypotheses as text, and keeps those that change no fact."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from qhg.generation.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.generation.candidate import Candidate
from qhg.generation.constraints import is_malformed
from qhg.generation.request import Request
from qhg.generation.search_inputs import Searches
from qhg.text.facts import FactChecker, FaultKind
from qhg.text.facts.checker import may_misstate_a_number
from qhg.text.tokens import Token, detokenize

# All that is checked for a closed vocabulary, whose words are mostly not the article's.
_NUMBER_FAULTS = (FaultKind.QUANTITY, FaultKind.DATE)


def checked_candidates(
    request: Request,
    found: Hypotheses,
    tokens: Sequence[Token],
    searches: Searches,
    order: np.ndarray,
) -> Iterator[tuple[int, Candidate]]:
    """The hypotheses that are new texts and change no fact, each with its place in `found`.

    A malformed one, or one with a repetition, is kept only when whole beams hold nothing else.
    Checking is slow, so it goes only as far as the caller reads.

    Args:
        tokens: the article's extended vocabulary.
        order: the places in `found`, in the order to check them.
    """
    preprocessor, support = request.preprocessor, request.support
    language = preprocessor.language
    read = [word for sentence in request.article.sentences for word in sentence]
    checker = functools.cache(lambda: FactChecker(support.text, language, request.given, read))

    def changes_a_fact(text: str) -> bool:
        if preprocessor.open_vocabulary:
            return bool(checker().faults(text))
        faults = checker().faults(text) if may_misstate_a_number(text, language) else []
        return any(fault.kind in _NUMBER_FAULTS for fault in faults)

    any_sound, flawed = False, []
    seen, traits, keep = set(), searches.traits(request), min(searches.keep, searches.beams)
    for index in order[is_possible(found.scores[order])].tolist():
        places = found.tokens[index][found.tokens[index] != NO_TOKEN]
        written = [tokens[place] for place in places[:-1]]
        text, score = detokenize(written).strip(), float(found.scores[index])
        if text in seen:
            continue
        seen.add(text)
        if changes_a_fact(language.lower(text)):
            continue
        malformed = is_malformed(score, len(places), request.controls.length_penalty)
        repetitions = language.repetition.finditer(language.lower(text))
        repeats = any(each[0] not in support.with_given for each in repetitions)
        words = preprocessor.words(written)
        candidate = Candidate(
            text,
            score,
            support.unsupported(words, preprocessor.framing_words),
            words,
            found.log_probabilities[index, : len(places)].tolist(),
            traits[index // keep],
        )
        if malformed or repeats:
            flawed.append((index, candidate))
        else:
            any_sound = True
            yield index, candidate
    if not any_sound and keep == searches.beams:
        yield from flawed[:1]
