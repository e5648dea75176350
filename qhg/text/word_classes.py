"""Coarse word classes: what a model still knows about a word that its vocabulary lacks."""

import enum
import functools
from collections.abc import Sequence

from qhg.text.punctuation import NUMBER, is_punctuation
from qhg.text.segmentation import dictionary_tags


class WordClass(enum.IntEnum):
    """Stored models depend on these numbers."""

    PUNCTUATION = 0
    NUMBER = 1
    LATIN = 2
    UNLISTED = 3  # Not in jieba's dictionary; most often a name.
    PERSON = 4
    PLACE = 5
    OTHER_NAME = 6
    NOUN = 7
    VERB = 8
    ADJECTIVE = 9
    ADVERB = 10
    IDIOM = 11
    TIME = 12
    QUANTITY = 13
    PRONOUN = 14
    FUNCTION = 15


NAMES = frozenset(
    {WordClass.LATIN, WordClass.UNLISTED, WordClass.PERSON, WordClass.PLACE, WordClass.OTHER_NAME}
)
CONTENT = NAMES | {WordClass.NOUN, WordClass.VERB, WordClass.ADJECTIVE, WordClass.IDIOM}
CLAIMS = CONTENT | {WordClass.NUMBER}
NOUNS = NAMES | {WordClass.NOUN}
PARTICLES = frozenset("吗 呢 了 么 吧 的".split())

_PREDICATES = frozenset({WordClass.VERB, WordClass.ADJECTIVE, WordClass.IDIOM})
_CLASS_OF_TAG = {
    "nr": WordClass.PERSON,
    "ns": WordClass.PLACE,
    "nt": WordClass.OTHER_NAME,
    "nz": WordClass.OTHER_NAME,
    "j": WordClass.OTHER_NAME,
    "n": WordClass.NOUN,
    "s": WordClass.NOUN,
    "v": WordClass.VERB,
    "a": WordClass.ADJECTIVE,
    "b": WordClass.ADJECTIVE,
    "z": WordClass.ADJECTIVE,
    "d": WordClass.ADVERB,
    "i": WordClass.IDIOM,
    "l": WordClass.IDIOM,
    "t": WordClass.TIME,
    "m": WordClass.QUANTITY,
    "q": WordClass.QUANTITY,
    "r": WordClass.PRONOUN,
}


@functools.lru_cache(maxsize=200_000)
def word_class(word: str) -> WordClass:
    if is_punctuation(word):
        return WordClass.PUNCTUATION
    if NUMBER.match(word.lstrip("-−")):
        return WordClass.NUMBER
    if word[0].isascii():
        return WordClass.LATIN
    if not (tag := dictionary_tags().get(word)):
        return WordClass.UNLISTED
    return _CLASS_OF_TAG.get(tag[:2], _CLASS_OF_TAG.get(tag[0], WordClass.FUNCTION))


def is_claim(word: str) -> bool:
    """Whether a headline that uses the word says something that its article must back."""
    return word_class(word) in CLAIMS


def has_predicate(words: Sequence[str]) -> bool:
    return any(word_class(word) in _PREDICATES or word == "了" for word in words)
