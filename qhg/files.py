"""Writing files so that a crash never leaves half of one, and stamping what is stored."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from qhg.errors import InputError

PathLike = str | os.PathLike[str]

_PARTIAL = ".partial-"


@contextlib.contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` only if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays last because Keras, NumPy and Matplotlib choose a format by it.
    scratch = target.with_name(f"{_PARTIAL}{os.getpid()}-{target.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def remove_partial_files(directory: Path) -> None:
    """Clears what a killed writer left. Only for a folder that nothing else is writing to."""
    for leftover in directory.glob(f"{_PARTIAL}*"):
        leftover.unlink()


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: PathLike, content: Any, indent: int | None = 2) -> None:
    write_text(path, json.dumps(content, ensure_ascii=False, indent=indent) + "\n")


def check_format_version(stored: Mapping[str, Any], supported: int, what: str) -> None:
    if stored["format_version"] > supported:
        raise InputError(
            f"{what} has format version {stored['format_version']}, but this qhg reads up to "
            f"version {supported}. Upgrade qhg."
        )
