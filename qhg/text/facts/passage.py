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
        self.words: list[Word] = []
        keys, starts, ends = self.keys, self.starts, self.ends
        clause_starts, sentence_starts = [], []
        # A word may span a space ("A · B"), so places are counted in the other characters.
        places = [at for at, character in enumerate(self.text) if not character.isspace()]
        read, before = 0, ""
        for word, after in itertools.pairwise([*words, ""]):
            if (word_class := language.word_class(word)) is WordClass.PUNCTUATION:
                read += len(word)
                continue
            first = len(keys)
            gap = self.text[ends[-1] : places[read]] if first else ""
            if opens := not first or gap and _SENTENCE_END.search(gap):
                sentence_starts.append(first)
            if opens or gap and _CLAUSE_END.search(gap):
                clause_starts.append(first)
                before = ""
            elif word in grammar.joints and before not in grammar.prepositions:
                clause_starts.append(first)
            for key, length in grammar.split(word):
                keys.append(key)
                starts.append(places[read])
                read += length
                ends.append(places[read - 1] + 1)
            is_verb = grammar.is_verb(before, word, after)
            self.words.append(Word(word, range(first, len(keys)), word_class, is_verb))
            before = word
        self.clauses, self.sentences = (
            list(itertools.starmap(range, itertools.pairwise([*each, len(keys)])))
            for each in (clause_starts, sentence_starts)
        )
        self.word_at, self.clause_at, self.sentence_at = (
            [number for number, units in enumerate(parts) for _ in units]
            for parts in ([word.units for word in self.words], self.clauses, self.sentences)
        )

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
