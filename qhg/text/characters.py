"""The characters that a `CharacterReader` knows, and the text that it is given."""

from collections.abc import Sequence

import numpy as np

from qhg.text.languages import Language
from qhg.text.vocabulary import EOD_ID, EOS_ID, MARKERS

PAD, UNKNOWN, START, END = "\x00\x01\x02\x03"
SPECIAL = PAD + UNKNOWN + START + END

# Both count START. Stored models depend on them.
ARTICLE_CHARACTERS = 288
HEADLINE_CHARACTERS = 40

_SPELLED_MARKERS = {MARKERS[EOS_ID]: "\n", MARKERS[EOD_ID]: "\n"}


def code_points(text: str) -> np.ndarray:
    return np.fromiter(map(ord, text), np.int32, len(text))


def id_table(characters: str) -> np.ndarray:
    """The id of each code point. Its last entry stands for all higher ones."""
    points = code_points(characters)
    table = np.full(points.max() + 2, characters.index(UNKNOWN), np.int32)
    table[points] = np.arange(len(points))
    return table


def spell(words: Sequence[str], language: Language) -> tuple[str, np.ndarray]:
    """The opening of an article, from its words and markers: one sentence a line, after START.

    Also returns 1 + the position of each character's word, or 0 for START.
    """
    pieces = [START]
    for before, word in zip(["<", *words], words[:ARTICLE_CHARACTERS], strict=False):
        spaced = len(pieces) > 1 and pieces[-1] != "\n" and language.needs_space(before, word)
        pieces.append(_SPELLED_MARKERS.get(word, " " * spaced + word))
    owners = np.repeat(np.arange(len(pieces), dtype=np.int32), list(map(len, pieces)))
    return "".join(pieces)[:ARTICLE_CHARACTERS], owners[:ARTICLE_CHARACTERS]
