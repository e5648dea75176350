"""One article with all that is asked of its headline, and the reading of what a search found."""

import dataclasses
import functools
import re
from collections.abc import Callable, Sequence

import numpy as np

from qhg.data.traits import Traits
from qhg.generation.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.generation.candidate import Candidate
from qhg.generation.constraints import MALFORMED
from qhg.generation.controls import MAX_CHARACTERS, Controls
from qhg.generation.support import Support
from qhg.text.article import Article
from qhg.text.english import capitalised
from qhg.text.facts import FactChecker, FaultKind
from qhg.text.languages import ENGLISH
from qhg.text.vocabulary import Style, Vocabulary

_STUTTERS = {
    "zh": re.compile(r"([^\W\d_]{2,})\W?\1"),
    "en": re.compile(r"\b([^\W\d_]{2,}(?: \w+)*) \1\b"),
}

# All that is checked for a model that cannot copy, whose words are mostly not the article's.
_NUMBER_FAULTS = (FaultKind.QUANTITY, FaultKind.DATE)


def usual_limit(style: Style, given: Sequence[str] = (), least: int = 0) -> int:
    """The characters allowed where the user sets no limit."""
    usual = max(round(2 * style.mean_characters), least) + 10 + sum(map(len, given))
    return min(usual, MAX_CHARACTERS)


class Request:
    """`controls` and `support` are spelled as the model's words are."""

    def __init__(
        self, article: Article, vocabulary: Vocabulary, controls: Controls, copies: bool
    ) -> None:
        self.article = article
        self.style = vocabulary.style(article.style)
        self._vocabulary = vocabulary
        self._language = language = vocabulary.text
        self._typed = [controls.prefix, *controls.must_include]
        self.controls = controls = dataclasses.replace(
            controls,
            prefix=article.respelled(controls.prefix),
            must_include=list(map(article.respelled, controls.must_include)),
            must_exclude=list(map(article.respelled, controls.must_exclude)),
        )
        given = [controls.prefix, *controls.must_include]
        self.support = Support(article.sentences, given, language)
        self._checker = FactChecker(self.support.text, language, given)
        self._faults = tuple(FaultKind) if copies else _NUMBER_FAULTS
        self.min_characters = least = controls.min_characters or 1
        self.max_characters = controls.max_characters or usual_limit(self.style, given, least)

    def read(
        self,
        found: Hypotheses,
        spellings: Sequence[str],
        traits: Sequence[Traits],
        framing: frozenset[str],
        keep: int,
    ) -> list[Candidate]:
        """Each search's best `keep` hypotheses that are new texts and change no fact.

        A malformed or stuttering one is kept only when the search found nothing else.
        """
        sound: dict[str, Candidate] = {}
        flawed: dict[str, Candidate] = {}
        beams, taken = len(found.scores) // len(traits), [0] * len(traits)
        for index in np.flatnonzero(is_possible(found.scores)).tolist():
            if taken[search := index // beams] == keep:
                continue
            tokens = found.tokens[index][found.tokens[index] != NO_TOKEN]
            words = [spellings[token] for token in tokens[:-1]]
            text, score = self._language.join(words), float(found.scores[index])
            if text in sound or text in flawed or self._changes_a_fact(text):
                continue
            malformed = score * len(tokens) ** self.controls.length_penalty < MALFORMED / 2
            kept = flawed if malformed or self._stutters(text) else sound
            taken[search] += kept is sound
            kept[text] = Candidate(
                text,
                score,
                self.support.unsupported(words, framing),
                words,
                found.log_probabilities[index, : len(tokens)].tolist(),
                traits[search],
            )
        return list(sound.values()) or list(flawed.values())[:1]

    def _changes_a_fact(self, text: str) -> bool:
        return any(fault.kind in self._faults for fault in self._checker.faults(text))

    def _stutters(self, text: str) -> bool:
        """Whether `text` says something twice running, which the article does not."""
        stutters = _STUTTERS[self._language.code].finditer(text)
        return any(found[0] not in self.support.with_given for found in stutters)

    def in_own_script(self, candidate: Candidate) -> Candidate:
        """A Traditional article gets a Traditional headline, and an English one gets capitals."""
        words = [self._spelling(word) for word in candidate.words]
        text = self._language.join(capitalised(words) if self._language is ENGLISH else words)
        unsupported = [self._spelling(word) for word in candidate.unsupported]
        return dataclasses.replace(candidate, text=text, unsupported=unsupported)

    @functools.cached_property
    def _spelling(self) -> Callable[[str], str]:
        return self.article.spelling(self._typed, self._vocabulary.usual_spellings)
