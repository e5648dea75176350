"""The colours and the font that the page and the pictures share."""

import functools
import io
from pathlib import Path
from typing import Any

from fontTools import subset
from fontTools.ttLib import TTFont

FONT_FILE = Path(__file__).with_name("NotoSansSC-subset.otf")

# Told apart with any common form of colour blindness.
SIDE_COLOURS = {"question": "#b8480a", "generic": "#4d4d4d", "copy": "#0b6aa8", "given": "#7b3294"}
SIDE_MEANINGS = {
    "question": "question word",
    "generic": "generic word",
    "copy": "copied from the article",
    "given": "required by you",
}
IMPORTANCE_COLOUR = "#3a8f6c"


@functools.cache
def _drawable() -> frozenset[int]:
    return frozenset(TTFont(FONT_FILE, lazy=True).getBestCmap())


def drawable(text: str) -> str:
    """Replaces what the font lacks, such as emoji."""
    return "".join(each if ord(each) in _drawable() or each == "\n" else "□" for each in text)


def font(size: float) -> dict[str, Any]:
    """For Matplotlib, which would read a user's text between two dollar signs as mathematics."""
    from matplotlib.font_manager import FontProperties  # Slow to import, and no page needs it.

    return {"fontproperties": FontProperties(fname=FONT_FILE, size=size), "parse_math": False}


def web_font(text: str) -> bytes:
    """A WOFF font of only the glyphs in `text`."""
    font, packed = TTFont(FONT_FILE, recalcTimestamp=False), io.BytesIO()
    subsetter = subset.Subsetter()
    subsetter.populate(text=text)
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(packed)
    return packed.getvalue()
