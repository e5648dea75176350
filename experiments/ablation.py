"""Adds our changes to the paper's model one at a time, at a small size and with equal training.

python -m experiments.ablation --data_dir=data/zh --input=corpora/zh/test.jsonl.gz

A finished row is not trained again. The last row changes only the decoding.
"""

from pathlib import Path
from typing import Any

from absl import app, flags

import qhg
from experiments.scoring import read_examples, report, score_by_style, write_headlines
from qhg.data import word_vectors
from qhg.training.checkpoint import read_progress
from qhg.training.run import CHECKPOINT_FILE

_DATA_DIR = flags.DEFINE_string("data_dir", None, "A prepared corpus.", required=True)
_INPUT = flags.DEFINE_string("input", None, "Pairs to score on.", required=True)
_WORK_DIR = flags.DEFINE_string("work_dir", "runs/ablation", "Keeps each row's model.")
_OUTPUT = flags.DEFINE_string("output", None, "A JSON file for the scores.")

_WIDTH = 64
PAPER: dict[str, Any] = {
    "model": "daseq2seq",
    "embedding_dim": _WIDTH,
    "hidden_dim": _WIDTH,
    "output_size": 4000,
    "max_words": 100,
    "epochs": 1,
    "learning_rate": 0.004,
    "style_weights": "community=0.5",
    "scale_self_attention": False,
    "styles": False,
    "word_features": False,
    "salience_weight": 0.0,
    "traits": False,
}
ADDITIONS: dict[str, dict[str, Any]] = {
    "paper": {},
    "copying": {"model": "daseq2seq_copy"},
    "scaled_equation_11": {"score_scaling": "sqrt"},
    "styles": {"styles": True},
    "word_features": {"word_features": True},
    "salience_loss": {"salience_weight": 0.2},
    "traits": {"traits": True},
}


def main(_: list[str]) -> None:
    corpus, work = qhg.Corpus.load(_DATA_DIR.value), Path(_WORK_DIR.value)
    examples = read_examples(_INPUT.value)
    vectors = work / "word2vec.bin"
    if not vectors.exists():
        word_vectors.save_word_vectors(
            word_vectors.train_word2vec(corpus, _WIDTH, epochs=2), vectors
        )
    settings, results = dict(PAPER), {}
    for name, addition in ADDITIONS.items():
        settings |= addition
        model = qhg.train(corpus, work / name, embeddings=str(vectors), **settings)
        scores = score_by_style(examples, write_headlines(model, examples, rerank=False))
        perplexity = read_progress(work / name / CHECKPOINT_FILE).best_perplexity
        results[name] = {"dev_perplexity": perplexity, **scores}
    results["reranking"] = {**score_by_style(examples, write_headlines(model, examples))}
    report(results, _OUTPUT.value)


if __name__ == "__main__":
    app.run(main)
