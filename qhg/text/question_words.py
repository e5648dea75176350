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
    asked = (types[word] for word in map(_as_listed, reversed(words)) if word in types)
    return next(asked, QUESTION_TYPES.index("Whether"))


def is_question_word(word: str) -> bool:
    return _as_listed(word) in default_question_words()


@functools.lru_cache(maxsize=100_000)
def _as_listed(word: str) -> str:
    """jieba fuses a question word with its neighbour (哪些项目), or cuts it short (有 多 大)."""
    if word == "多" or word.startswith("有多"):
        return "多少"
    if word.startswith("任何"):  # Any, not which.
        return word
    inside = (each for each in _types_of_words() if each in word and (each[1:] or each == "哪"))
    return word if word in default_question_words() else max(inside, key=len, default=word)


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
