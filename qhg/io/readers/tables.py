"""CSV, TSV and XLSX as people save them: the header is the row that names the wanted columns."""

import collections
import csv
import io
import itertools
import logging
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import ParseError

import more_itertools

from qhg.errors import InputError
from qhg.io.cells import unescape_formula
from qhg.io.readers.rows import Column, Row
from qhg.io.readers.streams import (
    MAX_RECORD_CHARACTERS,
    check_expansion,
    check_record_size,
    numbered,
    open_bytes,
)

ROWS_ABOVE_HEADER = 30

_DELIMITERS = ",\t;|"
_TAB_BETWEEN_CELLS = re.compile(r"[^\n\t]\t")
_INCHES = re.compile(r'\d"$')
# XLSX stores a carriage return as _x000D_, and openpyxl leaves it so.
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_REREAD_LINES = 1_000_000

# Where a row is, and its cells; None where its quotes do not pair up.
Cells = tuple[str, Sequence[Any] | None]

_log = logging.getLogger(__name__)


def find_delimiter(lines: Sequence[str], columns: Sequence[Column], usual: str = ",") -> str | None:
    """The delimiter under which one of `lines` names the most of `columns`, or None."""
    best = max(usual + _DELIMITERS, key=lambda delimiter: _fit(lines, columns, delimiter))
    return best if _fit(lines, columns, best)[0] else None


def _fit(lines: Sequence[str], columns: Sequence[Column], delimiter: str) -> tuple[int, int]:
    """How many of `columns` the likeliest header names, and how many cells it has."""
    rows = (
        [cell.strip().strip("\"'") for cell in line[:10_000].split(delimiter)] for line in lines
    )
    return max(((_named(cells, columns), len(cells)) for cells in rows), default=(0, 0))


def parse_delimited(lines: Iterator[str], name: str, columns: Sequence[Column]) -> Iterator[Row]:
    placed_head, placed = more_itertools.spy(numbered(lines, name), ROWS_ABOVE_HEADER)
    head = [line for _, line in placed_head]
    usual = "\t" if re.search(r"\.(tsv|tab)(\.gz)?$", name.lower()) else ","
    delimiter = find_delimiter(head, columns, usual) or usual
    _, width = _fit(head, columns, delimiter)
    return _rows_under_header(_split(placed, delimiter, width), columns)


def _split(lines: Iterable[tuple[str, str]], delimiter: str, width: int) -> Iterator[Cells]:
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
            if delimiter == "\t":
                _check_quotes_are_quoting(cells, taken, width)
        except csv.Error as error:
            source.prepend(*taken[1:])
            if (reread := reread + len(taken) - 1) > _REREAD_LINES:
                raise InputError(f"{taken[0][0]}: too many unclosed quotes.") from error
            # Many programs write TSV with no quoting at all.
            cells = taken[0][1].rstrip("\n").split("\t") if delimiter == "\t" else None
        yield taken[0][0], cells and list(map(unescape_formula, cells))


def _check_quotes_are_quoting(
    cells: Sequence[str], lines: Sequence[tuple[str, str]], width: int
) -> None:
    """In unquoted TSV, a quote that opens one cell can pair up with one that ends another."""
    (where, first), (end, last) = lines[0], lines[-1]
    if width == 1 and len(lines) > 1 and _INCHES.search(last):
        raise InputError(
            f"{where}: the quote that opens this row may end on {end.rpartition(', ')[2]}, or "
            "these may be separate rows. Save the file as CSV or XLSX."
        )
    signs = (
        any(map(_TAB_BETWEEN_CELLS.search, cells)),
        first.count("\t") == last.count("\t") == width - 1,  # Both lines are whole rows.
        len(cells) != width,
    )
    if width > 1 and sum(signs) >= 2:
        raise csv.Error("The quotes are part of the text.")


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
            (sheet, *more_itertools.spy(_sheet_cells(sheet, path), ROWS_ABOVE_HEADER))
            for sheet in workbook.worksheets
        ]
        fits = [
            max((_named(cells, columns) for _, cells in head), default=0) for _, head, _ in sheets
        ]
        visible = [at for at, (sheet, _, _) in enumerate(sheets) if sheet.sheet_state == "visible"]
        complete = [at for at in visible if fits[at] == len(columns)]
        for at, (sheet, head, _) in enumerate(sheets):
            # A rating workbook's columns are ours, and so is its sheet of instructions.
            if complete and at not in complete and head and any(c.has_flag for c in columns):
                _note_left_out(sheet, head, columns, path)
        # Where no sheet will do, the likeliest one says what it lacks.
        for at in complete or sorted(visible, key=lambda at: (-fits[at], not sheets[at][1]))[:1]:
            yield from _rows_under_header(sheets[at][2], columns)
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, ParseError) as error:
        raise InputError(f"{path} is damaged, or is not an XLSX workbook.") from error


def _note_left_out(sheet: Any, head: Sequence[Cells], columns: Sequence[Column], path: str) -> None:
    _, header = max(head, key=lambda row: (_named(row[1], columns), _filled(row[1]) > 1))
    names = [cell for cell in header or () if not _is_blank(cell)]
    where = f"{path}, sheet {sheet.title}"
    if sheet.sheet_state != "visible":
        if _named(names, columns) == len(columns):
            _log.warning("Left out %s: it is hidden.", where)
    elif lacking := [column for column in columns if not column.is_among(names)]:
        _log.warning("Left out %s: %s.", where, lacking[0].describe_missing(names))


def _sheet_cells(sheet: Any, path: str) -> Iterator[Cells]:
    sheet.reset_dimensions()  # Some programs store a wrong size, which would hide rows.
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        if not all(map(_is_blank, cells)):
            yield f"{path}, sheet {sheet.title}, row {number}", list(map(_unescaped, cells))


def _unescaped(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    text = _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), cell)
    return text.replace("\r\n", "\n")


def _rows_under_header(table: Iterable[Cells], columns: Sequence[Column]) -> Iterator[Row]:
    # A table that was copied out of Markdown ends in a fence.
    lines = (row for row in table if row[1] not in ([], ["```"]))
    head, rows = more_itertools.spy(lines, ROWS_ABOVE_HEADER)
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
