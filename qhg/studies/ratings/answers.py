"""Reads filled sheets by their codes, so that the order of rows, columns and files is free."""

import dataclasses
from collections.abc import Iterator, Sequence

import more_itertools
from openpyxl.utils import get_column_letter
from scipy.stats import rankdata

from qhg.errors import InputError
from qhg.files import PathLike
from qhg.io.readers import BadRow, Column, Row, read_rows
from qhg.studies.ratings.key import MEASURES, Key

_COLUMNS = {name: Column(name, ((name,),), has_flag=False) for name in ("code", "text", *MEASURES)}


@dataclasses.dataclass
class Answers:
    """Both mappings are by code and measure. `problems` names each cell that was left out."""

    key: Key
    values: dict[tuple[str, str], float] = dataclasses.field(default_factory=dict)
    problems: list[str] = dataclasses.field(default_factory=list)
    _cells: dict[tuple[str, str], str] = dataclasses.field(default_factory=dict)
    _faults: dict[tuple[str, str], str] = dataclasses.field(default_factory=dict)

    def read(self, files: Sequence[PathLike], encoding: str) -> None:
        for row in read_rows(files, list(_COLUMNS.values()), encoding=encoding):
            try:
                self._read_row(row)
            except BadRow as error:
                self.problems.append(f"{row.where}: {error}.")
        if not self.values:
            raise InputError(" ".join(["The sheets contain no ratings.", *self.problems[:1]]))
        self.problems += self._gaps()
        self._normalize_ranks()

    def _read_row(self, row: Row) -> None:
        if not (code := row.text(_COLUMNS["code"]).upper()):
            self.problems += [
                f"{_cell(row, measure)}: this row has a {measure} but no code."
                for measure in MEASURES
                if row.text(_COLUMNS[measure])
            ]
            return
        if code not in self.key.items:
            raise InputError(f"{_cell(row, 'code')}: no such code. Is this the right key?")
        if row.text(_COLUMNS["text"]).split() != self.key.items[code].headline.split():
            raise InputError(
                f"{_cell(row, 'text')}: the headline does not belong to its code. Either it was "
                "edited, or some columns were sorted without the others."
            )
        for measure in MEASURES:
            self._read_cell(row, code, measure)

    def _read_cell(self, row: Row, code: str, measure: str) -> None:
        place, cell, highest = (code, measure), _cell(row, measure), self.key.highest(measure)
        self._cells.setdefault(place, cell)
        if not (typed := row.text(_COLUMNS[measure])):
            return
        try:
            if not 1 <= (value := row.count(_COLUMNS[measure])) <= highest:
                raise BadRow
        except BadRow:
            self._faults[place] = f"{cell}: {typed[:20]!r} is not an integer from 1 to {highest}."
            return
        if self.values.setdefault(place, value) != value:
            raise InputError(
                f"{cell} differs from {self._cells[place]}, which rates the same code. "
                "Give each rater's sheet once."
            )
        self._cells[place] = cell

    def _gaps(self) -> Iterator[str]:
        items = self.key.items
        answered = {items[code].rater for code, _ in (*self.values, *self._faults)}
        for rater, codes in more_itertools.map_reduce(items, lambda c: items[c].rater).items():
            if rater not in answered:
                yield f"There are no ratings from {rater}."
                continue
            for code in codes:
                if (code, "rank") not in self._cells:
                    yield f"The sheet of {rater} is missing the row with code {code}."
                    continue
                for place in ((code, measure) for measure in MEASURES):
                    if place not in self.values:
                        yield self._faults.get(place, f"{self._cells[place]}: blank.")

    def _normalize_ranks(self) -> None:
        """Ties share their mean rank. A ranking with a gap says nothing of the rest."""
        items = self.key.items
        for codes in more_itertools.map_reduce(items, lambda code: items[code][:2]).values():
            places = [(code, "rank") for code in codes]
            given = [self.values.pop(place) for place in places if place in self.values]
            if len(given) == len(places):
                self.values.update(zip(places, rankdata(given).tolist(), strict=True))


def _cell(row: Row, name: str) -> str:
    letter = get_column_letter(list(row.fields).index(_COLUMNS[name].find(row)) + 1)
    return f"{row.where}, cell {letter}{row.where.rpartition(' ')[2]}"
