"""Has a model's own candidates read blind, and keeps each one's features with its verdict.

python -m experiments.bundled.verdicts sheet --corpus_dir=corpora/zh
python -m experiments.bundled.verdicts keep

In between, a reader types verdicts as for `experiments.blind_reading`. The articles are those that
training holds out. What is kept quotes no text.
"""

import json
import sys
from pathlib import Path

import pandas
from absl import app, flags

import qhg
from experiments.blind_reading.sheet import Written, write_sheet
from experiments.blind_reading.verdicts import read_verdicts
from experiments.bundled import corpus
from experiments.bundled.ranker import VERDICTS_FILE, pools_of
from qhg.files import write_json
from qhg.generation.critic import BERT_FEATURES
from qhg.generation.ranking import Ranker

_CORPUS_DIR = flags.DEFINE_string(
    "corpus_dir", "corpora/zh", "sheet: see `experiments.train_bundled`."
)
_MODEL_DIR = flags.DEFINE_string("model_dir", "bundled", "sheet: the model that writes.")
_DIRECTORY = flags.DEFINE_string("directory", "runs/bundled/reading", "Holds the sheet.")
_ARTICLES = flags.DEFINE_integer("articles", 640, "sheet: how many.")
_PARTS = flags.DEFINE_integer("parts", 8, "sheet: divides it among this many readers.")

_FEATURES_FILE = "features.json"


def sheet(directory: Path) -> None:
    stories = corpus.held_out_stories(Path(_CORPUS_DIR.value))
    articles = [story.article for story in stories[:: len(stories) // _ARTICLES.value or 1]]
    articles = articles[: _ARTICLES.value]
    model = qhg.load(_MODEL_DIR.value)
    model.generator.ranker = Ranker(0, dict.fromkeys(BERT_FEATURES, 0))  # So that all are measured.
    pools = pools_of(model, articles, corpus.QUESTION)
    written = [Written([each.text for each in pool]) for pool in pools]
    write_sheet(articles, {"model": written}, directory, _PARTS.value)
    write_json(directory / _FEATURES_FILE, [{c.text: c.features for c in pool} for pool in pools])


def keep(directory: Path) -> None:
    features = json.loads((directory / _FEATURES_FILE).read_text("utf-8"))
    rows = [
        {"article": row, "verdict": verdict, **features[row][headline]}
        for row, headline, verdict in read_verdicts(directory)
    ]
    pandas.DataFrame(rows).round(3).to_csv(VERDICTS_FILE, index=False, float_format="%g")


def main(argv: list[str]) -> None:
    if not (action := {"sheet": sheet, "keep": keep}.get(" ".join(argv[1:]))):
        sys.exit("verdicts: say `sheet` or `keep`. See --help.")
    action(Path(_DIRECTORY.value))


if __name__ == "__main__":
    app.run(main)
