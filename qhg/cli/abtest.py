"""Reads an A/B test's log: article_id, variant, impressions, clicks and, optionally, channel.

It gives each variant's click-through rates and its lift, tested with the article as the unit.
"""

import contextlib
import os

from absl.flags import FlagValues

from qhg.cli import common
from qhg.errors import InputError
from qhg.files import atomic_path
from qhg.studies.clicks.analysis import analyse
from qhg.studies.clicks.log import COLUMNS

_ROLES = [column.role for column in COLUMNS]


def define(flags: FlagValues) -> None:
    common.add(flags, "input", list, None, "The log: files, a folder, or - for standard input.")
    common.add(flags, "control", str, "original", "The variant that the others are compared with.")
    common.add(flags, "split", list, None, "The traffic meant, if unequal: original=9,question=1.")
    common.add(flags, "chart", str, None, "Draws the rates and lifts into this .png file.")
    common.add_report_flag(flags)
    common.add_file_flags(flags, *_ROLES)


def run(flags: FlagValues) -> None:
    common.require(flags, "input")
    if flags.chart and not flags.chart.lower().endswith(".png"):
        raise InputError(f"Cannot write {flags.chart}: the name must end in .png.")
    weights = common.named(flags, "split")
    try:
        split = {name: float(weight.rstrip("%")) for name, weight in weights.items()}
    except ValueError as error:
        raise InputError("--split takes numbers, as in original=9,question=1.") from error
    chart = flags.chart and atomic_path(os.path.expanduser(flags.chart), through_hard_links=True)
    with chart or contextlib.nullcontext() as scratch:
        report = analyse(
            common.paths(flags.input) or [],
            flags.control,
            split=split,
            columns={role: flags[f"{role}_column"].value for role in _ROLES},
            format=flags.format,
            encoding=flags.encoding,
        )
        if scratch:
            report.figure().savefig(scratch, dpi=130)
    common.print_report(flags, report, report.warnings)
