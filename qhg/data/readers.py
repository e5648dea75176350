"""Reads users' files as rows of named fields."""

import contextlib
import dataclasses
import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from qhg.errors import InputError
from qhg.files import PathLike

STANDARD_INPUT = "-"
FORMATS = ("jsonl", "qhg", "lines", "text")

Source = PathLike | Iterable[PathLike | Mapping[str, Any]]


@dataclasses.dataclass(frozen=True)
class Row:
    """One record and where it was found. Plain text has no field names and is kept in `plain`."""

    where: str
    fields: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    plain: str | None = None
    malformed: bool = False

    def text(self, name: str) -> str:
        """The named field, or "" where it is absent or null."""
        if self.plain is not None:
            return self.plain
        value = self.fields.get(name)
        if isinstance(value, list) and all(isinstance(part, str) for part in value):
            return "\n".join(value)
        if isinstance(value, list | dict):
            raise InputError(f"{self.where}: the field {name!r} must be text.")
        return "" if value is None else str(value)

    def label(self, name: str) -> str | None:
        """The named field as a label such as a style, or None where it is blank."""
        return (self.text(name).strip() or None) if self.plain is None else None


def read_rows(
    source: Source, *, format: str | None = None, plain_format: str, encoding: str = "utf-8"
) -> Iterator[Row]:
    """Yields the rows of a file, of standard input ("-"), or of a list of files or dicts.

    Args:
        format: one of `FORMATS`. By default the file's name decides.
        plain_format: what a file is taken for when its name does not say JSON Lines.
    """
    items = [source] if isinstance(source, str | os.PathLike) else source
    for number, item in enumerate(items, start=1):
        if isinstance(item, Mapping):
            yield Row(f"row {number}", item)
        elif isinstance(item, str | os.PathLike):
            yield from _read_file(os.fspath(item), format, plain_format, encoding)
        else:
            raise InputError(f"Row {number} is a {type(item).__name__}; give dicts or file names.")


def require_field(rows: Iterable[Row], name: str) -> Iterator[Row]:
    """Passes rows through, and fails at the end if none of them had the field."""
    first, found = None, False
    for row in rows:
        first = first or (None if row.malformed else row)
        found = found or row.plain is not None or name in row.fields
        yield row
    if first and not found:
        present = ", ".join(map(str, first.fields)) or "none"
        raise InputError(f"{first.where}: no {name!r} field here or in any row. Found: {present}.")


def _read_file(path: str, format: str | None, plain_format: str, encoding: str) -> Iterator[Row]:
    name = "standard input" if path == STANDARD_INPUT else path
    parse = _PARSERS[format or _format_of(path) or plain_format]
    try:
        with _open_text(path, encoding) as stream:
            yield from parse(_without_byte_order_mark(stream), name)
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding} text. Name its encoding, such as --encoding=gb18030 "
            "or --encoding=utf-16."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {name}: {reason}.") from error


def _format_of(path: str) -> str | None:
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".xlsx", ".xls", ".docx", ".pdf"):
        raise InputError(f"Cannot read {path}: save {suffix} files as JSON Lines first.")
    return "jsonl" if suffix in (".jsonl", ".ndjson", ".json") else None


@contextlib.contextmanager
def _open_text(path: str, encoding: str) -> Iterator[IO[str]]:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f"Unknown encoding {encoding!r}.") from error
    if path == STANDARD_INPUT:
        yield io.StringIO(sys.stdin.buffer.read().decode(encoding), newline=None)
    else:
        opener: Any = gzip.open if path.lower().endswith(".gz") else open
        with opener(path, "rt", encoding=encoding) as stream:
            yield stream


def _without_byte_order_mark(stream: IO[str]) -> Iterator[str]:
    return (line.removeprefix("\ufeff") for line in stream)


def _parse_json_lines(lines: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        where = f"{name}, line {number}"
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too large or too deeply nested")
            raise InputError(f"{where}: not valid JSON ({reason}).") from error
        if not isinstance(fields, dict):
            raise InputError(f"{where}: expected one JSON object a line.")
        yield Row(where, fields)


def _parse_paper_pairs(lines: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        where, parts = f"{name}, line {number}", line.strip().split("\t\t")
        if len(parts) == 2:
            yield Row(where, {"article": parts[0], "headline": parts[1]})
        elif line.strip():
            yield Row(where, malformed=True)


def _parse_lines(lines: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        yield Row(f"{name}, line {number}", plain=line.rstrip("\n"))


def _parse_text(lines: Iterable[str], name: str) -> Iterator[Row]:
    yield Row(name, plain="".join(lines))


_PARSERS: dict[str, Callable[[Iterable[str], str], Iterator[Row]]] = {
    "jsonl": _parse_json_lines,
    "qhg": _parse_paper_pairs,
    "lines": _parse_lines,
    "text": _parse_text,
}
