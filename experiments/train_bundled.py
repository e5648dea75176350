"""Trains the bundled Chinese model. Run it again after a stop, and it goes on from there.

python -m experiments.train_bundled --corpus_dir=corpora/zh --output_dir=qhg/pretrained
"""

import functools
import logging
from pathlib import Path

from absl import app, flags

import qhg
from experiments.bundled import corpus, critic, invented, measuring, preferences, ranker, writer
from qhg.files import write_json
from qhg.generation.critic import CRITIC_FILE, Critic
from qhg.generation.ranker import RANKER_FILE, Ranker
from qhg.models import storage

_CORPUS_DIR = flags.DEFINE_string(
    "corpus_dir", None, "Holds the .jsonl.gz files that the model's card lists.", required=True
)
_WORK_DIR = flags.DEFINE_string("work_dir", "runs/bundled", "Keeps each finished stage.")
_OUTPUT_DIR = flags.DEFINE_string("output_dir", "runs/bundled/out", "For the files that ship.")
_WRITER = flags.DEFINE_string("writer", None, "A writer that has yet to learn from the verdicts.")

_PUBLISHED_STYLES = ("editor", "community")
# The writer and the critic never see the latest verdicts, so the ranker learns their worth.
_RANKER_ARTICLES = 1192


def main(_: list[str]) -> None:
    logging.getLogger("gensim").setLevel(logging.WARNING)
    corpus_dir, work, output = (Path(each.value) for each in (_CORPUS_DIR, _WORK_DIR, _OUTPUT_DIR))
    for folder in (work, output):
        folder.mkdir(parents=True, exist_ok=True)
    model = qhg.load(_WRITER.value) if _WRITER.value else writer.train(corpus_dir, work)
    model = model.with_vocabulary(model.vocabulary, max_words=writer.WORDS_READ)
    model.ranker = leads = {"lead_styles": {corpus.QUESTION: writer.LEAD_WORDS}}

    stories = corpus.training_stories(corpus_dir)
    judged = [
        *measuring.read_judged([*(each.article for each in stories), *invented.read()]).items()
    ]
    earlier, latest = dict(judged[:-_RANKER_ARTICLES]), dict(judged[-_RANKER_ARTICLES:])
    # The critic reads the untuned writer's probabilities, which have not seen its answers.
    if not (work / CRITIC_FILE).exists():
        batches = list(measuring.measured(model, earlier, corpus.QUESTION))
        critic.train(model, batches).store(work / CRITIC_FILE)
    if not (work / "tuned.keras").exists():
        storage.save_for_use(preferences.train(model, stories, earlier), work / "tuned.keras")
    model, trained = qhg.load(work / "tuned.keras"), Critic.load(work / CRITIC_FILE)
    trained.store(output / CRITIC_FILE)
    table = ranker.table_of(
        model, trained, list(measuring.measured(model, latest, corpus.QUESTION))
    )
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
