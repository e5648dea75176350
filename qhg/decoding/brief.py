"""One article with all that is asked of its headline, and the reading of what a search found."""

import dataclasses
import functools
import re
from collections.abc import Callable, Sequence

import numpy as np

from qhg.data.encoding import marked_words
from qhg.data.traits import Traits
from qhg.decoding.article import Article
from qhg.decoding.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.decoding.candidate import Candidate
from qhg.decoding.controls import MAX_CHARACTERS, Controls
from qhg.decoding.faithfulness import Evidence
from qhg.decoding.features import Features, Measurer
from qhg.decoding.keywords import find_keywords, mean_chances
from qhg.decoding.quotations import find_quotations
from qhg.decoding.rules import MALFORMED
from qhg.text.english import capitalised
from qhg.text.language import simplified
from qhg.text.languages import ENGLISH
from qhg.text.vocabulary import Style, Vocabulary

_STUTTERS = {
    "zh": re.compile(r"([^\W\d_]{2,})\W?\1"),
    "en": re.compile(r"\b([^\W\d_]{2,}(?: \w+)*) \1\b"),
}


def usual_limit(style: Style, given: Sequence[str] = ()) -> int:
    """The characters allowed where the user sets no limit."""
    return min(round(2 * style.mean_characters) + 10 + sum(map(len, given)), MAX_CHARACTERS)


class Brief:
    """`controls` and `evidence` are spelled as the model's words are."""

    def __init__(
        self, article: Article, vocabulary: Vocabulary, controls: Controls, max_words: int
    ) -> None:
        self.article = article
        self.style = vocabulary.style(article.style)
        self._vocabulary = vocabulary
        self._language = language = vocabulary.text
        self._typed = [controls.prefix, *controls.must_include]
        if article.traditional or language is ENGLISH:
            respell = simplified if article.traditional else lambda t: language.clean(t).lower()
            controls = dataclasses.replace(
                controls,
                prefix=respell(controls.prefix),
                must_include=[respell(phrase) for phrase in controls.must_include],
                must_exclude=[respell(phrase) for phrase in controls.must_exclude],
            )
        self.controls = controls
        given = [controls.prefix, *controls.must_include]
        self.evidence = Evidence(article.sentences, given, language)
        self._read = article.window(max_words)
        self._keywords = find_keywords(self._read, vocabulary) if controls.rerank else {}
        self.quotations = (
            find_quotations(self._read, self._keywords)
            if controls.rerank and self.style.asks_question
            else []
        )
        self.max_characters = controls.max_characters or usual_limit(self.style, given)

    def read(
        self,
        found: Hypotheses,
        spellings: Sequence[str],
        traits: Sequence[Traits],
        framing: frozenset[str],
    ) -> list[Candidate]:
        """Keeps the best hypothesis of each text, less the faults that only whole texts show.

        A malformed or stuttering one is kept only when the search found nothing else.
        """
        sound: dict[str, Candidate] = {}
        flawed: dict[str, Candidate] = {}
        for index in np.argsort(-found.scores, kind="stable")[: np.sum(is_possible(found.scores))]:
            tokens = found.tokens[index][found.tokens[index] != NO_TOKEN]
            words = [spellings[token] for token in tokens[:-1]]
            text, score = self._language.join(words), float(found.scores[index])
            if text in sound or text in flawed or self.evidence.absent_numbers(text):
                continue
            malformed = score * len(tokens) ** self.controls.length_penalty < MALFORMED / 2
            kept = flawed if malformed or self._stutters(text) else sound
            kept[text] = Candidate(
                text,
                score,
                self.evidence.unsupported(words, framing),
                words,
                found.log_probabilities[index, : len(tokens)].tolist(),
                traits[index * len(traits) // len(found.scores)],
            )
        return list(sound.values()) or list(flawed.values())[:1]

    def measure(self, candidates: Sequence[Candidate], chances: Sequence[float]) -> list[Features]:
        """`chances` holds, for each word and marker read, the model's chance that it is used."""
        salience = mean_chances(marked_words(self._read), chances)
        measurer = Measurer(
            self._read,
            self.evidence,
            self.style,
            self._vocabulary,
            self._keywords,
            salience,
            self.quotations,
        )
        return measurer.measure(candidates)

    def _stutters(self, text: str) -> bool:
        """Whether `text` says something twice running, which the article does not."""
        stutters = _STUTTERS[self._language.code].finditer(text)
        return any(found[0] not in self.evidence.with_given for found in stutters)

    def in_own_script(self, candidate: Candidate) -> Candidate:
        """A Traditional article gets a Traditional headline, and an English one gets capitals."""
        words = [self._spelling(word) for word in candidate.words]
        text = self._language.join(capitalised(words) if self._language is ENGLISH else words)
        unsupported = [self._spelling(word) for word in candidate.unsupported]
        return dataclasses.replace(candidate, text=text, unsupported=unsupported)

    @functools.cached_property
    def _spelling(self) -> Callable[[str], str]:
        return self.article.spelling(self._typed, self._vocabulary.usual_spellings)
