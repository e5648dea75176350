"""Aligns a headline with its article, and runs each rule on the result."""

from collections.abc import Sequence

from qhg.text.facts import chinese, english
from qhg.text.facts.alignment import Aligner
from qhg.text.facts.cuts import find_cuts
from qhg.text.facts.dates import DateCheck
from qhg.text.facts.fault import Fault
from qhg.text.facts.headline import Headline
from qhg.text.facts.modality import ModalityCheck
from qhg.text.facts.names import NameCheck
from qhg.text.facts.parties import PartyCheck
from qhg.text.facts.passage import Passage
from qhg.text.facts.quantities import QuantityCheck
from qhg.text.languages import Language

_GRAMMARS = {"zh": chinese.GRAMMAR, "en": english.GRAMMAR}


def may_misstate_a_number(headline: str, language: Language) -> bool:
    """False if no article could give it a fault of quantity or date, so that none need be read."""
    numerals = _GRAMMARS[language.code].numerals
    patterns = numerals.quantity, numerals.date, numerals.asks_change
    return any(pattern.search(headline.lower()) for pattern in patterns)


class FactChecker:
    """Reads an article once, to check any number of headlines against it.

    Args:
        article_text: cleaned text. Chinese is in Simplified characters; letter case is ignored.
        language: the article's and the headlines'.
        given: phrases that the user dictated. Their numbers and names may be written, but they
            support no claim.
        words: the article's, if it is segmented already.
    """

    def __init__(
        self,
        article_text: str,
        language: Language,
        given: Sequence[str] = (),
        words: Sequence[str] = (),
    ) -> None:
        self._language = language
        self._grammar = grammar = _GRAMMARS[language.code]
        self._article = article = Passage(article_text, language, grammar, words)
        dictated = "\n".join(given).lower()
        self._modality = ModalityCheck(article, grammar)
        self._aligner = Aligner(article, grammar.weight, self._modality.needs)
        self._quantities = QuantityCheck(article, dictated, grammar.numerals)
        self._dates = DateCheck(f"{article.text}\n{dictated}", grammar.numerals)
        self._names = NameCheck(article, dictated, grammar.parties)
        self._parties = PartyCheck(article, grammar)

    def faults(self, headline: str) -> list[Fault]:
        """The ways in which the headline changes a fact; empty if the check finds none."""
        read = Headline(headline, self._language, self._grammar)
        sources = self._aligner.align(read.keys, read.keeps)
        found = [
            *self._modality.faults(read, sources),
            *self._dates.faults(read.text),
            *self._quantities.faults(read, sources),
            *self._names.faults(read),
            *find_cuts(self._article, self._grammar.parties, read, sources),
            *self._parties.faults(read, sources),
        ]
        return list(dict.fromkeys(found))
