"""Writes records as text, JSON Lines, CSV or XLSX: whole or not at all, and never as formulas."""

import contextlib
import csv
import datetime
import gzip
import json
import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from qhg.errors import InputError
from qhg.files import atomic_path

OUTPUT_FORMATS = ("text", "jsonl", "csv", "xlsx")

_FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".xlsx": "xlsx",
}
_FORMULA_SIGNS = ("=", "+", "-", "@")
_XLSX_CELL_CHARACTERS = 32_767

Record = Mapping[Any, Any]

_log = logging.getLogger(__name__)


def output_format(path: str | None, chosen: str | None) -> str:
    """The chosen format, or else the one that the file's name implies."""
    if chosen == "xlsx" and not path:
        raise InputError("XLSX cannot go to standard output. Name a file with --output.")
    suffix = Path((path or "").lower().removesuffix(".gz")).suffix
    return chosen or _FORMAT_OF_SUFFIX.get(suffix, "text")


def write_lines(lines: Iterable[str], path: str | None) -> None:
    """Writes to `path`, or to standard output."""
    with _open(path, "utf-8") as stream:
        for line in lines:
            print(line, file=stream)


def write_records(records: Iterable[Record], path: str | None, format: str) -> None:
    if format == "jsonl":
        write_lines(map(_json, records), path)
        return
    listed = list(records)
    names = list(dict.fromkeys(name for record in listed for name in record))
    table = [names, *([_cell(record.get(name)) for name in names] for record in listed)]
    if format == "csv":
        _write_csv(table, path)
    else:
        _write_workbook(table, str(path))


@contextlib.contextmanager
def _open(path: str | None, encoding: str) -> Iterator[IO[str]]:
    if not path:
        yield sys.stdout
        return
    opener: Any = gzip.open if path.lower().endswith(".gz") else open
    with (
        atomic_path(path) as scratch,
        opener(scratch, "wt", encoding=encoding, errors="backslashreplace", newline="") as stream,
    ):
        yield stream


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _cell(value: Any) -> Any:
    simple = str | int | float | datetime.date | datetime.time | None
    return value if isinstance(value, simple) else _json(value)


def _looks_like_formula(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_SIGNS)


def _write_csv(table: Sequence[Sequence[Any]], path: str | None) -> None:
    delimiter = "\t" if path and path.lower().endswith((".tsv", ".tsv.gz")) else ","
    # Without a byte-order mark, Excel reads Chinese in the wrong encoding.
    with _open(path, "utf-8-sig") as stream:
        guarded = (
            ["'" + cell if _looks_like_formula(cell) else cell for cell in row] for row in table
        )
        csv.writer(stream, delimiter=delimiter).writerows(guarded)


def storable(text: str) -> str:
    """Without the characters that XLSX cannot hold."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    text = text.encode(errors="replace").decode().translate({0xFFFE: None, 0xFFFF: None})
    return str(ILLEGAL_CHARACTERS_RE.sub(" ", text))


def set_text(cell: Any, text: str) -> None:
    """Fills a workbook's cell so that it stays text, even after an edit."""
    cell.value = storable(text)
    cell.data_type, cell.quotePrefix = "s", _looks_like_formula(text)


def _write_workbook(table: Sequence[Sequence[Any]], path: str) -> None:
    import openpyxl  # Takes a noticeable moment to import, and most runs never need it.

    workbook, cut = openpyxl.Workbook(), 0
    for row, values in enumerate(table, start=1):
        for column, value in enumerate(values, start=1):
            cell = workbook.worksheets[0].cell(row, column)
            if isinstance(value, str):
                cut += len(value) > _XLSX_CELL_CHARACTERS
                set_text(cell, value)
            else:
                cell.value = value
    if cut:
        _log.warning("%d cells were cut to XLSX's limit of 32,767 characters. CSV has none.", cut)
    with atomic_path(path) as scratch:
        workbook.save(scratch)
