"""Finds the pieces of an article that a headline is put together from."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

from qhg.text.punctuation import CLAUSE_BREAKS, CLAUSE_MARKS, is_punctuation
from qhg.text.word_classes import is_claim


class Piece(NamedTuple):
    """Headline words `first` to `last`, which stand together in the article from `start` on."""

    first: int
    last: int
    start: int

    @property
    def end(self) -> int:
        return self.start + self.last - self.first


class Clause(NamedTuple):
    """A headline's clause without its quotes, and the mark that ends it, if any."""

    words: list[str]
    mark: str
    pieces: list[Piece]


class Aligner:
    """Positions count the article's words and clause marks. Quotes and brackets are left out."""

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        self.words: list[str] = []
        self.sentence_at: list[int] = []
        self.clause_at: list[int] = []
        self._positions = collections.defaultdict(list)
        clause = 0
        for number, sentence in enumerate(sentences):
            for word in filter(_counts, [*sentence, "。"]):
                self._positions[word].append(len(self.words))
                self.words.append(word)
                self.sentence_at.append(number)
                self.clause_at.append(clause)
                clause += word in CLAUSE_BREAKS

    def clauses(self, headline: Sequence[str]) -> list[Clause]:
        clauses: list[Clause] = []
        words: list[str] = []
        for word in filter(_counts, [*headline, ""]):
            if word and word not in CLAUSE_BREAKS:
                words.append(word)
            elif words:
                clauses.append(Clause(words, word, self._pieces(words)))
                words = []
        return clauses

    def count(self, word: str) -> int:
        return len(self._positions.get(word, ()))

    def before(self, piece: Piece) -> str:
        """The article's word before the piece; "" if the piece opens a clause there."""
        word = self.words[piece.start - 1]
        return "" if word in CLAUSE_BREAKS else word

    def after(self, piece: Piece) -> str:
        word = self.words[piece.end + 1]
        return "" if word in CLAUSE_BREAKS else word

    def _pieces(self, words: Sequence[str]) -> list[Piece]:
        """The longest runs, left to right. A run of only small words is no evidence of a source."""
        options: list[list[Piece]] = []
        first = 0
        while first < len(words):
            runs = [self._run(words, first, at) for at in self._positions.get(words[first], ())]
            last = max((run.last for run in runs), default=first)
            if runs and any(map(is_claim, words[first : last + 1])):
                options.append([run for run in runs if run.last == last])
            first = last + 1
        # A name occurs many times, so each piece takes the place nearest the longest piece.
        longest = max(
            options, key=lambda runs: (runs[0].last - runs[0].first, -len(runs)), default=[]
        )
        return [min(runs, key=lambda run: abs(run.start - longest[0].start)) for runs in options]

    def _run(self, words: Sequence[str], first: int, start: int) -> Piece:
        length = 1
        while first + length < len(words) and self.words[start + length] == words[first + length]:
            length += 1
        return Piece(first, first + length - 1, start)


def _counts(word: str) -> bool:
    return not word or word in CLAUSE_MARKS or not is_punctuation(word)
