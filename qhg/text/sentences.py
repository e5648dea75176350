"""Splits Chinese text into sentences and headlines into clauses."""

import re

from qhg.text.punctuation import BRACKETS

_CLOSERS = re.escape("".join(BRACKETS.values()))
_STOPS = "。！？!?"
# After a quotation, these show that its sentence goes on.
_GOES_ON = (
    "[，,、；;：。]|的(?!确)|[等时后](?![到间来])|之[类后际]|这[句样类一个]|一[句词文语声问]|[成作]为|成了|"
    "[是和与或及]|引[发起]|[已也就便却]|[^，。！？“”\\n]{1,8}(?:[说问喊]|[说问喊叫答写]道|表示)。"
)
# A mark ends no sentence inside a title, an aside, or a quotation that is part of a sentence.
_ENCLOSED = (
    r"《[^《》\n]{1,40}》|(?<=\w)[（(][^（()）。\n]{1,30}[）)]|"
    r"(?<=\w)(?<![说道问称示喊叫答])[“「][^“”「」。\n]{1,30}[”」](?![他她我“「])|"
    rf'(?:[“「‘『][^“”「」。\n]{{1,60}}[”」’』]|(?<![{_STOPS}])"[^"。\n]{{1,60}}")(?={_GOES_ON})|'
    rf'[{_STOPS}]{{1,3}}[{_CLOSERS}"]{{1,3}}(?=[，,、；;。]|的(?!确))'
)
_SENTENCE = re.compile(
    rf"(?:{_ENCLOSED}|[^{_STOPS}\n])*+"
    rf'(?:[{_STOPS}]+(?:[{_CLOSERS}]|"(?!\w))*+\n*|\n+|\Z)'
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
