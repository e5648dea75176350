"""The question vocabulary. The paper does not list its 144 words; ours are model-labelled."""

import functools
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from qhg.errors import InputError
from qhg.files import PathLike

# The headings of our list. Stored models depend on their order.
QUESTION_TYPES = ("What", "Why", "How", "When and where", "Which", "Who", "How much", "Whether")


def _parse(text: str) -> tuple[str, ...]:
    lines = (line.partition("#")[0] for line in text.splitlines())
    return tuple(dict.fromkeys(word for line in lines for word in line.split()))


@functools.cache
def default_question_words() -> tuple[str, ...]:
    return _parse(_listing())


def question_type(words: Sequence[str]) -> int:
    """The place in `QUESTION_TYPES` of what a Chinese headline asks last; by default, whether."""
    types = _types_of_words()
    asked = (types[word] for word in reversed(words) if word in types)
    return next(asked, QUESTION_TYPES.index("Whether"))


@functools.cache
def _types_of_words() -> dict[str, int]:
    sections = (section.partition("\n") for section in _listing().split("# "))
    return {
        word: QUESTION_TYPES.index(heading)
        for heading, _, words in sections
        if heading in QUESTION_TYPES
        for word in words.split()
    }


def _listing() -> str:
    return (resources.files("qhg.text") / "question_words_zh.txt").read_text("utf-8")


def read_question_words(path: PathLike) -> tuple[str, ...]:
    """Reads a UTF-8 file of words separated by white space; `#` starts a comment."""
    try:
        words = _parse(Path(path).read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if not words:
        raise InputError(f"{path} lists no question words.")
    return words
