"""The languages that a model can be trained in."""

import re

from qhg.errors import InputError
from qhg.text.base import Language
from qhg.text.chinese import CHINESE
from qhg.text.cleaning import plain
from qhg.text.english import ENGLISH
from qhg.text.folding import HAN
from qhg.text.links import strip_links

LANGUAGES = {each.code: each for each in (CHINESE, ENGLISH)}

_ENGLISH_WORDS = re.compile(r"[A-Za-z]{2}\S* \S+ \S")


def find_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise InputError(f"Unsupported language {code!r}. Choose from: {', '.join(LANGUAGES)}.")
    return LANGUAGES[code]


def guess_language(text: str) -> Language:
    """English for an article that is in it. The rest, of any language, is left to Chinese."""
    bare = plain(text)
    if re.search(f"[{HAN}]", bare) and not CHINESE.is_foreign(strip_links(bare)):
        return CHINESE
    return ENGLISH if _ENGLISH_WORDS.search(bare) and not ENGLISH.is_foreign(bare) else CHINESE
