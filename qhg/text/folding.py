"""One spelling for what keyboards write in several ways: letters, digits and their signs."""

import re
import string

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
WIDE = f"{HAN}\u3001-\u303f\uff01-\uff5e“”‘’…—"

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]{1,20}m|"  # A terminal's colours.
    "[\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060\ufe0f\ufeff\ud800-\udfff]"
)
# NFKC would also turn ，？！ into ASCII, so only letters, digits and their signs are folded.
_FOLDED = {ord(narrow) + 0xFEE0: narrow for narrow in string.ascii_letters + string.digits + "%.+-"}
_FOLDED |= {ord(rare): usual for rare, usual in zip("｡､﹐﹕︰﹪", "。、，：：%", strict=True)}


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def folded(text: str) -> str:
    return text.translate(_FOLDED)


def fold(text: str) -> str:
    """The form in which phrases are compared."""
    return text.casefold().replace(" ", "")
