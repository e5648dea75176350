"""Has a writer's own candidates read blind, and adds their verdicts to its file in `labels`.

python -m experiments.pretrained.verdicts sheet --model=en --corpus_dir=corpora/en
python -m experiments.pretrained.verdicts keep --model=en --corpus_dir=corpora/en

In between, a reader types verdicts as for `experiments.blind_reading`. The articles are training
articles whose questions the writer has not seen.
"""

import json
import random
import sys
from pathlib import Path
from types import ModuleType

from absl import app, flags

import qhg
from experiments.blind_reading.sheet import Written, write_sheet
from experiments.blind_reading.verdicts import read_verdicts
from experiments.bundled import spans
from experiments.bundled.ranker import pools_of
from experiments.pretrained.batches import STYLE
from experiments.pretrained.recipes import RECIPES
from qhg.files import write_json

_MODEL = flags.DEFINE_enum("model", None, list(RECIPES), "Whose labels.", required=True)
_CORPUS_DIR = flags.DEFINE_string("corpus_dir", None, "Its corpus.", required=True)
_WRITER = flags.DEFINE_string("writer", None, "sheet: a model's file; by default, the shipped one.")
_DIRECTORY = flags.DEFINE_string("directory", "runs/reading", "Holds the sheet.")
_ARTICLES = flags.DEFINE_integer("articles", 500, "sheet: how many.")
_PARTS = flags.DEFINE_integer("parts", 4, "sheet: divides it among this many readers.")
_SEED = flags.DEFINE_integer("seed", 0, "sheet: chooses the articles.")
_BEAM_SIZE = flags.DEFINE_integer(
    "beam_size", 4, "sheet: a wider one has more of the writer's own."
)
_BFLOAT16 = flags.DEFINE_bool("bfloat16", False, "sheet: quicker on a processor that has it.")

_ARTICLES_FILE = "articles.json"
_OPENING = {"zh": 320, "en": 620}
# A writer that has no critic yet must still run the searches that a critic will choose from.
_BY_LIKELIHOOD = {"bias": 0.0, "weights": {"mean_log_probability": 1.0}}


def sheet(recipe: ModuleType, corpus_dir: Path, directory: Path) -> None:
    articles = recipe.training_articles(corpus_dir)
    taken = recipe.questions(corpus_dir, "train").keys() | recipe.earlier_verdicts(articles).keys()
    taken |= spans.read(recipe.VERDICTS_FILE, articles).keys()
    fresh = [article for article in articles if article not in taken]
    chosen = random.Random(_SEED.value).sample(fresh, _ARTICLES.value)
    dtype = "mixed_bfloat16" if _BFLOAT16.value else "float32"
    ranker = _BY_LIKELIHOOD | recipe.PARTNER
    model = qhg.load(_WRITER.value or _MODEL.value).copy(ranker=ranker, dtype=dtype)
    pools = pools_of(model, chosen, STYLE, beam_size=_BEAM_SIZE.value)
    written = [Written([each.text for each in pool]) for pool in pools]
    opening = _OPENING[model.preprocessor.language.code]
    write_sheet(chosen, {"model": written}, directory, _PARTS.value, opening)
    write_json(directory / _ARTICLES_FILE, chosen)


def keep(recipe: ModuleType, corpus_dir: Path, directory: Path) -> None:
    stored = spans.read(recipe.VERDICTS_FILE, recipe.training_articles(corpus_dir))
    rows = [(article, row) for article, own in stored.items() for row in own]
    shown = json.loads((directory / _ARTICLES_FILE).read_text("utf-8"))
    rows += [(shown[row], [text, verdict]) for row, text, verdict in read_verdicts(directory)]
    spans.write(recipe.VERDICTS_FILE, rows)


def main(argv: list[str]) -> None:
    if not (action := {"sheet": sheet, "keep": keep}.get(" ".join(argv[1:]))):
        sys.exit("verdicts: say `sheet` or `keep`. See --help.")
    action(RECIPES[_MODEL.value], Path(_CORPUS_DIR.value), Path(_DIRECTORY.value))


if __name__ == "__main__":
    app.run(main)
