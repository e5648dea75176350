"""A made-up task that shows whether β can find a key sentence, wherever it stands.

python -m experiments.key_sentence --output_dir=runs/key_sentence

Each sentence is one invented word. One, at a random place, is a topic, which the headline asks
about. The rest are fillers.
"""

import json
from typing import Any

import keras
import numpy as np
from absl import app, flags

import qhg
from qhg.data.encoding import ExampleEncoder
from qhg.files import PathLike

FLAGS = flags.FLAGS

SENTENCES = 8
_ROUND_STEPS = 20
_PAIRS = {"train": 600, "test": 200}
_TOPICS = [first + second for first in "bd" for second in ("aro", "elu", "imo", "oza")]
_FILLERS = [first + second for first in "fg" for second in ("aro", "elu", "imo", "oza")]


def made_up_corpus(output_dir: PathLike) -> qhg.Corpus:
    random = np.random.default_rng(0)

    def pair() -> dict[str, str]:
        words, topic = random.choice(_FILLERS, SENTENCES), random.choice(_TOPICS)
        words[random.integers(SENTENCES)] = topic
        return {"article": " ".join(f"{w.title()}." for w in words), "headline": f"{topic} why?"}

    train, test = ([pair() for _ in range(count)] for count in _PAIRS.values())
    return qhg.prepare(train, test=test, language="en", min_article_words=1, output_dir=output_dir)


def new_model(corpus: qhg.Corpus, attention: str | None, seed: int) -> Any:
    keras.utils.set_random_seed(seed)
    model = qhg.DASeq2Seq(corpus.vocabulary, attention, False, 64, 48, dropout=0)
    # Stands in for word2vec. From vectors within ±0.1, no model leaves chance in so few steps.
    model.embedding.table.assign(keras.random.normal(model.embedding.table.shape))
    model.compile(optimizer=keras.optimizers.Adam(0.002, global_clipnorm=5))
    return model


def measure(model: Any, corpus: qhg.Corpus) -> dict[str, float]:
    """On held-out articles: how often the key alone has the greatest β, and the topic's loss."""
    encoder = ExampleEncoder(corpus.vocabulary)
    pairs = list(corpus.pairs("test"))
    outputs = model(encoder.batch(list(map(encoder.pair, pairs))))
    is_key = np.array([[pair.headline_words[0] in s for s in pair.sentences] for pair in pairs])
    beta = outputs["importance"].numpy()
    return {
        "key_found": 100 * float(np.mean(beta[is_key] > np.where(is_key, 0, beta).max(axis=1))),
        "topic_loss": -float(np.mean(outputs["log_likelihood"][:, 0])),
    }


def main(_: list[str]) -> None:
    corpus, seed = made_up_corpus(FLAGS.output_dir), FLAGS.seed
    for attention in FLAGS.attentions:
        model = new_model(corpus, None if attention == "none" else attention, seed)
        for done in range(FLAGS.rounds):
            batches = corpus.dataset("train", 32, seed=seed + done).repeat().take(_ROUND_STEPS)
            model.fit(batches, shuffle=False, verbose=0)
            figures = {"steps": (done + 1) * _ROUND_STEPS} | measure(model, corpus)
            print(attention, json.dumps(figures), flush=True)


if __name__ == "__main__":
    flags.DEFINE_string("output_dir", "runs/key_sentence", "Receives the made-up corpus.")
    flags.DEFINE_list("attentions", ["distributed", "global", "none"], "The models to train.")
    flags.DEFINE_integer("rounds", 8, f"Each has {_ROUND_STEPS} steps, and is then measured.")
    flags.DEFINE_integer("seed", 0, "Seeds the weights and the batches.")
    app.run(main)
