"""Writes records as text, JSON, CSV or XLSX: whole or not at all, and never as formulas.

The file is opened before the first record is asked for, so a bad path wastes no work.
"""

import contextlib
import csv
import datetime
import gzip
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from qhg.errors import InputError
from qhg.files import atomic_path
from qhg.io.cells import escape_formula

OUTPUT_FORMATS = ("text", "jsonl", "json", "csv", "xlsx")
TABLE_FORMATS = ("csv", "xlsx")

_FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".json": "json",
    ".xlsx": "xlsx",
}

Record = Mapping[Any, Any]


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


def write_records(
    records: Iterable[Record], path: str | None, format: str, last: Sequence[str] = ()
) -> None:
    """A table has a column for each field that occurs, with those in `last` at its end."""
    if format == "jsonl":
        write_lines(map(_json, records), path)
    elif format == "json":
        write_lines(_json_array(records), path)
    elif format == "csv":
        delimiter = "\t" if path and path.lower().endswith((".tsv", ".tsv.gz")) else ","
        # Without a byte-order mark, Excel reads Chinese in the wrong encoding.
        with _open(path, "utf-8-sig") as stream:
            csv.writer(stream, delimiter=delimiter).writerows(
                [escape_formula(cell) if isinstance(cell, str) else cell for cell in row]
                for row in _table(records, last)
            )
    else:
        # openpyxl takes a noticeable moment to import, and most runs never need it.
        from qhg.io.workbooks import table_as_workbook

        with _open(path, None) as stream:
            stream.write(table_as_workbook(_table(records, last)))


@contextlib.contextmanager
def _open(path: str | None, encoding: str | None) -> Iterator[IO[Any]]:
    """For bytes, if there is no `encoding`."""
    if not path:
        yield sys.stdout
        return
    opener: Any = gzip.open if path.lower().endswith(".gz") else open
    text = {"mode": "wt", "encoding": encoding, "errors": "backslashreplace", "newline": ""}
    with (
        atomic_path(path, through_hard_links=True) as scratch,
        opener(scratch, **(text if encoding else {"mode": "wb"})) as stream,
    ):
        yield stream


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _json_array(records: Iterable[Record]) -> Iterator[str]:
    """One record a line. Nothing is written until the first has come."""
    line = "["
    for number, record in enumerate(records):
        yield line + "," * bool(number)
        line = _json(record)
    yield from (line, "]")


def _table(records: Iterable[Record], last: Sequence[str]) -> list[list[Any]]:
    listed = list(records)
    found = dict.fromkeys(name for record in listed for name in record)
    names = [name for name in found if name not in last] + [name for name in last if name in found]
    return [names, *([_cell(record.get(name)) for name in names] for record in listed)]


def _cell(value: Any) -> Any:
    simple = str | int | float | datetime.date | datetime.time | None
    return value if isinstance(value, simple) else _json(value)
