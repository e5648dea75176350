"""All that the search knows of a token, be it a word, a subword or a character."""

import enum
import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from qhg.text.base import Language
from qhg.text.punctuation import BRACKETS, CLAUSE_MARKS, is_punctuation
from qhg.text.question_words import is_question_word
from qhg.text.word_classes import NAMES, PARTICLES, WordClass

# SentencePiece's sign for the space before a piece.
SPACE = "▁"

# k opens the k-th kind of bracket, and −k closes it.
BRACKET_KINDS = {
    bracket: sign * kind
    for kind, pair in enumerate(BRACKETS.items(), start=1)
    for sign, bracket in zip((1, -1), pair, strict=True)
}
# Straight quotes cannot be paired. The rest end a sentence, or belong to a page's layout.
_NEVER_WRITTEN = re.compile(r"""\W*["'。；;?|｜丨…<>\\]\W*|0\d|[①-⑳]""")
_SPECIAL_PIECE = re.compile(r"<.+>|\[.+\]")


class Flag(enum.IntFlag):
    BANNED = enum.auto()
    SPACE_BEFORE = enum.auto()
    """A space parts two tokens if the first has `SPACE_AFTER` and the second has this."""
    SPACE_AFTER = enum.auto()
    MARK = enum.auto()
    """Punctuation that ends a clause."""
    PARTICLE = enum.auto()
    """A word that cannot open a clause."""
    CONTENT = enum.auto()
    NAME = enum.auto()
    NUMBER = enum.auto()
    ENDS_IN_DIGIT = enum.auto()
    NUMERAL = enum.auto()
    """It spells out a number, so it is banned unless the article holds it."""
    UNIT = enum.auto()
    """A measure word, which may follow a number only as it does in the article."""
    ONLY_AS_IN_ARTICLE = enum.auto()
    """A sign such as - or ·, which must keep the article's neighbours on both sides."""
    ASKS = enum.auto()
    """A Chinese question word."""
    NEEDS_SUPPORT = enum.auto()
    """A content word that does not merely frame a question, so the article should hold it."""


class Token(NamedTuple):
    """`text` has no space around it, and is empty for a marker. `id` is what the model reads."""

    text: str
    id: int
    flags: int = Flag.BANNED


def is_spaced(left: Token, right: Token) -> bool:
    return bool(left.flags & Flag.SPACE_AFTER and right.flags & Flag.SPACE_BEFORE)


def detokenize(tokens: Sequence[Token]) -> str:
    return "".join(
        " " * (at > 0 and is_spaced(tokens[at - 1], token)) + token.text
        for at, token in enumerate(tokens)
    )


@functools.lru_cache(maxsize=200_000)
def word_flags(word: str, language: Language) -> int:
    kind = language.word_class(word)
    holds = {
        Flag.BANNED: word == language.full_stop
        or (_NEVER_WRITTEN.fullmatch(word) and word != language.question_mark),
        Flag.SPACE_BEFORE: language.needs_space("a", word),
        Flag.SPACE_AFTER: language.needs_space(word, "a"),
        Flag.MARK: word in CLAUSE_MARKS,
        Flag.PARTICLE: word in PARTICLES,
        Flag.CONTENT: language.is_claim(word),
        Flag.NAME: kind in NAMES,
        Flag.NUMBER: kind == WordClass.NUMBER,
        Flag.ENDS_IN_DIGIT: word[-1].isdigit(),
        Flag.NUMERAL: language.numeral and language.numeral.search(word),
        Flag.UNIT: language.is_unit(word),
        Flag.ASKS: is_question_word(word),
        # The paper's model writes # for a number.
        Flag.ONLY_AS_IN_ARTICLE: is_punctuation(word)
        and not (word in BRACKET_KINDS or word in CLAUSE_MARKS or "#" in word),
    }
    return sum(flag for flag, held in holds.items() if held)


def piece_token(piece: str, piece_id: int, language: Language) -> Token:
    """A piece may be part of a word, so the rules for whole words do not apply to it."""
    if _SPECIAL_PIECE.fullmatch(piece):
        return Token("", piece_id)
    if not (text := piece.removeprefix(SPACE)):
        return Token("", piece_id, Flag.SPACE_BEFORE)
    as_word = word_flags(text, language)
    kept = Flag.MARK | Flag.NUMBER | Flag.ENDS_IN_DIGIT | Flag.NUMERAL | Flag.UNIT
    holds = {
        # A stop and an apostrophe are also parts of words: U.S., it's.
        Flag.BANNED: (as_word & Flag.BANNED and not text.isdecimal() and piece not in (".", "'"))
        or (len(text) > 1 and not BRACKET_KINDS.keys().isdisjoint(text)),
        Flag.SPACE_BEFORE: text != piece,
        Flag.SPACE_AFTER: True,
    }
    return Token(text, piece_id, as_word & kept | sum(flag for flag, held in holds.items() if held))
