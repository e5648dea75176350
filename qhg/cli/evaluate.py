"""Scores predictions against references with ROUGE, BLEU and METEOR, from 0 to 100.

Each file has one headline per line, or records with a `headline` (references) or `prediction`
(predictions) field. Rows are matched by `id` or `article` if both files have it, else by position.
"""

import collections
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from absl.flags import FlagValues

from qhg.cli import options, scoring
from qhg.cli.options import add
from qhg.errors import InputError
from qhg.evaluation.metrics import BLEUS, ROUGES, evaluate, headline_statistics
from qhg.evaluation.table import Table
from qhg.io.readers import BadRows, Column
from qhg.io.readers.matching import text_of

_ROUGE_LABELS = {"recall": "recall", "precision": "precision", "f": "F"}
_LABELS = {name: f"BLEU-{name[-1]}" for name in BLEUS} | {
    "meteor": "METEOR",
    "questions": "Questions, %",
    "distinct": "Distinct, %",
    "stock_share": "Stock share, %",
    "mean_characters": "Mean characters",
}


def define(flags: FlagValues) -> None:
    add(flags, "predictions", list, None, "Generated headlines. For several systems, use compare.")
    add(flags, "group_by", str, None, "Also report scores per value of this column, such as kind.")
    scoring.add_scoring_flags(flags)


def run(flags: FlagValues) -> None:
    options.require(flags, "references", "predictions")
    pairs, groups = [], collections.defaultdict(list)
    for reference, prediction, group in _matched(flags):
        pairs.append((reference, prediction))
        if flags.group_by:
            groups[group].append(pairs[-1])
    scores = _scores(pairs, flags)
    by_group = {name: _scores(groups[name], flags) for name in sorted(groups)}
    if flags.output_format == "json":
        scores |= {"groups": by_group} if by_group else {}
        print(json.dumps(scores, ensure_ascii=False, indent=2))
    else:
        print(_table([("all", scores), *by_group.items()]))
        print(f"By {flags.unit}. {scores['signature']}.")


def _matched(flags: FlagValues) -> Iterator[tuple[str, str, str]]:
    """A bad reference drops its pair. A bad prediction scores as an empty one."""
    headline, prediction = scoring.headline_column(flags), scoring.prediction_column(flags)
    references = scoring.read_references(flags)
    predictions = scoring.read_predictions(flags.predictions, references, flags, flags.format)

    group = Column.called(flags.group_by or "", "group")
    if flags.group_by and not any(group.is_among(row.fields) for row in references + predictions):
        raise InputError(f"Neither file has a field {flags.group_by!r} to group by.")
    bad_rows = BadRows(flags.strict)
    for wanted, written in zip(references, predictions, strict=True):
        if reference := text_of(wanted, headline, bad_rows):
            label = wanted.label(group) or written.label(group) if flags.group_by else ""
            text = text_of(written, prediction, bad_rows, may_be_blank=True)
            yield reference, text, label or "(none)"


def _scores(pairs: Sequence[tuple[str, str]], flags: FlagValues) -> dict[str, Any]:
    references, predictions = [each for each, _ in pairs], [each for _, each in pairs]
    return evaluate(references, predictions, flags.unit, flags.language) | headline_statistics(
        predictions
    )


def _table(columns: Sequence[tuple[str, dict[str, Any]]]) -> Table:
    names, results = zip(*columns, strict=True)
    rows = [["Pairs", *(f"{each['pairs']:,}" for each in results)]]
    for name, (part, label) in itertools.product(ROUGES, _ROUGE_LABELS.items()):
        rows.append([f"ROUGE-{name[-1]} {label}", *(f"{each[name][part]:.2f}" for each in results)])
    rows += [[label, *(f"{each[name]:.2f}" for each in results)] for name, label in _LABELS.items()]
    return Table(["", *names], rows)
