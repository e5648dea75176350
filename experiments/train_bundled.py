"""Trains the bundled Chinese model. Run it again after a stop, and it goes on from there.

python -m experiments.train_bundled --corpus_dir=corpora/zh --output_dir=qhg/pretrained
"""

import functools
import logging
from pathlib import Path

from absl import app, flags

import qhg
from experiments.bundled import corpus, critic, measuring, ranker, writer
from qhg.files import write_json
from qhg.generation.critic import CRITIC_FILE
from qhg.generation.ranker import RANKER_FILE, Ranker
from qhg.models import storage

_CORPUS_DIR = flags.DEFINE_string(
    "corpus_dir", None, "Holds the .jsonl.gz files that the model's card lists.", required=True
)
_WORK_DIR = flags.DEFINE_string("work_dir", "runs/bundled", "Keeps each finished stage.")
_OUTPUT_DIR = flags.DEFINE_string("output_dir", "runs/bundled/out", "For the files that ship.")
_WRITER = flags.DEFINE_string("writer", None, "A trained model, which then only gets a ranker.")

_PUBLISHED_STYLES = ("editor", "community")
# The latest verdicts are kept from the critic, so that the ranker learns how far to trust it.
_RANKER_BATCHES = 31


def main(_: list[str]) -> None:
    logging.getLogger("gensim").setLevel(logging.WARNING)
    corpus_dir, work, output = (Path(each.value) for each in (_CORPUS_DIR, _WORK_DIR, _OUTPUT_DIR))
    output.mkdir(parents=True, exist_ok=True)
    model = qhg.load(_WRITER.value) if _WRITER.value else writer.train(corpus_dir, work)
    model = model.with_vocabulary(model.vocabulary, max_words=writer.WORDS_READ)
    model.ranker = leads = {"lead_styles": {corpus.QUESTION: writer.LEAD_WORDS}}

    judged = measuring.read_judged(story.article for story in corpus.training_stories(corpus_dir))
    batches = list(measuring.measured(model, judged, corpus.QUESTION))
    trained = critic.train(model, batches[:-_RANKER_BATCHES])
    trained.store(output / CRITIC_FILE)
    table = ranker.table_of(model, trained, batches[-_RANKER_BATCHES:])
    general, figures = ranker.fit_to_verdicts(table)
    plain = ranker.fit_to_verdicts(table.filter(regex="^(?!critic_)"))[1]
    write_json(output / RANKER_FILE, general)
    write_json(ranker.FIGURES_FILE, {"with_critic": figures, "without_critic": plain})

    model.ranker = general | leads
    model.generator.ranker = Ranker(model, trained)
    fit = functools.partial(ranker.fit_to_references, model, corpus_dir / "dev.jsonl.gz")
    styles = {name: fit(name, general["weights"]) for name in _PUBLISHED_STYLES}
    model.ranker = general | leads | {"styles": styles}
    storage.save_for_use(model, work / "full.keras")
    storage.shrink(work / "full.keras", output / storage.BUNDLED_FILE)


if __name__ == "__main__":
    app.run(main)
