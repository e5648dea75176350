"""Summarizes completed rating sheets like the paper's Table 4, with tests and rater agreement."""

from absl.flags import FlagValues

from qhg.cli import options, outputs
from qhg.cli.options import add
from qhg.studies.ratings.report import report


def define(flags: FlagValues) -> None:
    add(flags, "key", str, None, "The key.json written by `qhg ratings sheet`.")
    add(flags, "input", list, None, "Completed sheets or their folder, if not beside the key.")
    add(flags, "against", str, None, "Baseline for the significance tests. By default, the first.")
    add(flags, "strict", bool, False, "Stop at a blank or invalid cell instead of skipping it.")
    add(flags, "encoding", str, "utf-8", "Encoding of sheets that were saved as CSV.")
    outputs.add_report_flag(flags)


def run(flags: FlagValues) -> None:
    options.require(flags, "key")
    found = report(
        flags.key,
        options.paths(flags.input),
        against=flags.against,
        strict=flags.strict,
        encoding=flags.encoding,
    )
    outputs.print_report(flags, found, found.problems)
