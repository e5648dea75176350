"""Section 5.6 over a whole test set: which sentences does self-attention pick?

python -m experiments.case_study --data_dir=data/table3 --model_dir=bundled,runs/mine

Sentences are ranked by their scores, since the tanh and the softmax can round them to ties. Only
those within the model's window count, and an article needs more than three of them.
"""

import collections
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import more_itertools
import numpy as np
import tensorflow as tf
from absl import app, flags
from scipy import special

import qhg
from qhg.data.encoding import ExampleEncoder
from qhg.data.traits import Traits
from qhg.evaluation.significance import paired_t_test
from qhg.explain.extractive import TOP, rank_sentences
from qhg.generation.candidate import character_pairs, similarity
from qhg.generation.traced import Traced
from qhg.text.article import Article

Sentences = Sequence[Sequence[str]]

_BATCH_SIZE = 64
_OFF_TOPIC = 2


def scores_of(model: Any, articles: Sequence[Sentences]) -> Iterator[np.ndarray]:
    """Equation 8's score before its tanh, or equation 11's, for each sentence."""

    def weigh(batch: dict[str, Any]) -> Any:
        traits = tf.zeros((tf.shape(batch["style"])[0], 1, len(Traits._fields)))
        memory = model.encode(batch, traits)[0]
        states, mask, half = memory["sentence_states"], memory["sentence_mask"], model.hidden_dim
        if model.self_attention != "global":
            return model.sentence_attention.scores(states, mask)
        last = tf.gather(states, tf.math.count_nonzero(mask, axis=1) - 1, batch_dims=1)
        summary = tf.concat([last[:, :half], states[:, 0, half:]], axis=-1)
        return model.sentence_attention.scores(states, summary, mask)

    encoder, traced = ExampleEncoder(model.vocabulary), Traced(weigh)
    for some in more_itertools.chunked(articles, _BATCH_SIZE):
        found = traced(encoder.batch(list(map(encoder.article, some))))
        yield from (row[: len(each)] for row, each in zip(found, some, strict=True))


def beta(model: Any, scores: np.ndarray) -> np.ndarray:
    return special.softmax(np.tanh(scores) if model.self_attention == "global" else scores)


def places_in_top(scores: np.ndarray, top: int = TOP) -> np.ndarray:
    """Sentences that tie share the places left. By order, even scores would pass for the lead."""
    above, level = (compare(scores, scores[:, None]) for compare in (np.greater, np.equal))
    return np.clip((top - above.sum(axis=1)) / level.sum(axis=1), 0, 1)


def _found(scores: np.ndarray, wanted: np.ndarray) -> list[float]:
    """The share of the `wanted` sentences among as many chosen by score, by chance and by place."""
    count = int(wanted.sum())
    lead = np.arange(len(scores)) < count
    return [places_in_top(scores, count)[wanted].mean(), count / len(scores), lead[wanted].mean()]


def _describe(rows: Sequence[Sequence[float]]) -> dict[str, Any]:
    ours, chance, lead = np.transpose(rows)
    return {
        "beta": 100 * ours.mean(),
        "chance": 100 * chance.mean(),
        "lead": 100 * lead.mean(),
        "p_against_chance": paired_t_test(ours, chance),
        "p_against_lead": paired_t_test(ours, lead),
    }


def _is_key(sentences: Sentences, headline: str) -> np.ndarray:
    """True at the sentence that best matches the headline."""
    wanted = character_pairs(headline)
    likeness = [similarity(character_pairs("".join(words)), wanted) for words in sentences]
    return np.arange(len(sentences)) == np.argmax(likeness)


def study(model: Any, corpus: qhg.Corpus) -> dict[str, Any]:
    """Percentages for β, chance and the lead, with paired tests.

    `methods` compares top threes with extractive methods, and `key` the top sentence with the one
    that best matches the headline. `key_after_off_topic` puts another article's opening first.
    """
    read = (
        (Article(p.sentences).window(model.max_words), p.headline) for p in corpus.pairs("test")
    )
    articles, headlines = zip(*(each for each in read if len(each[0]) > TOP), strict=True)
    keys, scores = list(map(_is_key, articles, headlines)), list(scores_of(model, articles))
    others = np.random.default_rng(0).permutation(len(articles))
    stranger = dict(zip(others, np.roll(others, 1), strict=True))
    longer = [[*articles[stranger[at]][:_OFF_TOPIC], *own] for at, own in enumerate(articles)]
    later_keys = (np.pad(key, (_OFF_TOPIC, 0)) for key in keys)

    shares: dict[str, list] = collections.defaultdict(list)
    for sentences, own in zip(articles, scores, strict=True):
        ranks = rank_sentences(sentences, model.vocabulary.text)
        for method, places in (ranks | {"Lead": np.arange(len(own)) + 1}).items():
            shares[method].append(_found(own, places <= TOP))
    greatest = np.array([beta(model, each).max() for each in scores], float)
    return {
        "articles": len(articles),
        "median_greatest_beta": np.median(greatest),
        "median_times_even_share": np.median(greatest * list(map(len, articles))),
        "key": _describe(list(map(_found, scores, keys))),
        "key_after_off_topic": _describe(list(map(_found, scores_of(model, longer), later_keys))),
        "methods": {method: _describe(rows) for method, rows in shares.items()},
    }


def main(_: list[str]) -> None:
    corpus = qhg.Corpus.load(flags.FLAGS.data_dir)
    found = {Path(at).name: study(qhg.load(at), corpus) for at in flags.FLAGS.model_dir}
    print(json.dumps(found, indent=2))


if __name__ == "__main__":
    flags.DEFINE_string("data_dir", None, "A prepared corpus with a test split.", required=True)
    flags.DEFINE_list("model_dir", ["bundled"], "Models that have self-attention.")
    app.run(main)
