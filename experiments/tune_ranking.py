"""Fits the ranking's weights on the dev split, and prints them for `qhg/decoding/ranking.py`.

python -m experiments.tune_ranking --input=corpora/zh/dev.jsonl.gz

`ranking_labels.json` grades some of the bundled model's candidates: 1 for a good question, 0.6 for a
sound but dull one, 0 for one that is ungrammatical, off the point or unfaithful. The grades are
model-labelled. They are keyed by a hash, because the candidates quote the corpus.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from absl import app, flags
from scipy.optimize import minimize
from scipy.special import expit

import qhg
from experiments.scoring import Example, read_examples
from qhg.decoding.brief import Brief
from qhg.decoding.candidate import Candidate, character_pairs, similarity
from qhg.decoding.controls import DEFAULT_BATCH_SIZE
from qhg.decoding.ranking import WEIGHTS

_INPUT = flags.DEFINE_string("input", None, "The dev pairs.", required=True)

LABELS = Path(__file__).with_name("ranking_labels.json")
# The grades would reward a safe stock question, and few candidates have an unsupported word.
SET_BY_HAND = {"unsupported_words": -0.3, "unsupported_names": -1.0}
SHRINKAGE = 20.0
OVERLAP_WEIGHT = 0.0


class Pool(NamedTuple):
    """One article's candidates. A grade is NaN where the candidate has none."""

    features: np.ndarray
    grades: np.ndarray
    overlaps: np.ndarray


def label_key(headline: str) -> str:
    return hashlib.sha256(headline.encode()).hexdigest()[:10]


def measured(
    example: Example, brief: Brief, candidates: Sequence[Candidate], labels: dict[str, float]
) -> Pool:
    real = character_pairs(example.headline)
    return Pool(
        np.array(
            [[row.get(name, 0) for name in WEIGHTS] for row in brief.measure(candidates)], float
        ),
        np.array([labels.get(label_key(each.text), np.nan) for each in candidates]),
        np.array([similarity(real, character_pairs(each.text)) for each in candidates]),
    )


def fit(pools: Sequence[Pool]) -> np.ndarray:
    """Logistic regression on the grades, with an offset for each article's difficulty.

    A second term rewards features that go with overlap with the real headline, in every style.
    """
    features, grades, overlaps = (np.concatenate(part) for part in zip(*pools, strict=True))
    articles = np.repeat(np.arange(len(pools)), [len(pool.grades) for pool in pools])
    centred = np.concatenate([pool.features - pool.features.mean(axis=0) for pool in pools])
    graded = ~np.isnan(grades)
    pull = OVERLAP_WEIGHT * graded.mean() * centred.T @ overlaps
    decay = SHRINKAGE * (centred.std(axis=0) + 0.1) ** 2
    inputs, wanted, owners = (
        features[graded] - features[graded].mean(axis=0),
        grades[graded],
        articles[graded],
    )

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights, offsets, bias = values[: len(WEIGHTS)], values[len(WEIGHTS) : -1], values[-1]
        logits = inputs @ weights + offsets[owners] + bias
        errors = expit(logits) - wanted
        total = np.sum(np.logaddexp(0, logits) - wanted * logits) + offsets @ offsets / 2
        by_weight = inputs.T @ errors + 2 * decay * weights - pull
        by_offset = np.bincount(owners, errors, len(pools)) + offsets
        return total + decay @ weights**2 - pull @ weights, np.r_[
            by_weight, by_offset, errors.sum()
        ]

    start = np.zeros(len(WEIGHTS) + len(pools) + 1)
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B").x
    return np.array([SET_BY_HAND.get(name, fitted[index]) for index, name in enumerate(WEIGHTS)])


def main(_: list[str]) -> None:
    model, examples = qhg.load(), read_examples(_INPUT.value)
    controls, labels = qhg.Controls(rerank=True), json.loads(LABELS.read_text())
    briefs = [Brief(each.article, model.vocabulary, controls, model.max_words) for each in examples]
    found = model.writer.pools(briefs, model.writer.aims, controls.beam_size, DEFAULT_BATCH_SIZE)
    pools = [measured(*row, labels) for row in zip(examples, briefs, found, strict=True) if row[2]]
    print(json.dumps(dict(zip(WEIGHTS, fit(pools).round(2).tolist(), strict=True)), indent=4))


if __name__ == "__main__":
    app.run(main)
