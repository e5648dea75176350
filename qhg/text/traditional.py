"""Converts between Traditional characters and the Simplified ones that models read."""

import functools
import operator
import re
from typing import Any

from qhg.text.folding import HAN

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_CHARACTERS_TO_JUDGE = 2000


@functools.cache
def _converter(direction: str) -> Any:
    import opencc

    return opencc.OpenCC(direction)


def simplified(text: str) -> str:
    """From the Traditional forms of both Hong Kong (衞) and Taiwan (衛)."""
    return str(_converter("tw2s").convert(_converter("hk2t").convert(text)))


def has_traditional(text: str) -> bool:
    return bool(_converter("hk2s").convert(text) != text)


def is_traditional(text: str) -> bool:
    """A Simplified article that quotes a few Traditional characters is left as it is."""
    return _is_traditional(text[:_CHARACTERS_TO_JUDGE])


@functools.lru_cache(maxsize=512)  # Each step of generation asks again.
def _is_traditional(opening: str) -> bool:
    sample = "".join(_HAN_CHARACTER.findall(opening))

    def changes(direction: str) -> int:
        return sum(map(operator.ne, sample, _converter(direction).convert(sample)))

    return (traditional := changes("hk2s")) > 0 and traditional > changes("s2t")


class TraditionalSpelling:
    """Turns Simplified words back: as `original` spells them, or else as OpenCC does."""

    def __init__(self, original: str) -> None:
        self._original, self._simplified = original, simplified(original)

    def __call__(self, word: str) -> str:
        at = self._simplified.find(word)
        if at >= 0 and len(self._simplified) == len(self._original):
            return self._original[at : at + len(word)]
        return str(_converter("s2tw").convert(word))
