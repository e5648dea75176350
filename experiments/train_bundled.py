"""Trains the bundled Chinese model. Run it again after a stop, and it goes on from there.

python -m experiments.train_bundled --corpus_dir=corpora/zh --output_dir=qhg/pretrained
"""

import functools
import logging
from pathlib import Path

from absl import app, flags

import qhg
from experiments.bundled import bert, critic, ranker, writer
from qhg.files import write_json
from qhg.generation.critic import BERT_FILE, PATTERN_FILE
from qhg.generation.ranking import RANKER_FILE
from qhg.models import storage

_CORPUS_DIR = flags.DEFINE_string(
    "corpus_dir", None, "Holds the .jsonl.gz files that the model's card lists.", required=True
)
_WORK_DIR = flags.DEFINE_string("work_dir", "runs/bundled", "Keeps each finished stage.")
_OUTPUT_DIR = flags.DEFINE_string("output_dir", "runs/bundled/out", "For the files that ship.")
_BERT = flags.DEFINE_string("bert", bert.NAME, "On Hugging Face, or a folder.")
_WRITER = flags.DEFINE_string("writer", None, "A trained model, which then only gets a ranker.")
_CRITICS = flags.DEFINE_bool("critics", True, "Fits the two critics, which need no model.")

_PUBLISHED_STYLES = ("editor", "community")


def main(_: list[str]) -> None:
    logging.getLogger("gensim").setLevel(logging.WARNING)
    corpus_dir, work, output = (Path(each.value) for each in (_CORPUS_DIR, _WORK_DIR, _OUTPUT_DIR))
    if _CRITICS.value:
        critic.fit_bert(corpus_dir, output / BERT_FILE, _BERT.value)
        critic.fit_patterns(corpus_dir, output / PATTERN_FILE)
    model = qhg.load(_WRITER.value) if _WRITER.value else writer.train(corpus_dir, work)
    model = model.with_vocabulary(model.vocabulary, max_words=writer.WORDS_READ)

    (plain, plain_figures), (full, figures) = map(ranker.fit_to_verdicts, (False, True))
    write_json(output / RANKER_FILE, plain)
    write_json(ranker.FIGURES_FILE, {"with_bert": figures, "without_bert": plain_figures})
    model.ranker = full | {"styles": dict.fromkeys(_PUBLISHED_STYLES, {})}
    fit = functools.partial(ranker.fit_to_references, model, corpus_dir / "dev.jsonl.gz")
    model.ranker = full | {
        "styles": {name: fit(name, plain["weights"]) for name in _PUBLISHED_STYLES}
    }
    storage.save_for_use(model, work / "full.keras")
    storage.shrink(work / "full.keras", output / storage.BUNDLED_FILE)


if __name__ == "__main__":
    app.run(main)
