"""Fits the ranker's weights."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import qhg
from experiments.bundled import corpus
from experiments.bundled.critic import inputs_of
from experiments.bundled.measuring import Pools
from qhg.generation.candidate import character_pairs, similarity
from qhg.generation.controls import DEFAULT_BATCH_SIZE, MAX_CANDIDATES
from qhg.generation.critic import VERDICTS, Critic
from qhg.text.article import Article

FIGURES_FILE = Path(__file__).parent.parent / "results" / "ranker.json"

_REGULARIZATION = 0.1
_FOLDS = 5
_ROWS_OF_A_STYLE = 250
_RIDGE = 10.0
# The verdicts are on short questions. At 1, `community` loses a point of ROUGE-1 on dev.
_GOOD_SHARE = 0.25


def pools_of(
    model: qhg.HeadlineModel, texts: Sequence[str], style: str, **controls: Any
) -> list[list[qhg.Candidate]]:
    """All that the ranker chooses each article's best headline from."""
    generator, language = model.generator, model.preprocessor.language.code
    articles = (Article.from_text(text, style, language) for text in texts)
    requests = (generator.request(article, qhg.Controls(**controls)) for article in articles)
    pools = generator.pools(dict(enumerate(requests)), MAX_CANDIDATES, DEFAULT_BATCH_SIZE)
    return [pools[row] for row in range(len(texts))]


def table_of(model: qhg.DASeq2Seq, critic: Critic, batches: Sequence[Pools]) -> pandas.DataFrame:
    """A row a headline: its article's number, its verdict and its features."""
    rows, tables, start = critic.rows_of(model.vocabulary.words), [], 0
    for pools in batches:
        real, opinions = pools.verdicts != "", np.asarray(critic(inputs_of(pools, rows)))
        columns = {f"critic_{name}": opinions[..., at] for at, name in enumerate(VERDICTS)}
        columns = {"verdict": pools.verdicts, **pools.measures.features, **columns}
        table = pandas.DataFrame({name: values[real] for name, values in columns.items()})
        tables.append(table.assign(article=start + real.nonzero()[0]))
        start += len(real)
    return pandas.concat(tables, ignore_index=True)


def fit_to_verdicts(table: pandas.DataFrame) -> tuple[dict[str, Any], dict[str, float]]:
    """A logistic regression for "good", and its cross-validated figures."""
    # The features are not standardized, which would give a rare one a huge weight.
    features, good = table.drop(columns=["article", "verdict"]), table.verdict == "good"
    model = LogisticRegression(C=_REGULARIZATION, max_iter=1000)
    chances = cross_val_predict(
        model, features, good, groups=table.article, cv=GroupKFold(_FOLDS), method="predict_proba"
    )
    table = table.assign(chance=chances[:, 1])
    chosen = table.loc[table.groupby("article").chance.idxmax()]
    confident = chosen[chosen.chance >= chosen.chance.median()]
    figures = {
        "articles": len(chosen),
        "candidates_good": good.mean(),
        "some_good": good.groupby(table.article).any().mean(),
        "chosen_good": (chosen.verdict == "good").mean(),
        "chosen_false": (chosen.verdict == "false").mean(),
        "confident_half_good": (confident.verdict == "good").mean(),
        "mean_confidence": chosen.chance.mean(),
        "auc": roc_auc_score(good, table.chance),
    }
    weights = _weights(model.fit(features, good))
    bias = round(float(model.intercept_[0]), 5)
    return {"bias": bias, "weights": weights}, {k: round(float(v), 3) for k, v in figures.items()}


def fit_to_references(
    model: qhg.DASeq2Seq, dev_file: Path, style: str, for_good: Mapping[str, float]
) -> dict[str, float]:
    """Weights for a published style: mostly for being like the real headline, and for being good.

    Each part is first scaled to the same spread among an article's candidates.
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
    for_overlap = _weights(Ridge(_RIDGE).fit(features, overlap))
    parts = pandas.DataFrame([for_good, for_overlap], columns=features.columns).fillna(0).T
    return (parts / (features @ parts).std() @ [_GOOD_SHARE, 1]).round(5).to_dict()


def _weights(model: LogisticRegression | Ridge) -> dict[str, float]:
    weights = np.ravel(model.coef_).astype(float).round(5).tolist()
    return dict(zip(model.feature_names_in_, weights, strict=True))
