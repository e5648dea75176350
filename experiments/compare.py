"""Trains, decodes and scores systems with equal data, steps and settings.

python -m experiments.compare --flagfile=experiments/table3.flags

What is finished is skipped, and what is not resumes. The flags of `qhg train` go to every system
that has the setting and does not fix it.
"""

import logging
import sys
from pathlib import Path
from typing import Any, cast

import more_itertools
from absl import app, flags

from experiments.comparison.earlier import kept_rows
from experiments.comparison.runs import Run, finish_all
from experiments.comparison.scores import score_rows
from experiments.comparison.systems import SYSTEMS
from experiments.comparison.tables import tables
from qhg.cli import train
from qhg.cli.options import named
from qhg.data.corpus import Corpus, split_file
from qhg.errors import InputError
from qhg.evaluation.metrics import check_counts
from qhg.evaluation.table import Table
from qhg.files import write_json, write_text
from qhg.io.readers import PREDICTION, BadRows, read_rows
from qhg.io.readers.matching import drop_spare_blank_lines, match_rows, text_of
from qhg.training.settings import TrainingSettings

FLAGS = flags.FLAGS
flags.DEFINE_string("data_dir", None, "A prepared corpus with a test split.", required=True)
flags.DEFINE_string("output_dir", "runs/comparison", "Keeps the runs, scores and tables.")
flags.DEFINE_string("results", "results", "The name of the JSON file and the tables there.")
flags.DEFINE_list("systems", list(SYSTEMS)[:13], f"Any of: {', '.join(SYSTEMS)}.")
flags.DEFINE_list("repeated", [], "The systems that train with `repeats` seeds, not one.")
flags.DEFINE_integer("repeats", 3, "How many seeds those have.", lower_bound=1)
flags.DEFINE_multi_string("add", [], "name=file: add a row from predictions for the test split.")
flags.DEFINE_string("keep", None, "An earlier results.json, whose rows need not run again.")
flags.DEFINE_string("against", "seq2seq_hierarchical", "The t-tests' baseline. It always runs.")
flags.DEFINE_enum("paper_table", None, ["3", "6"], "The paper's table to show beside ours.")
flags.DEFINE_integer("beam_size", 4, "Hypotheses kept in each search.", lower_bound=1)
flags.DEFINE_integer("jobs", 1, "Runs at once. On a CPU, use one for each core.", lower_bound=1)
train.define_settings(FLAGS, without=("model", "init_from", "max_minutes", "strategy"))


def chosen_systems() -> list[str]:
    """With the t-tests' baseline, unless `--add` supplies it."""
    baseline = [] if FLAGS.against in named(FLAGS, "add") else [FLAGS.against]
    return list(dict.fromkeys([*FLAGS.systems, *baseline]))


def plan(corpus: Corpus, output_dir: Path) -> list[Run]:
    systems = chosen_systems()
    if unknown := [name for name in systems + FLAGS.repeated if name not in SYSTEMS]:
        raise InputError(f"Unknown system {unknown[0]!r}. Choose from: {', '.join(SYSTEMS)}.")
    shared = train.settings_of(FLAGS)
    if any(not SYSTEMS[name].rule for name in systems):
        shared |= _shared_vectors(corpus, output_dir, TrainingSettings(**shared).resolved())

    # Every first seed comes before any second, so that a table has all its rows early.
    runs = [
        Run(name, FLAGS.seed + repeat, corpus, output_dir, shared, FLAGS.beam_size)
        for repeat in range(FLAGS.repeats)
        for name in systems
        if not repeat or name in FLAGS.repeated and not SYSTEMS[name].rule
    ]
    for run in runs:
        TrainingSettings(**run.settings)
    return runs


def _shared_vectors(corpus: Corpus, output_dir: Path, settings: Any) -> dict[str, str]:
    """word2vec is trained once, so that all systems start from the same vectors."""
    if settings.embeddings or not settings.word2vec_epochs:
        return {}
    name = f"{corpus.fingerprint[:8]}-{settings.embedding_dim}-{settings.word2vec_epochs}"
    if not (path := output_dir.resolve() / f"word2vec-{name}.bin").exists():
        from qhg.data import word_vectors

        vectors = word_vectors.train_word2vec(
            corpus, settings.embedding_dim, epochs=settings.word2vec_epochs
        )
        word_vectors.save_word_vectors(vectors, path)
    return {"embeddings": str(path)}


def added_row(name: str, path: str, corpus: Corpus) -> list[dict[str, Any]]:
    if name in SYSTEMS:
        raise InputError(f"{name} is a system already. Give --add another name.")
    rows = list(read_rows(path, [PREDICTION]))
    drop_spare_blank_lines(rows, corpus.size("test"))
    check_counts(corpus.size("test"), len(rows))
    references = list(read_rows(corpus.directory / split_file("test")))
    rows = match_rows(references, rows, [PREDICTION])
    headlines = [text_of(row, PREDICTION, BadRows(True), may_be_blank=True) for row in rows]
    return [{"headlines": headlines}]


def compare() -> None:
    corpus, output_dir = Corpus.load(FLAGS.data_dir), Path(FLAGS.output_dir)
    runs = plan(corpus, output_dir)
    added = {name: added_row(name, path, corpus) for name, path in named(FLAGS, "add").items()}
    kept = kept_rows(FLAGS.keep, runs, FLAGS.against) if FLAGS.keep else {}
    runs = [run for run in runs if run.system not in kept]
    finish_all([run for run in runs if not run.outcome()], FLAGS.jobs)

    outcomes = more_itertools.map_reduce(runs, lambda run: run.system, Run.outcome)
    scored = score_rows(corpus, cast(dict, outcomes) | added, FLAGS.against)
    row_of = kept | {row["system"]: row for row in scored}
    rows = [row_of[name] for name in [*chosen_systems(), *added]]
    shown = tables(rows, FLAGS.paper_table)
    write_json(output_dir / f"{FLAGS.results}.json", rows, indent=1)
    for suffix, form in (("md", Table.markdown), ("tex", Table.latex)):
        write_text(output_dir / f"{FLAGS.results}.{suffix}", "\n\n".join(map(form, shown)) + "\n")
    print(*shown, sep="\n\n")


def main(_: list[str]) -> None:
    logging.getLogger("gensim").setLevel(logging.WARNING)
    try:
        compare()
    except (InputError, OSError) as error:
        sys.exit(f"compare: {error}")


if __name__ == "__main__":
    app.run(main)
