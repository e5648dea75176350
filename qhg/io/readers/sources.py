"""Decides which parser a source needs."""

import dataclasses
import functools
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import more_itertools

from qhg.errors import InputError
from qhg.files import PathLike
from qhg.io.readers import corpora, records, tables
from qhg.io.readers.column_check import check_column_content
from qhg.io.readers.rows import ARTICLE, HEADLINE, Column, Row
from qhg.io.readers.streams import (
    MAX_RECORD_CHARACTERS,
    STANDARD_INPUT,
    display_name,
    lines_of,
    open_bytes,
    open_text,
)

Source = PathLike | Iterable[PathLike | Mapping[str, Any] | tuple[str, str]]

_PARSERS: dict[str, Callable[[Iterator[str], str], Iterator[Row]]] = {
    "jsonl": records.parse_json_lines,
    "json": records.parse_json,
    "text": corpora.parse_text,
    "lines": corpora.parse_lines,
    "qhg": corpora.parse_qhg_corpus,
    "thucnews": corpora.parse_thucnews,
    "lcsts": corpora.parse_lcsts,
    "sogou": corpora.parse_sogou,
}
FORMATS = (*_PARSERS, "csv", "tsv", "xlsx", "nitf", "parallel")

_FORMAT_OF_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".xml", ".tgz", ".tar"), "nitf"),
}
_SUFFIXES_IN_FOLDERS = {*_FORMAT_OF_SUFFIX, ".txt", ".md", ".htm", ".html", ".dat"}
_UNREADABLE_SUFFIXES = {".xls", ".ods", ".doc", ".docx", ".pdf", ".zip", ".parquet"}
# What may stand before a corpus's first <doc>: a declaration, a comment, a root such as <docs>.
_WRAPPING = r"(?:<[^<>]*>\s*)*?"
_OPENINGS = {
    "json": re.compile(r"\[\s*\{|\{\s*\n"),
    "jsonl": re.compile(r'\{\s*"'),
    "lcsts": re.compile(_WRAPPING + r"<doc id=(?!.*<contenttitle>)", re.DOTALL),
    "sogou": re.compile(_WRAPPING + r"<doc[\s>]"),
}
_OPENING_CHARACTERS = 2000
_ROWS_TO_JUDGE_COLUMNS = 20

_log = logging.getLogger(__name__)


