"""Each system's verdicts, in percent of the articles."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from scipy import stats

from experiments.blind_reading.key import Entry, Key
from experiments.blind_reading.verdicts import RUBRIC
from qhg.evaluation.significance import CONFIDENCE
from qhg.evaluation.table import Table

# "none" is an article that got no headline. It counts against the system.
_OUTCOMES = (*reversed(RUBRIC), "none")


def totals(key: Key, verdicts: Mapping[int, str]) -> dict[str, dict[str, Any]]:
    return {name: _total(entries, verdicts) for name, entries in key.systems.items()}


def _total(entries: Sequence[Entry], verdicts: Mapping[int, str]) -> dict[str, Any]:
    judged = [[verdicts[number] for number in entry.numbers] or ["none"] for entry in entries]
    first = [each[0] for each in judged]
    interval = stats.binomtest(first.count("good"), len(first)).proportion_ci(CONFIDENCE, "wilson")
    confidences = [-math.inf if each.confidence is None else each.confidence for each in entries]
    surest = sorted(range(len(first)), key=lambda row: -confidences[row])[: (len(first) + 1) // 2]
    return {
        "articles": len(entries),
        **{name: _percent([verdict == name for verdict in first]) for name in _OUTCOMES},
        "good_interval": [round(100 * float(end), 1) for end in interval],
        "candidates": max(len(entry.numbers) for entry in entries),
        "any_good": _percent(["good" in each for each in judged]),
        "confident_half_good": _percent([first[row] == "good" for row in surest])
        if max(confidences) > -math.inf
        else None,
    }


def _percent(hits: Sequence[bool]) -> float:
    return round(100 * statistics.fmean(hits), 1)


def table(found: Mapping[str, Mapping[str, Any]]) -> Table:
    rows = [
        [
            name,
            "{} [{}, {}]".format(total["good"], *total["good_interval"]),
            *(str(total[outcome]) for outcome in _OUTCOMES[1:]),
            f"{total['any_good']} (of {total['candidates']})",
            "" if total["confident_half_good"] is None else str(total["confident_half_good"]),
        ]
        for name, total in found.items()
    ]
    return Table(["System", *_OUTCOMES, "any good", "good, confident half"], rows)
