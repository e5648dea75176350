"""Rows of an earlier `results.json` that spare their systems from running again."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import more_itertools

from experiments.comparison.runs import Run
from experiments.comparison.scores import published
from qhg.errors import InputError


def kept_rows(path: str, runs: Sequence[Run], against: str) -> dict[str, dict[str, Any]]:
    """Those made with just the corpus, settings and seeds of `runs`, unless these are finished.

    A row holds no headlines, so `against` always runs, and a kept row keeps its own t-tests.
    """
    try:
        rows = {row["system"]: row for row in json.loads(Path(path).read_bytes())}
        made = {name: [run["settings"] for run in row["runs"]] for name, row in rows.items()}
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is not a comparison's results.") from error
    kept = {}
    for system, own in more_itertools.map_reduce(runs, lambda run: run.system).items():
        is_alike = made.get(system) == [published(run.asked()) for run in own]
        if is_alike and system != against and not all(run.outcome() for run in own):
            kept[system] = rows[system] | {"kept": True}
            if rows[system]["against"] != against:
                kept[system] |= {"against": None, "p_values": {}}
    return kept
