"""Holds a headline's quantities to the article's, each with its sign, range, unit and change."""

import functools
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import CALENDAR, TENTHS, Numerals
from qhg.text.facts.passage import Passage
from qhg.text.word_classes import NOUNS

# Characters on each side in which a bound or a word of change is looked for.
_BEFORE, _AFTER = 32, 12
_MOST_ROUNDING = Decimal("0.2")
_BREAK = re.compile(r"[，。；：！？;!?\n]|[,.:](?!\d)")


class Quantity(NamedTuple):
    """`values` is one number or a range's two ends, and `step` the worth of the last figure.

    `context` is the clause, with "#" in the quantity's place.
    """

    text: str
    span: tuple[int, int]
    values: tuple[Decimal, ...]
    step: Decimal
    negative: bool
    unit: str
    context: str


def find_quantities(text: str, numerals: Numerals) -> Iterator[Quantity]:
    for match in numerals.quantity.finditer(text):
        low, high, low_scale, high_scale = (
            numerals.value(match[name] or "1")
            for name in ("low", "high", "low_scale", "high_scale")
        )
        if low is None or high is None or low_scale is None or high_scale is None:
            continue
        if match["high"] and not match["low_scale"] and low < high:
            low_scale = high_scale  # "3 to 5 million"
        values = [low * low_scale, high * high_scale][: 2 if match["high"] else 1]
        start, end = match.span()
        before = _BREAK.split(text[max(0, start - _BEFORE) : start])[-1]
        after = _BREAK.split(text[end : end + _AFTER])[0]
        unit = numerals.units.get(match.groupdict().get("currency") or match["unit"], "")
        if unit == TENTHS:
            values, unit = [10 * value for value in values], "%"
        # Only a number of two or more figures can pass for a rounded one.
        step = low_scale * 10 ** -Decimal(len(match["low"].partition(".")[2])) if low >= 10 else 0
        yield Quantity(
            match[0],
            (start, end),
            tuple(values),
            Decimal(step),
            bool(match["sign"]),
            unit,
            f"{before}#{after}",
        )


