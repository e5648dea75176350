"""Tells Chinese from other languages, and Traditional characters from the model's Simplified."""

import functools
import operator
import re
from typing import Any

from qhg.text.folding import HAN

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")
# Shorter texts are too short to judge, and Chinese about software can be mostly Latin letters.
_LETTERS_TO_JUDGE = 20
_LEAST_HAN_SHARE = 0.05
_MOST_KANA_SHARE = 0.3
_CHARACTERS_TO_JUDGE = 2000


def is_foreign(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return letters >= _LETTERS_TO_JUDGE and (
        len(_HAN_CHARACTER.findall(text)) < _LEAST_HAN_SHARE * letters
        or len(_KANA_OR_HANGUL.findall(text)) > _MOST_KANA_SHARE * letters
    )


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
    sample = "".join(_HAN_CHARACTER.findall(text[:_CHARACTERS_TO_JUDGE]))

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
