"""Several systems' scores on the same articles, with intervals and paired tests."""

import dataclasses
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from qhg.errors import InputError
from qhg.evaluation.metrics import BLEUS, PairScores, headline_statistics
from qhg.evaluation.significance import mark, paired_t_test, percentile_interval, resampled_sums
from qhg.evaluation.table import Report, Table

_SHOWN = {
    "rouge1.recall": "ROUGE-1 recall",
    "rouge1.f": "ROUGE-1 F",
    "rougeL.f": "ROUGE-L F",
    "bleu2": "BLEU-2",
    "meteor": "METEOR",
}


class SystemScores:
    """One system's `runs`, each a headline for every reference. Figures are means over the runs."""

    def __init__(
        self, references: Sequence[str], runs: Sequence[Sequence[str]], unit: str, language: str
    ) -> None:
        self._headlines = runs
        self.runs = [PairScores(references, run, unit, language) for run in runs]
        by_run = [run.values | run.sentence_bleus() for run in self.runs]
        self._by_pair = {name: np.mean([run[name] for run in by_run], 0) for name in by_run[0]}

    def summary(self, rows: Sequence[int] | None = None) -> dict[str, Any]:
        """What `qhg evaluate` prints, for all the pairs or for these."""
        rows = range(len(self._headlines[0])) if rows is None else rows
        return _mean(
            [
                run.summary(rows) | headline_statistics([headlines[row] for row in rows])
                for run, headlines in zip(self.runs, self._headlines, strict=True)
            ]
        )

    def intervals(self) -> dict[str, list[float]]:
        names = [name for name in self._by_pair if name not in BLEUS]
        values = np.transpose([self._by_pair[name] for name in names])
        means = resampled_sums(values) / len(values)
        bleus = [
            list(map(PairScores.corpus_bleus, resampled_sums(run.bleu_counts())))
            for run in self.runs
        ]
        columns = np.hstack([means, np.mean(bleus, axis=0)]).T
        return dict(zip([*names, *BLEUS], map(percentile_interval, columns), strict=True))

    def p_values(self, other: "SystemScores") -> dict[str, float | None]:
        return {
            name: paired_t_test(values, other._by_pair[name])
            for name, values in self._by_pair.items()
        }


@dataclasses.dataclass(frozen=True, repr=False)
class Comparison(Report):
    """`rows` has, for each system, the keys of `qhg evaluate`, `intervals` and `p_values`."""

    rows: list[dict[str, Any]]
    against: str

    def parts(self) -> list[Table | str]:
        cells = [[row["system"], *(with_interval(row, n) for n in _SHOWN)] for row in self.rows]
        note = f"95% intervals in brackets. ‡: differs from {self.against} at p < 0.01."
        return [Table(["System", *_SHOWN.values()], cells), note]


def compare(
    references: Sequence[str],
    predictions: Mapping[str, Sequence[str]],
    against: str | None = None,
    unit: str = "word",
    language: str = "zh",
) -> Comparison:
    """Scores each system's `predictions`, and tests it `against` one of them; by default the first.

    See `qhg.evaluate` for `unit`.
    """
    against = next(iter(predictions), "") if against is None else against
    if against not in predictions:
        raise InputError(f"There is no system {against!r}. Choose from: {', '.join(predictions)}.")
    systems = {
        name: SystemScores(list(references), [list(headlines)], unit, language)
        for name, headlines in predictions.items()
    }
    return Comparison(
        [{"system": name} | row_of(each, systems[against]) for name, each in systems.items()],
        against,
    )


def row_of(scores: SystemScores, against: SystemScores | None) -> dict[str, Any]:
    tests = scores.p_values(against) if against else {}
    return scores.summary() | {"intervals": scores.intervals(), "p_values": tests}


def marked(row: Mapping[str, Any], name: str) -> str:
    """The figure called `name`, such as `rouge1.f` or `bleu2`, with ‡ if it has earned one."""
    metric, _, part = name.partition(".")
    return f"{row[metric][part] if part else row[metric]:.2f}{mark(row['p_values'].get(name))}"


def with_interval(row: Mapping[str, Any], name: str) -> str:
    low, high = row["intervals"][name]
    return f"{marked(row, name)} [{low:.1f}, {high:.1f}]"


def _mean(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {name: _mean([part[name] for part in parts]) for name in parts[0]}
    return statistics.fmean(parts) if isinstance(parts[0], float) else parts[0]
