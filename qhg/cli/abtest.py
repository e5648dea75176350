"""Analyses an A/B test's log of article_id, variant, impressions, clicks and (optional) channel.

Reports each variant's click-through rate and its lift over the control, tested per article.
"""

import contextlib
import os

from absl.flags import FlagValues

from qhg.cli import options, outputs
from qhg.cli.options import add
from qhg.errors import InputError
from qhg.files import atomic_path
from qhg.studies.clicks.analysis import analyse
from qhg.studies.clicks.log import COLUMNS

_ROLES = [column.role for column in COLUMNS]


def define(flags: FlagValues) -> None:
    add(flags, "input", list, None, "Click log: files, a folder, or - for standard input.")
    add(flags, "control", str, "original", "Name of the control variant.")
    add(flags, "split", list, None, "Intended traffic split, if unequal: original=9,question=1.")
    add(flags, "chart", str, None, "Save a chart of the rates and lifts to this .png file.")
    outputs.add_report_flag(flags)
    options.add_file_flags(flags, *_ROLES)


def run(flags: FlagValues) -> None:
    options.require(flags, "input")
    if flags.chart and not flags.chart.lower().endswith(".png"):
        raise InputError(f"Cannot write {flags.chart}: the name must end in .png.")
    weights = options.named(flags, "split")
    try:
        split = {name: float(weight.rstrip("%")) for name, weight in weights.items()}
    except ValueError as error:
        raise InputError("--split takes numbers, as in original=9,question=1.") from error
    chart = flags.chart and atomic_path(os.path.expanduser(flags.chart), through_hard_links=True)
    with chart or contextlib.nullcontext() as scratch:
        report = analyse(
            options.paths(flags.input) or [],
            flags.control,
            split=split,
            columns={role: flags[f"{role}_column"].value for role in _ROLES},
            format=flags.format,
            encoding=flags.encoding,
        )
        if scratch:
            report.figure().savefig(scratch, dpi=130)
    outputs.print_report(flags, report, report.warnings)
