"""Scores predictions against references with ROUGE, BLEU and METEOR, from 0 to 100.

Each file has one headline a line, or records: `headline` for references, `prediction` for
predictions. Records are matched by `id` or `article` if both files have it, and else by position.
"""

import collections
import json
from collections.abc import Iterator, Sequence
from typing import Any

from absl.flags import FlagValues

from qhg.cli import common
from qhg.cli.predictions import (
    add_scoring_flags,
    headline_column,
    prediction_column,
    read_predictions,
    read_references,
)
from qhg.errors import InputError
from qhg.evaluation.habits import habits
from qhg.evaluation.metrics import BLEUS, ROUGES, evaluate
from qhg.io.readers import BadRows, Column
from qhg.io.readers.aligned import text_of


def define(flags: FlagValues) -> None:
    common.add(flags, "references", list, None, "The real headlines.")
    common.add(flags, "predictions", list, None, "One system's. `qhg compare` takes several.")
    common.add(flags, "group_by", str, None, "Also scores each value of this field, such as kind.")
    add_scoring_flags(flags)


def run(flags: FlagValues) -> None:
    common.require(flags, "references", "predictions")
    groups = collections.defaultdict(list)
    pairs = []
    for reference, prediction, group in _aligned(flags):
        pairs.append((reference, prediction))
        if flags.group_by:
            groups[group].append(pairs[-1])
    scores = _scores(pairs, flags)
    by_group = {name: _scores(groups[name], flags) for name in sorted(groups)}
    if flags.output_format == "json":
        print(
            json.dumps(
                scores | ({"groups": by_group} if by_group else {}), ensure_ascii=False, indent=2
            )
        )
    else:
        print(_table([("all", scores), *by_group.items()]))
        print(f"By {flags.unit}. {scores['signature']}.")


def _aligned(flags: FlagValues) -> Iterator[tuple[str, str, str]]:
    """A bad reference drops its pair. A bad prediction scores as an empty one."""
    headline, prediction = headline_column(flags), prediction_column(flags)
    references = read_references(flags)
    predictions = read_predictions(flags.predictions, references, flags, flags.format)

    group = Column.called(flags.group_by or "", "group")
    if flags.group_by and not any(group.is_among(row.fields) for row in references + predictions):
        raise InputError(f"Neither file has a field {flags.group_by!r} to group by.")
    bad_rows = BadRows(flags.strict)
    for wanted, written in zip(references, predictions, strict=True):
        if reference := text_of(wanted, headline, bad_rows):
            label = wanted.label(group) or written.label(group) if flags.group_by else ""
            yield (
                reference,
                text_of(written, prediction, bad_rows, may_be_blank=True),
                label or "(none)",
            )


def _scores(pairs: Sequence[tuple[str, str]], flags: FlagValues) -> dict[str, Any]:
    references, predictions = [each for each, _ in pairs], [each for _, each in pairs]
    return evaluate(references, predictions, flags.unit, flags.language) | habits(predictions)


def _table(columns: Sequence[tuple[str, dict[str, Any]]]) -> str:
    results = [scores for _, scores in columns]
    rows = [
        ("", [name for name, _ in columns]),
        ("Pairs", [f"{each['pairs']:,}" for each in results]),
    ]
    for name in ROUGES:
        for part, label in (("recall", "recall"), ("precision", "precision"), ("f", "F")):
            rows.append(
                (f"ROUGE-{name[-1]} {label}", [f"{each[name][part]:.2f}" for each in results])
            )
    labels = {name: f"BLEU-{name[-1]}" for name in BLEUS} | {
        "meteor": "METEOR",
        "questions": "Questions, %",
        "distinct": "Distinct, %",
        "stock_share": "Stock share, %",
        "mean_characters": "Mean characters",
    }
    rows += [(label, [f"{each[name]:.2f}" for each in results]) for name, label in labels.items()]
    return "\n".join(
        f"{label:<18}" + "".join(f" {cell:>10}" for cell in cells) for label, cells in rows
    )
