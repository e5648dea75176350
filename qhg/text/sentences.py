"""Splits Chinese text into sentences and headlines into clauses."""

import re

from qhg.text.punctuation import BRACKETS

_CLOSERS = re.escape("".join(BRACKETS.values()))
# A mark inside a title, as in 《谁动了我的奶酪？》, ends no sentence.
_SENTENCE = re.compile(
    rf'(?:《[^《》\n]{{1,40}}》|[^。！？!?\n])*+(?:[。！？!?]+(?:[{_CLOSERS}]|"(?!\w))*+\n*|\n+|\Z)'
)
_CLAUSE_BREAK = re.compile("[，,？?]")


def split_sentences(text: str) -> list[str]:
    """Returns pieces that join to `text` again. Closing quotes stay with their sentence."""
    return [sentence for sentence in _SENTENCE.findall(text) if sentence]


def split_clauses(headline: str) -> list[str]:
    """Splits at commas and question marks, which are dropped."""
    return [clause for piece in _CLAUSE_BREAK.split(headline) if (clause := piece.strip())]


def last_clause(headline: str) -> str:
    clauses = split_clauses(headline)
    return clauses[-1] if clauses else ""
