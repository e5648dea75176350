"""Has a model's own candidates read blind, and adds their verdicts to `labels/verdicts.tsv.gz`.

python -m experiments.bundled.verdicts sheet --corpus_dir=corpora/zh
python -m experiments.bundled.verdicts keep --corpus_dir=corpora/zh

In between, a reader types verdicts as for `experiments.blind_reading`. The articles are training
articles, real or invented, whose questions the model has not seen.
"""

import json
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from absl import app, flags

import qhg
from experiments.blind_reading.sheet import Written, write_sheet
from experiments.blind_reading.verdicts import read_verdicts
from experiments.bundled import corpus, invented, lead_questions, spans
from experiments.bundled.measuring import VERDICTS_FILE
from experiments.pretrained import chinese
from qhg.files import write_json
from qhg.generation.controls import DEFAULT_BATCH_SIZE
from qhg.text.article import Article

_CORPUS_DIR = flags.DEFINE_string("corpus_dir", "corpora/zh", "See `experiments.train_bundled`.")
_MODEL_DIR = flags.DEFINE_string("model_dir", "bundled", "sheet: the model that writes.")
_DIRECTORY = flags.DEFINE_string("directory", "runs/bundled/reading", "Holds the sheet.")
_ARTICLES = flags.DEFINE_integer("articles", 500, "sheet: how many.")
_INVENTED = flags.DEFINE_integer("invented", 0, "sheet: how many invented ones to add.")
_PARTS = flags.DEFINE_integer("parts", 4, "sheet: divides it among this many readers.")

_WORDS_FILE = "words.json"
_CANDIDATES, _OPENING = 9, 320


def sheet(stories: Iterable[corpus.Story], directory: Path) -> None:
    real = [story.article for story in stories if not story.written]
    made_up = [article for article, headlines in invented.read().items() if not headlines]
    articles = _fresh(real, _ARTICLES.value) + _fresh(made_up, _INVENTED.value)
    random.Random(0).shuffle(articles)
    read = [Article.from_text(article, corpus.QUESTION) for article in articles]
    generator = qhg.load(_MODEL_DIR.value).generator
    pools = generator.write(read, _CANDIDATES, qhg.Controls(), DEFAULT_BATCH_SIZE)
    written = [Written([each.text for each in pool]) for pool in pools]
    write_sheet(articles, {"model": written}, directory, _PARTS.value, _OPENING)
    words = [{each.text: each.words for each in pool} for pool in pools]
    write_json(directory / _WORDS_FILE, list(zip(articles, words, strict=True)))


def _fresh(articles: Sequence[str], count: int) -> list[str]:
    taken = set(lead_questions.read(articles))
    for file in (VERDICTS_FILE, chinese.VERDICTS_FILE):
        taken |= spans.read(file, articles).keys()
    return random.Random(0).sample([each for each in articles if each not in taken], count)


def keep(stories: Iterable[corpus.Story], directory: Path) -> None:
    stored = spans.read(VERDICTS_FILE, [*(story.article for story in stories), *invented.read()])
    rows = [(article, row) for article, own in stored.items() for row in own]
    shown = json.loads((directory / _WORDS_FILE).read_text("utf-8"))
    for row, headline, verdict in read_verdicts(directory):
        article, words = shown[row]
        rows.append((article, [" ".join(words[headline]), verdict]))
    spans.write(VERDICTS_FILE, rows)


def main(argv: list[str]) -> None:
    if not (action := {"sheet": sheet, "keep": keep}.get(" ".join(argv[1:]))):
        sys.exit("verdicts: say `sheet` or `keep`. See --help.")
    action(corpus.training_stories(Path(_CORPUS_DIR.value)), Path(_DIRECTORY.value))


if __name__ == "__main__":
    app.run(main)
