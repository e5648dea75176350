"""Measures judged candidates as a model's ranker does, so that its weights can be fitted."""

import pandas

from experiments.pretrained import batches
from experiments.pretrained.critic import Judged
from qhg.models.transformer.adapted_model import AdaptedModel


def table_of(model: AdaptedModel, judged: Judged) -> pandas.DataFrame:
    """A row a headline: its article's number, its verdict and its features."""
    tables = []
    for number, (article, rows) in enumerate(judged.items()):
        texts, verdicts = zip(*rows, strict=True)
        features = model.generator.own_ranker.features(batches.article_of(model, article), texts)
        tables.append(pandas.DataFrame({"article": number, "verdict": verdicts, **features}))
    return pandas.concat(tables, ignore_index=True)