def read_rows(
    source: Source,
    columns: Sequence[Column] = (ARTICLE, HEADLINE),
    *,
    format: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[Row]:
    """Yields the rows of a file, a folder, standard input ("-"), a pandas DataFrame or a list.

    A list holds any of those paths, dicts, or (article, headline) tuples.

    Args:
        columns: what the caller will read. They find a table's header, and tell what plain text is:
            pairs if both an article and a headline are wanted, one article if that alone is, and
            otherwise one value a line.
        format: one of `FORMATS`. By default a file's name and opening decide.
    """
    if format not in (*FORMATS, None):
        raise InputError(f"Unknown format {format!r}. Choose from: {', '.join(FORMATS)}.")
    reader = _Reader(columns, format, encoding)
    if hasattr(source, "columns") and hasattr(source, "to_dict"):
        frame: Any = source
        source = frame.astype(object).where(frame.notna(), None).to_dict("records")
    items = [source] if isinstance(source, str | os.PathLike | Mapping) else source
    if format == "parallel":
        if len(paths := [str(item) for item in items]) != 2:
            raise InputError(
                "The parallel format takes two files: the articles, then the headlines."
            )
        return corpora.read_parallel(paths[0], paths[1], encoding)
    return reader.checked(row for item in enumerate(items, start=1) for row in reader.read(*item))


def files_of(source: Source | None) -> list[Path]:
    """The files that reading `source` would open. An iterator is left unread."""
    items = source if isinstance(source, list | tuple) else [source]
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    return [file for path in paths for file in (_walk(path)[0] if path.is_dir() else [path])]


@dataclasses.dataclass(frozen=True)
class _Reader:
    columns: Sequence[Column]
    format: str | None
    encoding: str

    def read(self, number: int, item: Any) -> Iterator[Row]:
        if isinstance(item, Mapping):
            yield Row(f"row {number}", item)
        elif isinstance(item, tuple | list) and len(item) == 2:
            yield Row(f"row {number}", {"article": item[0], "headline": item[1]})
        elif not isinstance(item, str | os.PathLike):
            yield Row(
                f"row {number}", problem=f"a {type(item).__name__}, not a dict or a file name"
            )
        elif os.fspath(item) != STANDARD_INPUT and os.path.isdir(item):
            yield from self._folder(Path(item))
        else:
            yield from self.checked(self._file(os.fspath(item), in_folder=False))

    def checked(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Refuses records that lack a wanted column, unless it is only a few of the first."""
        first, rows = more_itertools.spy(rows, _ROWS_TO_JUDGE_COLUMNS)
        for column in self.columns:
            check_column_content(column, first)
        held: list[Row] = []
        lacking = list(self.columns)
        for row in rows:
            held.append(row)
            lacking = [c for c in lacking if row.plain is None and not c.is_among(row.fields)]
            if not lacking or len(held) > 1000:
                self._refuse(held, lacking)
                yield from held
                held.clear()
        self._refuse(held, lacking)
        yield from held

    def _refuse(self, held: Sequence[Row], lacking: Sequence[Column]) -> None:
        if lacking and (parsed := [row for row in held if not row.problem]):
            raise lacking[0].missing(parsed[0].where, parsed[0].fields)

    def _folder(self, folder: Path) -> Iterator[Row]:
        files, others = _walk(folder)
        if others:
            _log.info(
                "Left out %d files of other types in %s, such as %s.",
                len(others),
                folder,
                others[0].name,
            )
        for file in files:
            for row in self._file(str(file), in_folder=True):
                named = {"file": file.relative_to(folder).as_posix()}
                yield row if row.plain is None else dataclasses.replace(row, fields=named)

    def _file(self, path: str, in_folder: bool) -> Iterator[Row]:
        if _suffix(path) in _UNREADABLE_SUFFIXES and not self.format:
            raise InputError(f"Cannot read {path}. Save it as XLSX, CSV, JSON Lines or plain text.")
        format = self.format or _FORMAT_OF_SUFFIX.get(_suffix(path))
        if format == "nitf" and not self.format and _holds_docs(path):
            format = None
        if format == "xlsx":
            yield from tables.read_workbook(path, self.columns)
        elif format == "nitf":
            yield from corpora.read_nitf(path)
        else:
            with open_text(path, self.encoding) as stream:
                head, lines = _peek(lines_of(stream))
                if format in (None, "jsonl"):
                    format = _by_opening(head, format) or self._plain_format(head, in_folder)
                as_table = functools.partial(tables.parse_delimited, columns=self.columns)
                yield from _PARSERS.get(str(format), as_table)(lines, display_name(path))

    def _plain_format(self, head: Sequence[str], in_folder: bool) -> str:
        roles = {column.role for column in self.columns}
        if len(roles) > 1 and "article" not in roles:
            return "csv"
        if not {"article", "headline"} <= roles:
            return "text" if "article" in roles else "lines"
        if any("\t\t" in line.strip() for line in head):
            return "qhg"
        if in_folder:
            return "thucnews"
        return "csv" if tables.find_delimiter(head, self.columns) else "qhg"


def _peek(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    head: list[str] = []
    for line in lines:
        head.append(line)
        if len(head) == tables.ROWS_ABOVE_HEADER or len(line) > MAX_RECORD_CHARACTERS:
            break
    return head, (line for part in (head, lines) for line in part)


def _by_opening(head: Sequence[str], named: str | None) -> str | None:
    """Corpora keep JSON Lines in `.txt` and `.json` files alike, so the name cannot decide."""
    opening = "".join(line[:_OPENING_CHARACTERS] for line in head).lstrip()
    if named and opening.startswith("["):
        return "json"
    return next((name for name, start in _OPENINGS.items() if start.match(opening)), named)


def _holds_docs(path: str) -> bool:
    """Sogou and LCSTS files are often named .xml too."""
    with open_bytes(path) as file:
        opening = file.read(_OPENING_CHARACTERS).decode("ascii", "ignore")
    return bool(_OPENINGS["sogou"].match(opening.lstrip()))


def _suffix(path: PathLike) -> str:
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def _walk(folder: Path) -> tuple[list[Path], list[Path]]:
    """The readable files and the others, in natural order (2.txt before 10.txt)."""

    def order(path: Path) -> list[Any]:
        pieces = re.split(r"(\d+)", path.as_posix())
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    def is_hidden(path: Path) -> bool:
        return any(
            part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts
        )

    files = sorted((p for p in folder.rglob("*") if p.is_file() and not is_hidden(p)), key=order)
    return (
        [file for file in files if _suffix(file) in _SUFFIXES_IN_FOLDERS],
        [file for file in files if _suffix(file) not in _SUFFIXES_IN_FOLDERS],
    )
