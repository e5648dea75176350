"""Opens files within the stated limits, so that no input can fill the memory."""

import contextlib
import gzip
import io
import sys
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from qhg.errors import InputError

STANDARD_INPUT = "-"
MAX_RECORD_CHARACTERS = 10_000_000
# News text compresses three to five times.
MAX_EXPANSION = 200
EXPANSION_ALLOWED_BYTES = 32 * 2**20


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def check_record_size(characters: int, where: str) -> None:
    if characters > MAX_RECORD_CHARACTERS:
        raise InputError(
            f"{where}: over the limit of {MAX_RECORD_CHARACTERS:,} characters per record."
        )


def check_expansion(expanded: int, compressed: int, name: str) -> None:
    if expanded >= EXPANSION_ALLOWED_BYTES and expanded > MAX_EXPANSION * compressed:
        raise InputError(f"{name} expands to over the limit of {MAX_EXPANSION} times its size.")


class _Gunzipped(io.RawIOBase):
    """Decompresses well ahead of its reader, so a bomb is refused before any of it is parsed."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self._expanding = gzip.GzipFile(fileobj=file)
        self._ahead = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._ahead.readinto(buffer):
            return count
        start = self._file.tell()
        chunk = self._expanding.read(EXPANSION_ALLOWED_BYTES)
        check_expansion(len(chunk), self._file.tell() - start, self._name)
        self._ahead = io.BytesIO(chunk)
        return self._ahead.readinto(buffer)


@contextlib.contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    try:
        if path == STANDARD_INPUT:
            yield sys.stdin.buffer
            return
        with open(path, "rb") as file:
            compressed = path.lower().endswith((".gz", ".tgz"))
            yield io.BufferedReader(_Gunzipped(file, path)) if compressed else file
    except (OSError, EOFError, zlib.error, tarfile.TarError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {display_name(path)}: {reason}.") from error


@contextlib.contextmanager
def open_text(path: str, encoding: str, newline: str | None = None) -> Iterator[IO[str]]:
    with open_bytes(path) as file:
        try:
            stream = io.TextIOWrapper(file, encoding, newline=newline)
        except LookupError as error:
            raise InputError(f"Unknown encoding {encoding!r}.") from error
        try:
            yield stream
        except UnicodeError as error:
            raise InputError(
                f"{display_name(path)} is not {encoding} text. Pass its encoding, such as "
                "--encoding=gb18030 or --encoding=utf-16."
            ) from error
        finally:
            stream.detach()  # Standard input is not ours to close.


def lines_of(stream: IO[str]) -> Iterator[str]:
    """Lines without a byte-order mark. One past the limit comes in pieces; see `numbered`."""
    while line := stream.readline(MAX_RECORD_CHARACTERS + 2):
        yield line.removeprefix("\ufeff")


def numbered(lines: Iterator[str], name: str) -> Iterator[tuple[str, str]]:
    """Each line with where it is. A line past the limit is refused."""
    for number, line in enumerate(lines, start=1):
        where = f"{name}, line {number}"
        check_record_size(len(line), where)
        yield where, line
