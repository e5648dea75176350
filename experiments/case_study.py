"""Section 5.6 over a whole test set: does β pick the sentences that extractive methods pick?

python -m experiments.case_study --data_dir=data/zh --model_dir=bundled,runs/mine

Agreement is the share of one top three that is in the other. Only the sentences within the model's
window are ranked, and an article needs more than three of them.
"""

import collections
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import more_itertools
import numpy as np
import tensorflow as tf
from absl import app, flags

import qhg
from qhg.data.encoding import ExampleEncoder
from qhg.evaluation.significance import paired_t_test
from qhg.explain.extractive import TOP, rank_sentences
from qhg.text.article import Article

_BATCH_SIZE = 64


def weighed_articles(model: Any, corpus: qhg.Corpus) -> Iterator[tuple[list, np.ndarray]]:
    """The sentences that the model reads of each test article, and their β."""
    encoder = ExampleEncoder(model.vocabulary, model.max_words)
    example = encoder.batch([encoder.pair(next(corpus.pairs("test")))])
    shapes = {name: tf.TensorSpec([None] * a.ndim, a.dtype) for name, a in example.items()}
    # In a graph, the decoder is left out.
    weigh = tf.function(lambda batch: model(batch)["importance"], [shapes], autograph=False)
    for pairs in more_itertools.chunked(corpus.pairs("test"), _BATCH_SIZE):
        importance = weigh(encoder.batch(list(map(encoder.pair, pairs)))).numpy()
        for pair, weights in zip(pairs, importance, strict=True):
            sentences = Article(pair.sentences).window(model.max_words)
            yield sentences, weights[: len(sentences)]


def places_in_top(importance: np.ndarray) -> np.ndarray:
    """Sentences that tie share the places left. By order, an even β would pass for the lead."""
    above, level = (compare(importance, importance[:, None]) for compare in (np.greater, np.equal))
    return np.clip((TOP - above.sum(axis=1)) / level.sum(axis=1), 0, 1)


def agreement(model: Any, corpus: qhg.Corpus) -> dict[str, Any]:
    """Percentages, for β, chance and the lead against each method, with paired tests."""
    shares: dict[str, list] = collections.defaultdict(list)
    greatest = []
    for sentences, importance in weighed_articles(model, corpus):
        if len(sentences) <= TOP:
            continue
        greatest.append(float(importance.max()))
        ours, lead = places_in_top(importance), np.arange(len(sentences)) < TOP
        ranks = rank_sentences(sentences, model.vocabulary.text)
        for method, theirs in ({n: r <= TOP for n, r in ranks.items()} | {"Lead": lead}).items():
            shares[method].append([ours[theirs].mean(), TOP / len(sentences), lead[theirs].mean()])

    def describe(ours: np.ndarray, chance: np.ndarray, lead: np.ndarray) -> dict[str, Any]:
        return {
            "beta": 100 * ours.mean(),
            "chance": 100 * chance.mean(),
            "lead": 100 * lead.mean(),
            "p_against_chance": paired_t_test(ours, chance),
            "p_against_lead": paired_t_test(ours, lead),
        }

    methods = {method: describe(*np.transpose(rows)) for method, rows in shares.items()}
    return {"articles": len(greatest), "mean_greatest_beta": np.mean(greatest), "methods": methods}


def main(_: list[str]) -> None:
    corpus = qhg.Corpus.load(flags.FLAGS.data_dir)
    found = {Path(at).name: agreement(qhg.load(at), corpus) for at in flags.FLAGS.model_dir}
    print(json.dumps(found, indent=2))


if __name__ == "__main__":
    flags.DEFINE_string("data_dir", None, "A prepared corpus with a test split.", required=True)
    flags.DEFINE_list("model_dir", ["bundled"], "Models that have self-attention.")
    app.run(main)
