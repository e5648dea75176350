"""A headline as a bag of patterns: its words and word classes, and how it was cut from its article.

The ranker's pattern critic has a learnt weight for each.
"""

import collections
import functools
from collections.abc import Iterator, Sequence

from qhg.text.question_words import default_question_words
from qhg.text.vocabulary import mask_digits
from qhg.text.word_classes import CLAIMS, NAMES, WordClass, word_class

_EDGE, _ABSENT = "|", "∅"
_OPEN_CLASSES = CLAIMS | {WordClass.TIME, WordClass.QUANTITY}


class PatternFinder:
    """Finds the patterns of one article's headlines."""

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        self._words = [_EDGE, *(word for each in sentences for word in (*each, _EDGE))]
        self._places = collections.defaultdict(list)
        for place, word in enumerate(self._words):
            self._places[word].append(place)

    def __call__(self, headline: Sequence[str]) -> set[str]:
        words = [_EDGE, *headline]
        sources = self._sources(words)
        return set(map(" ".join, [*self._joins(words, sources), *_question(words)]))

    def _sources(self, words: Sequence[str]) -> list[int | None]:
        """Each word's place in the article: where most of its neighbours are near it too."""

        def fit(at: int, place: int) -> float:
            near = (step for step in (-3, -2, -1, 1, 2, 3) if 0 < at + step < len(words))
            return sum(1 / abs(step) for step in near if words[at + step] in around(place, step))

        def around(place: int, step: int) -> Sequence[str]:
            first, last = sorted((place, place + 2 * step))
            return self._words[max(first, 0) : last + 1]

        return [None] + [
            max(self._places.get(word, ()), key=functools.partial(fit, at), default=None)
            for at, word in enumerate(words)
            if at
        ]

    def _joins(self, words: Sequence[str], sources: Sequence[int | None]) -> Iterator[tuple]:
        kinds = list(map(_kind, words))
        for at in range(1, len(words)):
            left, right = sources[at - 1], sources[at]
            pair = kinds[at - 1], kinds[at]
            yield "word", _general(words[at]), "new" if right is None else "copied"
            if left is not None and self._words[left + 1] == words[at]:
                yield "kept", *pair
                continue
            after = _ABSENT if left is None else _kind(self._words[left + 1])
            before = _ABSENT if right is None else _kind(self._words[right - 1])
            gap = _ABSENT if left is None or right is None else _size(right - left)
            yield "join", *pair, gap
            yield "join", kinds[max(at - 2, 0)], *pair, ""
            yield "words", _general(words[at - 1]), _general(words[at])
            yield "left", _general(words[at - 1]), kinds[at]
            yield "right", kinds[at - 1], _general(words[at])
            yield "cut before", after, kinds[at]
            yield "cut before", kinds[at - 1], after, kinds[at]
            yield "cut after", kinds[at - 1], before
            yield "cut after", kinds[at - 1], before, kinds[at]


def _question(words: Sequence[str]) -> Iterator[tuple]:
    for at, asking in enumerate(words):
        if asking in default_question_words():
            rest = [_kind(word) for word in words[at + 1 :]]
            yield "asks", asking, *rest[:3]
            yield "asks to", asking, *rest[-3:]
            yield "asks after", asking, *map(_kind, words[max(at - 2, 0) : at])
            for place, word in enumerate(words):
                if place != at:
                    yield "before" if place < at else "after", asking, _general(word)


def _size(gap: int) -> str:
    return "back" if gap < 0 else "near" if gap < 5 else "far"


@functools.lru_cache(maxsize=100_000)
def _kind(word: str) -> str:
    """Words of a closed class stand for themselves, and others for their class."""
    kind = word_class(word)
    is_open = kind in _OPEN_CLASSES and word not in default_question_words()
    is_small_verb = kind == WordClass.VERB and len(word) == 1
    return word if not is_open or is_small_verb else "NAME" if kind in NAMES else kind.name


@functools.lru_cache(maxsize=100_000)
def _general(word: str) -> str:
    return "NAME" if word_class(word) in NAMES else mask_digits(word)
