"""Turns each system's headlines into its row of `results.json`."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from qhg.data.corpus import Corpus
from qhg.evaluation.comparison import SystemScores, row_of

_OF_TRAINING = ("parameters", "steps", "training_seconds", "processor_seconds", "dev_perplexity")

Outcome = Mapping[str, Any]


def score_rows(
    corpus: Corpus, outcomes: Mapping[str, Sequence[Outcome]], against: str
) -> list[dict[str, Any]]:
    """`outcomes` holds what each system's runs wrote down, one for each seed."""
    pairs = list(corpus.pairs("test"))
    references = [pair.headline for pair in pairs]
    rows_of_kind = {
        kind: [row for row, pair in enumerate(pairs) if pair.style == kind]
        for kind in sorted({pair.style for pair in pairs})
    }

    def scored(system: str, unit: str) -> SystemScores:
        runs = [outcome["headlines"] for outcome in outcomes[system]]
        return SystemScores(references, runs, unit, corpus.vocabulary.language)

    by_word = {system: scored(system, "word") for system in outcomes}

    def row(system: str) -> dict[str, Any]:
        words, characters, runs = by_word[system], scored(system, "char"), outcomes[system]
        return {
            "system": system,
            **row_of(words, by_word.get(against)),
            "against": against if against in by_word else None,
            "rouge1_f_p_values": {
                name: words.p_values(other)["rouge1.f"] for name, other in by_word.items()
            },
            "by_character": characters.summary(),
            "by_kind": {
                kind: {"word": words.summary(rows), "char": characters.summary(rows)}
                for kind, rows in rows_of_kind.items()
            },
            **{
                name: statistics.mean(run[name] for run in runs)
                for name in _OF_TRAINING
                if runs[0].get(name) is not None
            },
            "runs": [
                _describe(run) | {"rouge1": scores.summary()["rouge1"]}
                for run, scores in zip(runs, words.runs, strict=True)
            ],
        }

    return list(map(row, outcomes))


def _describe(run: Outcome) -> dict[str, Any]:
    """No headline, which may quote the corpus."""
    settings = published(run.get("asked", {}))
    return {"settings": settings, "dev_perplexity": run.get("dev_perplexity")}


def published(settings: Mapping[str, Any]) -> dict[str, Any]:
    """With no folder's name."""
    return {
        name: PurePath(value).name if name == "embeddings" else value
        for name, value in settings.items()
    }
