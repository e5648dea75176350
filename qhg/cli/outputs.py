"""Prints reports, and checks output paths before any work is done."""

import dataclasses
import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absl.flags import FlagValues

from qhg.cli.options import add, paths
from qhg.errors import InputError
from qhg.io.readers import STANDARD_INPUT, files_of

_MAX_NOTES = 30

_log = logging.getLogger(__name__)


def add_report_flag(flags: FlagValues) -> None:
    add(flags, "output_format", ("text", "json"), "text", "Print a table or a JSON object.")


def print_report(flags: FlagValues, report: Any, notes: Sequence[str]) -> None:
    """A table shows its `notes`. JSON may never be read by a person, so they go to the log too."""
    if flags.output_format == "text":
        print(report)
        return
    print(json.dumps(dataclasses.asdict(report), ensure_ascii=False, indent=2))
    for note in notes[:_MAX_NOTES]:
        _log.warning("Warning: %s", note)


def check_output(flags: FlagValues) -> None:
    """Refuses an output that would replace an input, or that is a folder."""
    if not flags.output:
        return
    flags.output = os.path.expanduser(flags.output)
    if os.path.isdir(flags.output) or flags.output.endswith(("/", os.sep)):
        raise InputError(f"{flags.output} is a folder; --output must name a file.")
    if not os.path.isfile(flags.output):
        return
    sources = paths(flags.input) or []
    inputs: list[str | Path] = [*files_of(sources)]
    if flags.model_dir:
        inputs += [flags.model_dir, os.path.join(flags.model_dir, "model.keras")]
    if STANDARD_INPUT in sources:
        inputs.append("/dev/stdin")
    if any(os.path.exists(path) and os.path.samefile(path, flags.output) for path in inputs):
        raise InputError(f"--output would overwrite the input {flags.output}. Choose another name.")


def writable_folder(path: str) -> str:
    """Where `path` leads. Fails now, not after the work, if no folder could be made there."""
    real = Path(os.path.realpath(os.path.expanduser(path)))
    above = next((parent for parent in real.parents if parent.exists()), real)
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise InputError(f"Cannot create {path}: {above} is not a writable folder.")
    return str(real)
