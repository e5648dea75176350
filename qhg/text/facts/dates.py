"""Holds a headline's dates to the article's. A date may be shortened at its ends only."""

from collections.abc import Iterator
from decimal import Decimal

from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import Numerals

Date = dict[str, Decimal | None]


def _find_dates(text: str, numerals: Numerals) -> Iterator[tuple[str, Date]]:
    for match in numerals.date.finditer(text):
        parts = {name.rstrip("2345"): part for name, part in match.groupdict().items() if part}
        yield match[0], {name: numerals.value(part) for name, part in parts.items()}


class DateCheck:
    def __init__(self, text: str, numerals: Numerals) -> None:
        self._numerals = numerals
        self._dates: set[frozenset[tuple[str, Decimal | None]]] = set()
        latest: Date = {}
        for _, date in _find_dates(text, numerals):
            # "3 May to the 5th": a date takes the larger parts that it lacks from the one before.
            larger = ["year", "month"][: 0 if "year" in date else 1 if "month" in date else 2]
            latest = {name: latest[name] for name in larger if name in latest} | date
            parts = [(name, latest[name]) for name in ("year", "month", "day") if name in latest]
            self._dates |= {frozenset(each) for each in (parts, parts[:2], parts[-2:])}

    def faults(self, headline: str) -> Iterator[Fault]:
        """A date of one part is a plain quantity."""
        for text, date in _find_dates(headline, self._numerals):
            if len(date) > 1 and frozenset(date.items()) not in self._dates:
                yield Fault(FaultKind.DATE, f"The article has no date “{text}”.")
