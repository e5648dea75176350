"""Trains `zh-large` or `en`. Run it again after a stop, and it goes on from there.

python -m experiments.train_pretrained --model=zh-large --corpus_dir=corpora/zh --bfloat16
"""

import shutil
from pathlib import Path

from absl import app, flags

import qhg
from experiments.bundled import spans
from experiments.bundled.ranker import FIGURES_FILE, fit_to_verdicts
from experiments.pretrained import critic, ranker, tuning, writer
from experiments.pretrained.recipes import RECIPES
from qhg.files import write_json
from qhg.models import storage

_MODEL = flags.DEFINE_enum("model", None, list(RECIPES), "Which to train.", required=True)
_CORPUS_DIR = flags.DEFINE_string("corpus_dir", None, "See the model's card.", required=True)
_BACKBONE = flags.DEFINE_string("backbone", None, "Another checkpoint of the same kind.")
_WORK_DIR = flags.DEFINE_string("work_dir", None, "Keeps the progress; by default, runs/MODEL.")
_OUTPUT_DIR = flags.DEFINE_string("output_dir", None, "For MODEL.keras; by default, work_dir.")
_BFLOAT16 = flags.DEFINE_bool("bfloat16", False, "Twice as fast on a processor that has it.")


def main(_: list[str]) -> None:
    name, corpus_dir = _MODEL.value, Path(_CORPUS_DIR.value)
    recipe, work = RECIPES[name], Path(_WORK_DIR.value or f"runs/{name}")
    dtype = "mixed_bfloat16" if _BFLOAT16.value else "float32"
    work.mkdir(parents=True, exist_ok=True)
    if not (written := work / "writer.keras").exists():
        # These are an earlier writer's.
        shutil.rmtree(work / "readings", ignore_errors=True)
        (work / "tuned.npz").unlink(missing_ok=True)
        writer.train(recipe, corpus_dir, _BACKBONE.value or recipe.BACKBONE, dtype, written)

    model = qhg.load(written).copy(dtype=dtype, ranker=recipe.PARTNER)
    articles = recipe.training_articles(corpus_dir)
    own = list(spans.read(recipe.VERDICTS_FILE, articles).items())
    # The latest verdicts are kept from the critic, so that the ranker learns how far to trust it.
    judged = recipe.earlier_verdicts(articles) | dict(own[: -recipe.RANKER_ARTICLES])
    if isinstance(model, qhg.BertHeadlineModel):
        model = tuning.train(model, judged, recipe.later_questions(corpus_dir), work / "tuned.npz")
    else:  # English has too few verdicts to move the adapters by.
        critic.train(model, list(critic.readings(model, judged, work / "readings")))

    table = ranker.table_of(model, dict(own[-recipe.RANKER_ARTICLES :]))
    table.to_csv(work / "ranker.csv", index=False)
    weights, figures = fit_to_verdicts(table)
    model.ranker = weights | recipe.PARTNER
    plain = fit_to_verdicts(table.filter(regex="^(?!critic_)"))[1]
    figures_file = FIGURES_FILE.with_stem(f"ranker_{name.replace('-', '_')}")
    write_json(figures_file, {"with_critic": figures, "without_critic": plain})
    storage.save_for_use(model, work / "full.keras")
    storage.shrink(work / "full.keras", Path(_OUTPUT_DIR.value or work, f"{name}.keras"))


if __name__ == "__main__":
    app.run(main)
