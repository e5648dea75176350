"""Scores several systems on the same references, with 95% intervals and paired t-tests.

The files are as for `qhg evaluate`, with one file of predictions for each system.
"""

import os
import re
from pathlib import Path

from absl.flags import FlagValues

from qhg.cli import options, outputs, scoring
from qhg.cli.options import add
from qhg.errors import InputError
from qhg.evaluation.comparison import compare
from qhg.io.readers import BadRows
from qhg.io.readers.matching import text_of


def define(flags: FlagValues) -> None:
    add(flags, "predictions", list, None, "Each system's predictions, as name=file or just file.")
    add(flags, "against", str, None, "Baseline for the significance tests. By default, the first.")
    scoring.add_scoring_flags(flags)


def run(flags: FlagValues) -> None:
    """A bad reference drops its row for every system. A bad prediction scores as an empty one."""
    options.require(flags, "references", "predictions")
    files, references = _files_by_name(flags.predictions), scoring.read_references(flags)
    systems = {
        name: scoring.read_predictions([file], references, flags, flags.format)
        for name, file in files.items()
    }
    bad_rows, column = BadRows(flags.strict), scoring.prediction_column(flags)
    real = [text_of(row, scoring.headline_column(flags), bad_rows) for row in references]
    kept = [at for at, headline in enumerate(real) if headline]
    written = {
        name: [text_of(rows[at], column, bad_rows, may_be_blank=True) for at in kept]
        for name, rows in systems.items()
    }
    found = compare([real[at] for at in kept], written, flags.against, flags.unit, flags.language)
    outputs.print_report(flags, found, notes=[])


def _files_by_name(given: list[str]) -> dict[str, str]:
    """A file that is given no name goes by its stem, or by its path if another has that stem."""
    entries = [
        e for item in given for e in ([item] if os.path.exists(item) else re.split("[,，]", item))
    ]
    stems = [Path(entry.removesuffix(".gz")).stem for entry in entries]
    files: dict[str, str] = {}
    for entry, stem in zip(entries, stems, strict=True):
        name, _, file = map(str.strip, entry.partition("="))
        if os.path.exists(entry) or "=" not in entry:
            name, file = stem if stems.count(stem) == 1 else entry, entry.strip()
        if not name or not file or name in files:
            raise InputError(f"--predictions takes name=file, with each name once, not {entry!r}.")
        files[name] = file
    return files
