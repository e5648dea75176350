"""Defines the flags that several commands share, and parses flags that hold lists."""

import os
import re
from collections.abc import Iterable
from typing import Any

from absl import flags as absl_flags
from absl.flags import FlagValues

from qhg.errors import InputError
from qhg.io.readers import FORMATS

# A comma between digits belongs to a number, such as 1,200.
_LIST_COMMA = re.compile(r"[，、]|(?<!\d),|,(?!\d{3}(?!\d))")
_DEFINERS: dict[type, Any] = {
    str: absl_flags.DEFINE_string,
    int: absl_flags.DEFINE_integer,
    float: absl_flags.DEFINE_float,
    bool: absl_flags.DEFINE_boolean,
    list: absl_flags.DEFINE_multi_string,
}


def add(flags: FlagValues, name: str, kind: Any, default: Any, help: str) -> None:
    """Defines a flag. `kind` is a type, or a tuple of the allowed values."""
    if isinstance(kind, tuple):
        absl_flags.DEFINE_enum(name, default, kind, help, flag_values=flags)
        help += f" One of {', '.join(kind)}."
    else:
        _DEFINERS[kind](name, default, help, flag_values=flags)
    # absl adds its own notes to the text, with stray punctuation.
    flags[name].help = help + " Can be repeated." * (kind is list)


def require(flags: FlagValues, *names: str) -> None:
    if missing := [f"--{name}" for name in names if not flags[name].value]:
        raise InputError(f"Missing {' and '.join(missing)}. See --help.")


def add_file_flags(flags: FlagValues, *columns: str) -> None:
    add(flags, "format", FORMATS, None, "Input format. By default, detected from the file.")
    add(flags, "encoding", str, "utf-8", "Encoding of the input files, such as gb18030.")
    for role in columns:
        add(flags, f"{role}_column", str, None, f"Name of the {role} column, if non-standard.")


def add_reading_flags(flags: FlagValues, *columns: str) -> None:
    add_file_flags(flags, *columns)
    add(flags, "strict", bool, False, "Stop at the first bad row instead of skipping it.")


def add_model_flag(flags: FlagValues, by_language: bool = False) -> None:
    meaning = "Model to load: `bundled`, a training folder or a .keras file."
    if by_language:
        meaning = (
            "Model to load: `bundled` or `zh-large` (Chinese), `en`, a training folder or a .keras "
            "file. By default, `bundled` or `en` by each article's language. On first use, "
            "`zh-large` downloads 0.4 GB and `en` 1 GB."
        )
    add(flags, "model_dir", str, None if by_language else "bundled", meaning)


def listed(given: Iterable[str]) -> list[str]:
    return [word for words in given for word in _LIST_COMMA.split(words)]


def named(flags: Any, flag: str) -> dict[str, str]:
    """Reads `name=value` entries. The flag may be repeated, or may list them with commas."""
    found: dict[str, str] = {}
    for given in flags[flag].value or ():
        for entry in re.split(r"[,，](?=[^,，=]+=)", given):
            name, _, value = map(str.strip, entry.partition("="))
            if not name or not value or name in found:
                raise InputError(f"--{flag} takes name=value, with each name once, not {entry!r}.")
            found[name] = value
    return found


def paths(given: Iterable[str] | None) -> list[str] | None:
    """A flag may be repeated, or may list files with commas."""
    parts = (
        part
        for item in given or ()
        for part in ([item] if os.path.exists(item) else item.split(","))
    )
    return [os.path.expanduser(path) for path in parts] or None
