"""Trains the bundled Chinese model. Run it again after a stop, and it goes on from there.

python -m experiments.train_bundled --corpus_dir=corpora/zh --output=qhg/pretrained/zh.keras
"""

import dataclasses
import itertools
import logging
from pathlib import Path
from typing import Any

import joblib
from absl import app, flags

import qhg
from experiments import inner_questions
from qhg.data import word_vectors
from qhg.data.corpus import MANIFEST
from qhg.data.readers import read_rows
from qhg.models import storage
from qhg.training.checkpoint import read_progress
from qhg.training.run import CHECKPOINT_FILE

_CORPUS_DIR = flags.DEFINE_string(
    "corpus_dir", None, "Holds train, dev, test and plain .jsonl.gz.", required=True
)
_WORK_DIR = flags.DEFINE_string("work_dir", "runs/bundled", "Keeps each finished stage.")
_OUTPUT = flags.DEFINE_string("output", "runs/bundled/zh.keras", "The model, ready to ship.")
_MAX_MINUTES = flags.DEFINE_float("max_minutes", None, "Stops a stage after this long.")
_INIT_FROM = flags.DEFINE_string("init_from", None, "Starts from this model, not from nothing.")
_EPOCHS = flags.DEFINE_integer("epochs", 2, "Of the first stage.")

SIZES: dict[str, Any] = {"embedding_dim": 160, "hidden_dim": 128, "output_size": 4000}
RECIPE: dict[str, Any] = {
    "max_words": 220,
    "batch_size": 64,
    "learning_rate": 0.002,
    "style_weights": "editor=1.5",
}
# Long reads often come to their point late, so the model ends on them, and reads further.
FINISH: dict[str, Any] = {
    "max_words": 512,
    "epochs": 1,
    "batch_size": 64,
    "learning_rate": 0.0004,
    "style_weights": "community=0.25,statement=0.03,inner_question=0.1",
}


def prepared(corpus_dir: Path, directory: Path) -> qhg.Corpus:
    if (directory / MANIFEST).exists():
        return qhg.Corpus.load(directory)
    files = [corpus_dir / "train.jsonl.gz", corpus_dir / "plain.jsonl.gz"]
    mined = inner_questions.inner_question_pairs(read_rows(files))
    return qhg.prepare(
        itertools.chain(files, mined),
        dev=corpus_dir / "dev.jsonl.gz",
        test=corpus_dir / "test.jsonl.gz",
        output_dir=directory,
        vocabulary_size=40_000,
        max_headline_words=32,
    )


def starting_point(corpus: qhg.Corpus, vectors: Path) -> dict[str, Any]:
    if _INIT_FROM.value:
        return {"init_from": _INIT_FROM.value}
    if not vectors.exists():
        trained = word_vectors.train_word2vec(
            corpus, SIZES["embedding_dim"], workers=joblib.cpu_count()
        )
        word_vectors.save_word_vectors(trained, vectors)
    return SIZES | {"embeddings": str(vectors)}


def without_inner_questions(model: qhg.DASeq2Seq) -> qhg.DASeq2Seq:
    """That style is there to teach the others, and is not one to offer users."""
    styles = [style for style in model.vocabulary.styles if style.name != inner_questions.STYLE]
    return model.with_vocabulary(dataclasses.replace(model.vocabulary, styles=styles))


def main(_: list[str]) -> None:
    logging.getLogger("gensim").setLevel(logging.WARNING)
    work = Path(_WORK_DIR.value)
    corpus = prepared(Path(_CORPUS_DIR.value), work / "corpus")
    start = starting_point(corpus, work / "word2vec.bin")
    stages: dict[Path, dict[str, Any]] = {
        work / "model": RECIPE | start | {"epochs": _EPOCHS.value},
        work / "finish": FINISH | {"init_from": str(work / "model")},
    }
    for directory, settings in stages.items():
        model = qhg.train(corpus, directory, max_minutes=_MAX_MINUTES.value, **settings)
        if read_progress(directory / CHECKPOINT_FILE).epoch < settings["epochs"]:
            return
    storage.save_for_use(without_inner_questions(model), work / "full.keras")
    storage.shrink(work / "full.keras", _OUTPUT.value)


if __name__ == "__main__":
    app.run(main)
