"""One system with one seed: trained, and its test headlines written down."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import joblib

from experiments.comparison.systems import DASEQ2SEQ_ONLY, SYSTEMS
from qhg.cli import runtime
from qhg.data.corpus import Corpus
from qhg.errors import InputError
from qhg.files import check_format_version, write_json
from qhg.generation.controls import DEFAULT_BATCH_SIZE, Controls
from qhg.text.article import Article
from qhg.text.languages import ENGLISH
from qhg.training.checkpoint import read_progress
from qhg.training.settings import TrainingSettings

FORMAT_VERSION = 1
OUTCOME_FILE = "outcome.json"


@dataclasses.dataclass(frozen=True)
class Run:
    """`shared` holds the settings of `qhg.train` that every system gets."""

    system: str
    seed: int
    corpus: Corpus
    output_dir: Path
    shared: dict[str, Any]
    beam_size: int

    @property
    def directory(self) -> Path:
        return self.output_dir / "runs" / f"{self.system}-{self.seed}"

    @property
    def settings(self) -> dict[str, Any]:
        system = SYSTEMS[self.system]
        if system.rule:
            return {}
        settings = self.shared | system.settings | {"seed": self.seed}
        if not system.settings["model"].startswith("daseq2seq"):
            return {name: value for name, value in settings.items() if name not in DASEQ2SEQ_ONLY}
        # Left open, it would let an older run in the same folder go on with another scaling.
        default = "none" if settings.get("scale_self_attention") is False else "normalized"
        return settings | {"score_scaling": settings.get("score_scaling") or default}

    def outcome(self) -> dict[str, Any] | None:
        """What a finished run wrote down, if it was asked for just what this one is."""
        if not (path := self.directory / OUTCOME_FILE).exists():
            return None
        stored = json.loads(path.read_text("utf-8"))
        check_format_version(stored, FORMAT_VERSION, str(path))
        return stored if stored["asked"] == self.asked() else None

    def finish(self) -> None:
        articles = list(articles_to_test(self.corpus))
        rule = SYSTEMS[self.system].rule
        found = {"headlines": rule(self.corpus).write(articles)} if rule else self._learn(articles)
        stamp = {"format_version": FORMAT_VERSION, "asked": self.asked()}
        write_json(self.directory / OUTCOME_FILE, stamp | found)

    def asked(self) -> dict[str, Any]:
        usual = dataclasses.asdict(TrainingSettings())
        changed = {name: value for name, value in self.settings.items() if value != usual[name]}
        changed.pop("checkpoint_minutes", None)
        if SYSTEMS[self.system].rule:
            changed = SYSTEMS[self.system].settings
        elif changed.get("score_scaling") == _unrecorded_scaling(usual | changed):
            changed.pop("score_scaling", None)
        return {"corpus": self.corpus.fingerprint, "beam_size": self.beam_size, **changed}

    def _learn(self, articles: Sequence[Article]) -> dict[str, Any]:
        runtime.prefer_fast_kernels()
        runtime.start_backend()
        from qhg.training import run

        model = run.train(self.corpus, self.directory, **self.settings)
        progress = read_progress(self.directory / run.CHECKPOINT_FILE)
        # One plain search each: reranking is no part of any model.
        controls = Controls(beam_size=self.beam_size, rerank=False)
        found = model.generator.write(articles, 1, controls, DEFAULT_BATCH_SIZE)
        return {
            "parameters": model.count_params(),
            "steps": progress.history[-1]["step"],
            "training_seconds": progress.training_seconds,
            "processor_seconds": progress.processor_seconds,
            "dev_perplexity": progress.best_perplexity,
            "headlines": [candidates[0].text if candidates else "" for candidates in found],
        }


def _unrecorded_scaling(settings: dict[str, Any]) -> str | None:
    """What a stored row with these settings had if it names no `score_scaling`."""
    stored = {name: value for name, value in settings.items() if name != "score_scaling"}
    return TrainingSettings().resuming(stored)[1]["score_scaling"]


def articles_to_test(corpus: Corpus) -> Iterable[Article]:
    """Already segmented. Each asks for its own headline's style."""
    language = corpus.vocabulary.text
    for pair in corpus.pairs("test"):
        cased = language.clean(pair.article) if language is ENGLISH else ""
        yield Article(pair.sentences, corpus.vocabulary.find_style(pair.style), cased, language)


def finish_all(runs: Sequence[Run], jobs: int) -> None:
    """Several at once share the cores out, which on a CPU is quicker than one after another."""
    if jobs == 1:
        for run in runs:
            _finish(run)
        return
    runtime.limit_threads(max(joblib.cpu_count() // jobs, 1))
    with ProcessPoolExecutor(jobs, max_tasks_per_child=1) as pool:
        list(pool.map(_finish, runs))


def _finish(run: Run) -> None:
    try:
        if not run.outcome():
            run.finish()
    except InputError as error:
        raise InputError(f"{run.system}, seed {run.seed}: {error}") from error
