"""Fine-tunes the bundled model on 500 pairs of a new style, and trains from nothing on the same.

python -m experiments.fine_tuning --corpus_dir=corpora/zh

The newsroom is simulated: its house style is an editor's headline cut down to the question alone.
"""

import random
import re
import tempfile
import time
from pathlib import Path

from absl import app, flags

import qhg
from experiments.scoring import Example, report, score_by_style, write_headlines
from qhg.io.readers import ARTICLE, HEADLINE, STYLE, read_rows
from qhg.text.article import Article
from qhg.text.cleaning import clean_headline

_CORPUS_DIR = flags.DEFINE_string("corpus_dir", None, "Holds train, dev and test.", required=True)
_OUTPUT = flags.DEFINE_string("output", None, "A JSON file for the scores.")

_STYLE = "question_only"
_QUESTION = re.compile("[^，：！？]{8,}？")
_SIZES = {"train": 500, "dev": 100, "test": 300}


def newsroom(split: str) -> list[dict[str, str]]:
    pairs = [
        {"article": row.text(ARTICLE), "headline": question[0], "kind": _STYLE}
        for row in read_rows(Path(_CORPUS_DIR.value, f"{split}.jsonl.gz"))
        if row.label(STYLE) == "editor"
        and (question := _QUESTION.search(clean_headline(row.text(HEADLINE))))
    ]
    return random.Random(0).sample(pairs, _SIZES[split])


def main(_: list[str]) -> None:
    test = [
        Example(pair["article"], pair["headline"], _STYLE, Article.from_text(pair["article"]))
        for pair in newsroom("test")
    ]
    results = {"bundled": score_by_style(test, write_headlines(qhg.load(), test))[_STYLE]}
    with tempfile.TemporaryDirectory() as work:
        corpus = qhg.prepare(newsroom("train"), dev=newsroom("dev"), output_dir=Path(work, "data"))
        runs: dict[str, dict] = {
            "fine_tuned": {"init_from": "bundled"},
            "from_nothing": {"epochs": 12, "batch_size": 16},
        }
        for name, settings in runs.items():
            began = time.monotonic()
            model = qhg.train(corpus, Path(work, name), **settings)
            seconds = round(time.monotonic() - began)
            scores = score_by_style(test, write_headlines(model, test))[_STYLE]
            results[name] = scores | {"training_seconds": seconds}
    report(results, _OUTPUT.value)


if __name__ == "__main__":
    app.run(main)
