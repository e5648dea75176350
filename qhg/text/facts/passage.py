"""A text cut into the units that are aligned: Chinese characters, or English stems."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qhg.text.facts.grammar import Grammar
from qhg.text.languages import Language
from qhg.text.word_classes import WordClass

# In units. No rule looks further, so the work is linear even in a text with no punctuation.
FARTHEST = 80

_SENTENCE_END = re.compile(r"[。！？!?\n；;]|\.(?!\.)")
_CLAUSE_END = re.compile(r"[，,：:（）()|｜…—–]|--|\s-\s")


class Word(NamedTuple):
    text: str
    units: range
    word_class: WordClass
    is_verb: bool


def span(words: Sequence[Word]) -> range:
    return range(words[0].units.start, words[-1].units.stop)


class Passage:
    """Every list but `words`, `clauses` and `sentences` has one entry a unit.

    Give the text's `words`, if they are at hand, to save segmenting it again.
    """

    def __init__(
        self, text: str, language: Language, grammar: Grammar, words: Sequence[str] = ()
    ) -> None:
        self.text = text.lower()
        words = [word.lower() for word in words] or language.segment(self.text)
        self.keys: list[str] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.word_at: list[int] = []
        self.clause_at: list[int] = []
        self.sentence_at: list[int] = []
        self.words: list[Word] = []
        self.clauses: list[range] = []
        self.sentences: list[range] = []
        # A word may span a space ("A · B"), so places are counted in the other characters.
        places = [at for at, character in enumerate(self.text) if not character.isspace()]
        read, before = 0, ""
        for word, after in itertools.pairwise([*words, ""]):
            if (word_class := language.word_class(word)) is WordClass.PUNCTUATION:
                read += len(word)
                continue
            first = len(self.keys)
            gap = self.text[self.ends[-1] : places[read]] if first else ""
            if not first or gap and _SENTENCE_END.search(gap):
                self.sentences.append(range(first, first))
            if self.sentences[-1].start == first or gap and _CLAUSE_END.search(gap):
                self.clauses.append(range(first, first))
                before = ""
            elif word in grammar.joints and before not in grammar.prepositions:
                self.clauses.append(range(first, first))
            for key, length in grammar.split(word):
                self.keys.append(key)
                self.starts.append(places[read])
                read += length
                self.ends.append(places[read - 1] + 1)
                self.word_at.append(len(self.words))
                self.clause_at.append(len(self.clauses) - 1)
                self.sentence_at.append(len(self.sentences) - 1)
            last = len(self.keys)
            self.words.append(
                Word(word, range(first, last), word_class, grammar.is_verb(before, word, after))
            )
            self.clauses[-1] = range(self.clauses[-1].start, last)
            self.sentences[-1] = range(self.sentences[-1].start, last)
            before = word

    def word(self, unit: int) -> Word:
        return self.words[self.word_at[unit]]

    def clause(self, unit: int) -> range:
        return self.clauses[self.clause_at[unit]]

    def sentence(self, unit: int) -> range:
        return self.sentences[self.sentence_at[unit]]

    def is_content(self, unit: int) -> bool:
        return bool(self.keys[unit]) and self.word(unit).word_class is not WordClass.FUNCTION

    def words_in(self, units: range) -> list[Word]:
        return self.words[self.word_at[units[0]] : self.word_at[units[-1]] + 1] if units else []

    def spell(self, units: range) -> str:
        return self.text[self.starts[units[0]] : self.ends[units[-1]]] if units else ""

    def units(self, start: int, end: int) -> range:
        """The units that overlap a span of the text."""
        return range(bisect.bisect_right(self.ends, start), bisect.bisect_left(self.starts, end))

    def find(self, pattern: re.Pattern[str]) -> Iterator[range]:
        return filter(None, (self.units(*match.span()) for match in pattern.finditer(self.text)))
