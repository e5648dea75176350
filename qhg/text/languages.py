"""The languages that a model can be trained in."""

from qhg.errors import InputError
from qhg.text.base import Language
from qhg.text.chinese import CHINESE
from qhg.text.english import ENGLISH

LANGUAGES = {each.code: each for each in (CHINESE, ENGLISH)}


def find_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise InputError(f"Unsupported language {code!r}. Choose from: {', '.join(LANGUAGES)}.")
    return LANGUAGES[code]
