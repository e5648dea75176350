"""Reads filled rating sheets into the paper's Table 4, with tests and the raters' agreement."""

from absl.flags import FlagValues

from qhg.cli import common
from qhg.studies.ratings.report import report


def define(flags: FlagValues) -> None:
    common.add(flags, "key", str, None, "The key.json that `qhg ratings sheet` wrote.")
    common.add(flags, "input", list, None, "Filled sheets, or their folder, if they have moved.")
    common.add(flags, "against", str, None, "The system that ‡ compares with; else the first.")
    common.add(flags, "strict", bool, False, "Stops at a blank or bad cell, else left out.")
    common.add(flags, "encoding", str, "utf-8", "The encoding of sheets that were saved as CSV.")
    common.add_report_flag(flags)


def run(flags: FlagValues) -> None:
    common.require(flags, "key")
    found = report(
        flags.key,
        common.paths(flags.input),
        against=flags.against,
        strict=flags.strict,
        encoding=flags.encoding,
    )
    common.print_report(flags, found, found.problems)
