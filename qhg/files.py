"""Writing files so that a crash never leaves half of one, and stamping what is stored."""

import contextlib
import errno
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from qhg.errors import InputError

PathLike = str | os.PathLike[str]

_PARTIAL = ".partial-"
# These stand for a file that is open already, such as the one that the shell appends to.
_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/")


@contextlib.contextmanager
def atomic_path(path: PathLike, through_hard_links: bool = False) -> Iterator[Path]:
    """Yields a scratch path whose content goes to `path` only if the block succeeds.

    A path that cannot be written fails before the block runs. A symbolic link, a pipe or a device
    is written through, and a file keeps its owner and permissions.

    Args:
        through_hard_links: changes the file under its other names too, which cannot be atomic.
    """
    given = Path(path)
    # The suffix stays last because Keras, NumPy and Matplotlib choose a format by it.
    name = f"{_PARTIAL}{os.getpid()}-{given.name[-50:]}"
    try:
        is_stream = str(given).startswith(_DESCRIPTORS) or given.exists() and not given.is_file()
        target = given if is_stream else Path(os.path.realpath(given))
        is_fixed = target.is_file() and (
            (through_hard_links and target.stat().st_nlink > 1)
            or not os.access(target.parent, os.W_OK)
        )
        if is_stream or is_fixed:
            way = _copied_into(target, name, appends=is_stream)
        else:
            way = _renamed_to(target, name)
        with way as scratch:
            yield scratch
    except OSError as error:
        # A failed write names no file, and the scratch file's name would mean nothing to the user.
        if error.errno and (error.filename is None or name in str(error.filename)):
            error.filename = os.fspath(path)
        raise


@contextlib.contextmanager
def _renamed_to(target: Path, name: str) -> Iterator[Path]:
    scratch = target.with_name(name)
    with contextlib.ExitStack() as undo:
        for folder in reversed(target.parents):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                undo.callback(_remove_if_empty, folder)
        scratch.touch()
        undo.callback(scratch.unlink, missing_ok=True)
        if os.path.lexists(target):
            _copy_permissions(target, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
        undo.pop_all()


@contextlib.contextmanager
def _copied_into(target: Path, name: str, appends: bool) -> Iterator[Path]:
    with target.open("ab") as sink, tempfile.TemporaryDirectory() as folder:
        yield (scratch := Path(folder, name))
        with scratch.open("rb") as written:
            if not appends:
                sink.truncate(0)
            shutil.copyfileobj(written, sink)


def _copy_permissions(target: Path, scratch: Path) -> None:
    status = target.stat()
    if not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        # Only root may give a file away, and Windows has no such call.
        with contextlib.suppress(OSError, AttributeError):
            os.chown(scratch, owner, group)
    shutil.copystat(target, scratch)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def remove_partial_files(directory: Path) -> None:
    """Clears what a killed writer left. Only for a folder that nothing else is writing to."""
    for leftover in directory.glob(f"{_PARTIAL}*"):
        leftover.unlink()


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: PathLike, content: Any, indent: int | None = 2) -> None:
    write_text(path, json.dumps(content, ensure_ascii=False, indent=indent) + "\n")


@contextlib.contextmanager
def stored_json(path: PathLike, supported: int, what: str) -> Iterator[Any]:
    """A versioned JSON file's content. If the block cannot use it, the file counts as damaged."""
    content = Path(path).read_bytes()
    try:
        stored = json.loads(content)
        check_format_version(stored, supported, str(path))
        yield stored
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or is not {what}.") from error


def check_format_version(stored: Mapping[str, Any], supported: int, what: str) -> None:
    if stored["format_version"] > supported:
        raise InputError(
            f"{what} has format version {stored['format_version']}, but this qhg reads up to "
            f"version {supported}. Upgrade qhg."
        )
