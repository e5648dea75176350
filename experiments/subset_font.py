"""Cuts Noto Sans CJK down to the font that explanations are drawn with.

python -m experiments.subset_font --collection=NotoSansCJK-Regular.ttc

The collection is in Debian's fonts-noto-cjk package, under the SIL Open Font License.
"""

import contextlib

from absl import app, flags
from fontTools import subset
from fontTools.ttLib import TTCollection

from qhg.explain.theme import FONT_FILE
from qhg.text.segmentation import dictionary_tags

_COLLECTION = flags.DEFINE_string("collection", None, "NotoSansCJK-Regular.ttc.", required=True)

_LATIN_AND_SIGNS = [
    range(0x20, 0x250),
    range(0x2010, 0x2610),
    range(0x3000, 0x3020),
    range(0xFF01, 0xFF5F),
]
_LAST_COMMON_BIG5 = b"\xc6\x7e"


def is_common(character: str) -> bool:
    """In GB 2312, or among Big5's frequently used characters."""
    with contextlib.suppress(UnicodeEncodeError):
        return bool(character.encode("gb2312"))
    with contextlib.suppress(UnicodeEncodeError):
        return character.encode("big5") <= _LAST_COMMON_BIG5
    return False


def main(_: list[str]) -> None:
    fonts = TTCollection(_COLLECTION.value, lazy=True).fonts
    font = next(each for each in fonts if each["name"].getDebugName(1) == "Noto Sans CJK SC")
    wanted = {code for codes in _LATIN_AND_SIGNS for code in codes}
    wanted |= {code for code in range(0x370, 0xA000) if is_common(chr(code))}
    wanted |= {ord(character) for word in dictionary_tags() for character in word}
    subsetter = subset.Subsetter(subset.Options(layout_features=[], hinting=False, name_IDs=["*"]))
    subsetter.populate(unicodes=wanted)
    subsetter.subset(font)
    font.save(FONT_FILE)


if __name__ == "__main__":
    app.run(main)
