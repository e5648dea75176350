"""CSV, TSV and XLSX as people save them: the header is the row that names the wanted columns."""

import collections
import csv
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import ParseError

import more_itertools

from qhg.data.readers.rows import Column, Row
from qhg.data.readers.streams import (
    MAX_RECORD_CHARACTERS,
    check_expansion,
    check_record_size,
    numbered,
    open_bytes,
)
from qhg.errors import InputError

ROWS_ABOVE_HEADER = 30

_DELIMITERS = ",\t;|"
# The apostrophe that keeps a spreadsheet from running a cell, as our own CSV output has it.
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")
_REREAD_LINES = 1_000_000

# Where a row is, and its cells; None where its quotes do not pair up.
Cells = tuple[str, Sequence[Any] | None]


def find_delimiter(lines: Sequence[str], columns: Sequence[Column]) -> str | None:
    """The delimiter under which one of `lines` names the most of `columns`, or None."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = (
            [cell.strip().strip("\"'") for cell in line[:10_000].split(delimiter)] for line in lines
        )
        return max(((_named(cells, columns), len(cells)) for cells in rows), default=(0, 0))

    best = max(_DELIMITERS, key=fit)
    return best if fit(best)[0] else None


def parse_delimited(lines: Iterator[str], name: str, columns: Sequence[Column]) -> Iterator[Row]:
    head, placed = more_itertools.spy(numbered(lines, name), ROWS_ABOVE_HEADER)
    usual = "\t" if ".tsv" in name.lower() else ","
    delimiter = find_delimiter([line for _, line in head], columns) or usual
    return _rows_under_header(_split(placed, delimiter), columns)


def _split(lines: Iterable[tuple[str, str]], delimiter: str) -> Iterator[Cells]:
    """After a quote that never closes, goes back to the next line, so that no row is swallowed."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    source, taken, reread = more_itertools.peekable(lines), [], 0

    def feed() -> Iterator[str]:
        characters = 0
        for where, line in source:
            taken.append((where, line))
            check_record_size(characters := characters + len(line), taken[0][0])
            yield line

    while source:
        taken.clear()
        cells: list[str] | None
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, strict=True))
        except csv.Error as error:
            source.prepend(*taken[1:])
            if (reread := reread + len(taken) - 1) > _REREAD_LINES:
                raise InputError(f"{taken[0][0]}: too many quotes are left open.") from error
            # Many programs write TSV with no quoting at all.
            cells = taken[0][1].rstrip("\n").split("\t") if delimiter == "\t" else None
        yield taken[0][0], cells and [_FORMULA_GUARD.sub("", cell) for cell in cells]


def read_workbook(path: str, columns: Sequence[Column]) -> Iterator[Row]:
    """Reads every visible sheet that has the wanted columns."""
    import openpyxl  # Takes a noticeable moment to import, and most runs never need it.

    try:
        with open_bytes(path) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions that are not read.
            content = io.BytesIO(file.read())
            members = zipfile.ZipFile(content).infolist()
            check_expansion(sum(m.file_size for m in members), len(content.getbuffer()), path)
            workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
        sheets = [
            more_itertools.spy(_sheet_cells(sheet, path), ROWS_ABOVE_HEADER)
            for sheet in workbook.worksheets
            if sheet.sheet_state == "visible"
        ]
        complete = [
            rows
            for head, rows in sheets
            if any(_named(cells, columns) == len(columns) for _, cells in head)
        ]
        for rows in complete or [rows for _, rows in sheets[:1]]:
            yield from _rows_under_header(rows, columns)
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, ParseError) as error:
        raise InputError(f"{path} is damaged, or is not an XLSX workbook.") from error


def _sheet_cells(sheet: Any, path: str) -> Iterator[Cells]:
    sheet.reset_dimensions()  # Some programs store a wrong size, which would hide rows.
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        if not all(map(_is_blank, cells)):
            yield f"{path}, sheet {sheet.title}, row {number}", cells


def _rows_under_header(table: Iterable[Cells], columns: Sequence[Column]) -> Iterator[Row]:
    head, rows = more_itertools.spy((row for row in table if row[1] != []), ROWS_ABOVE_HEADER)
    if not head:
        return
    fits = [(_named(cells, columns), _filled(cells) > 1) for _, cells in head]
    at = fits.index(max(fits))
    header = head[at][1] or []
    for column in columns:
        if not column.is_among(header):
            raise column.missing(head[at][0], header)
    names = _distinct_names(header)
    for where, cells in itertools.islice(rows, at + 1, None):
        if cells is None:
            yield Row(where, problem="a quote is not closed, or is not doubled inside its cell")
        elif _filled(cells[len(names) :]):
            yield Row(where, problem=f"{len(cells)} cells, but the header has {len(names)}")
        elif cells != header and (_filled(cells) or len(names) == 1 and cells == [""]):
            pairs = itertools.zip_longest(names, cells[: len(names)], fillvalue="")
            yield Row(where, dict(pairs))


def _distinct_names(header: Sequence[Any]) -> list[str]:
    seen: collections.Counter[str] = collections.Counter()
    names = []
    for cell in header:
        name = "" if cell is None else str(cell).strip()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _named(cells: Sequence[Any] | None, columns: Sequence[Column]) -> int:
    return sum(column.is_among(cells or ()) for column in columns)


def _filled(cells: Sequence[Any] | None) -> int:
    return sum(not _is_blank(cell) for cell in cells or ())


def _is_blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()