class QuantityCheck:
    def __init__(self, article: Passage, given: str, numerals: Numerals) -> None:
        self._article, self._numerals = article, numerals
        self._given = {each.values for each in find_quantities(given, numerals)}

    @functools.cached_property
    def _stated(self) -> list[Quantity]:
        return list(find_quantities(self._article.text, self._numerals))

    @functools.cached_property
    def _at(self) -> dict[int, Quantity]:
        return {self._article.units(*each.span).start: each for each in self._stated}

    @functools.cached_property
    def _values(self) -> set[Decimal]:
        return {value for each in self._stated for value in each.values}

    def faults(self, headline: Passage, sources: Mapping[int, int]) -> Iterator[Fault]:
        yield from self._reversed(headline.text)
        text = self._numerals.idioms.sub(lambda idiom: " " * len(idiom[0]), headline.text)
        for said in find_quantities(text, self._numerals):
            if said.values in self._given:
                continue
            matches = [each for each in self._stated if self._has_value(said, each)]
            changes = [self._change(said, each) for each in matches]
            if not matches:
                yield Fault(FaultKind.QUANTITY, f"The article has no “{said.text}”.")
            elif all(changes):
                yield Fault(FaultKind.QUANTITY, f"“{said.text}” {changes[0]}.")
            elif other := self._displaced(said, matches, headline, sources):
                yield Fault(
                    FaultKind.QUANTITY,
                    f"“{said.text}” stands where the article has “{other.text}”.",
                )

    def _reversed(self, headline: str) -> Iterator[Fault]:
        """Asks about a rise where the article, or the headline's own event, has only a fall."""
        rise, fall = self._numerals.rise.search, self._numerals.fall.search
        for asked in self._numerals.asks_change.finditer(headline):
            same, opposite = (rise, fall) if rise(asked[1]) else (fall, rise)
            stated = [self._article.text]
            event, _, question = headline[: asked.start()].rpartition("，")
            if not question:  # It names nothing else that may have changed.
                stated.append(event)
            if any(opposite(text) and not same(text) for text in stated):
                yield Fault(FaultKind.QUANTITY, f"“{asked[1]}” is a change the other way.")

    def _displaced(
        self, said: Quantity, matches: list[Quantity], headline: Passage, sources: Mapping[int, int]
    ) -> Quantity | None:
        """The like quantity that the article gives to the words before this one."""
        article, first = self._article, headline.units(*said.span).start
        before = headline.words_in(range(headline.clause(first).start, first))[-2:]
        nouns = [
            word for word in before if word.word_class in NOUNS and word.units.start in sources
        ]
        if not nouns or not said.unit or said.unit in CALENDAR:
            return None
        if any(nouns[-1].text in each.context for each in matches):
            return None
        place = sources[nouns[-1].units.start]
        following = article.words_in(range(place, article.clause(place).stop)[:_BEFORE])[1:3]
        for word in following:
            other = self._at.get(word.units.start)
            if other and other.unit == said.unit and other not in matches and other.values != (1,):
                return other
        return None

    def _has_value(self, said: Quantity, stated: Quantity) -> bool:
        """Whether the number is the article's, or a fair rounding of it."""
        if len(said.values) > 1 and said.values[0] in stated.values:
            return (
                len(stated.values) == 1
                and said.values[1] in self._values
                or said.values == stated.values
            )
        if said.values[0] in stated.values:
            return True
        value, exact, numerals = said.values[0], stated.values[0], self._numerals
        error = abs(value - exact)
        if len(said.values) > 1 or error > _MOST_ROUNDING * value:
            return False
        bound = numerals.over if value < exact else numerals.under
        marked = bound.search(said.context) or numerals.about.search(said.context)
        return _same_unit(said, stated) and (
            bool(marked) or error < said.step / 2 and said.unit not in CALENDAR
        )

    def _change(self, said: Quantity, stated: Quantity) -> str:
        """How the headline changes a quantity whose number it has right; "" if it does not."""
        numerals, ours, theirs = self._numerals, said.context, stated.context
        unsigned = theirs if said.negative else ours
        if not _same_unit(said, stated) or (
            said.negative != stated.negative and not numerals.fall.search(unsigned)
        ):
            return f"is “{stated.text}” in the article"
        return self._changed_bound(said, stated) or self._changed_course(said, stated)

    def _changed_bound(self, said: Quantity, stated: Quantity) -> str:
        numerals, ours, theirs = self._numerals, said.context, stated.context
        over, under, ceiling = numerals.over.search, numerals.under.search, numerals.ceiling.search
        # A day or a year may be taken from a period, and either level from a change.
        period = (
            stated.unit in ("month", "date")
            or 1900 < stated.values[0] < 2100
            and stated.unit in ("", "year")
        )
        if len(said.values) < len(stated.values) and not (period or numerals.moves.search(theirs)):
            bound = over(ours) if said.values[0] == min(stated.values) else ceiling(ours)
            return "" if bound else f"is one end of “{stated.text}”"
        if ceiling(theirs) and not (ceiling(ours) or under(ours)):
            return "is only an upper limit in the article"
        flipped = over(ours) and under(theirs) or under(ours) and over(theirs)
        same = over(ours) and over(theirs) or under(ours) and under(theirs)
        if said.values == stated.values and flipped and not same:
            return "has the opposite bound in the article"
        return ""

    def _changed_course(self, said: Quantity, stated: Quantity) -> str:
        numerals, ours, theirs = self._numerals, said.context, stated.context
        rise, fall = numerals.rise.search, numerals.fall.search
        if by := numerals.by.search(theirs):
            if numerals.to.search(ours) or not (rise(ours) or fall(ours) or said.negative):
                return "is a change in the article, not a level"
        elif numerals.by.search(ours) and (
            numerals.to.search(theirs) or not (stated.negative or rise(theirs) or fall(theirs))
        ):
            return "is a level in the article, not a change"
        moved = by or numerals.to.search(theirs)
        moves = numerals.by.search(ours) or numerals.to.search(ours)
        if moved and moves:
            ways = [(bool(rise(each[0])), bool(fall(each[0]))) for each in (moved, moves)]
            if sorted(ways) == [(False, True), (True, False)]:
                return "changes the other way in the article"
        return ""


def _same_unit(said: Quantity, stated: Quantity) -> bool:
    """A unit may be left off on either side, but a share is never a plain number."""
    if said.unit and stated.unit or "%" in (said.unit, stated.unit):
        return said.unit == stated.unit
    return True
