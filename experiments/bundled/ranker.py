"""Fits the ranker's weights."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import qhg
from experiments.bundled import corpus
from qhg.generation.candidate import character_pairs, similarity
from qhg.generation.controls import DEFAULT_BATCH_SIZE
from qhg.generation.critic import BERT_FEATURES
from qhg.text.article import Article

VERDICTS_FILE = Path(__file__).parent.parent / "results" / "ranker_verdicts.csv.gz"
FIGURES_FILE = VERDICTS_FILE.with_name("ranker.json")

_REGULARIZATION = 0.02
_FOLDS = 5
_ROWS_OF_A_STYLE = 250
_RIDGE = 100.0


def pools_of(model: qhg.DASeq2Seq, texts: Sequence[str], style: str) -> list[list[qhg.Candidate]]:
    """All that the ranker chooses among for each article."""
    requests = (
        model.generator.request(Article.from_text(text, style), qhg.Controls()) for text in texts
    )
    pools = model.generator.pools(dict(enumerate(requests)), 1, DEFAULT_BATCH_SIZE)
    return [pools[row] for row in range(len(texts))]


def fit_to_verdicts(with_bert: bool) -> tuple[dict[str, Any], dict[str, float]]:
    """A logistic regression for "good", and its cross-validated figures."""
    table = pandas.read_csv(VERDICTS_FILE).fillna(0)
    features = table.drop(columns=["article", "verdict"])
    features = features.loc[:, with_bert | ~features.columns.isin(BERT_FEATURES)]
    good = table.verdict == "good"
    model = make_pipeline(StandardScaler(), LogisticRegression(C=_REGULARIZATION, max_iter=1000))
    table["chance"] = cross_val_predict(
        model, features, good, groups=table.article, cv=GroupKFold(_FOLDS), method="predict_proba"
    )[:, 1]
    chosen = table.loc[table.groupby("article").chance.idxmax()]
    figures = {
        "candidates_good": good.mean(),
        "chosen_good": (chosen.verdict == "good").mean(),
        "chosen_false": (chosen.verdict == "false").mean(),
        "mean_confidence": chosen.chance.mean(),
        "auc": roc_auc_score(good, table.chance),
    }
    bias, weights = _unscaled(model.fit(features, good))
    return {"bias": bias, "weights": weights}, {k: round(float(v), 3) for k, v in figures.items()}


def fit_to_references(
    model: qhg.DASeq2Seq, dev_file: Path, style: str, for_good: Mapping[str, float]
) -> dict[str, float]:
    """Weights for a published style: half for being good, half for being like the real headline.

    Each half is scaled to the same spread among an article's candidates.
    """
    rows = [row for row in corpus.read_records(dev_file) if row["kind"] == style]
    rows = rows[:_ROWS_OF_A_STYLE]
    pools = pools_of(model, [row["article"] for row in rows], style)
    table = pandas.DataFrame(
        {
            "article": number,
            "overlap": similarity(character_pairs(each.text), character_pairs(row["headline"])),
            **each.features,
        }
        for number, (row, pool) in enumerate(zip(rows, pools, strict=True))
        for each in pool
    ).fillna(0)
    features = table.drop(columns="article") - table.groupby("article").transform("mean")
    overlap = features.pop("overlap")
    _, for_overlap = _unscaled(
        make_pipeline(StandardScaler(), Ridge(_RIDGE)).fit(features, overlap)
    )
    halves = pandas.DataFrame([for_good, for_overlap], columns=features.columns).fillna(0).T
    return (halves / (features @ halves).std()).sum(axis=1).round(5).to_dict()


def _unscaled(model: Pipeline) -> tuple[float, dict[str, float]]:
    scaler, linear = model
    weights = np.ravel(linear.coef_) / scaler.scale_
    bias = np.ravel(linear.intercept_)[0] - weights @ scaler.mean_
    named = zip(scaler.feature_names_in_, weights.round(5).tolist(), strict=True)
    return round(float(bias), 5), dict(named)
