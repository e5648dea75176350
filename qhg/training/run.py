"""`train`: fits a model, keeps the best one, and resumes after a stop."""

import contextlib
import dataclasses
import itertools
import logging
import math
import signal
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import filelock
import keras
from tqdm.auto import tqdm

import qhg
from qhg.data.batches import Batches, Examples
from qhg.data.corpus import Corpus
from qhg.data.encoding import ExampleEncoder
from qhg.data.pairs import Pair
from qhg.errors import InputError
from qhg.files import PathLike, remove_partial_files, write_json, write_text
from qhg.generation.controls import DEFAULT_BATCH_SIZE, Controls
from qhg.models.storage import MODEL_FILE, load, save_for_use
from qhg.models.word_model import WordModel
from qhg.text.article import Article
from qhg.training import factory
from qhg.training.callbacks import ProgressCallback, StopRequest
from qhg.training.checkpoint import Progress, read_progress, restore_variables, save_checkpoint
from qhg.training.cluster import Cluster
from qhg.training.settings import TrainingSettings

CHECKPOINT_FILE = "checkpoint.npz"
FLAGS_FILE = "train.flags"
HISTORY_FILE = "history.json"
WORD_VECTORS_FILE = "word2vec.bin"

_SAMPLE_HEADLINES = 8
_ROUGES = ("rouge1", "rouge2", "rougeL")
_LOGGED = (
    "epoch perplexity dev_perplexity dev_gate_accuracy dev_rougeL dev_beta_entropy "
    "articles_per_second"
).split()

_log = logging.getLogger(__name__)


def train(corpus: Corpus | PathLike, model_dir: PathLike, **settings: Any) -> Any:
    """Trains into `model_dir`, or resumes there, and returns the model of lowest dev perplexity.

    Args:
        corpus: a prepared corpus or its folder.
        settings: the fields of `TrainingSettings`, which are the flags of `qhg train`.
    """
    resolved = TrainingSettings(**settings).resolved()
    corpus = corpus if isinstance(corpus, Corpus) else Corpus.load(corpus)
    if resolved.patience and not corpus.size("dev"):
        raise InputError("patience needs dev pairs, and the corpus has none.")
    if resolved.deterministic:
        factory.require_determinism()
    directory = Path(model_dir)
    cluster = Cluster(resolved.strategy)
    lock = _locked(directory) if cluster.is_chief else contextlib.nullcontext()
    with lock, cluster.detecting_lost_workers():
        _Run(corpus, directory, resolved, cluster).finish()
    return load(directory)


@contextlib.contextmanager
def _locked(directory: Path) -> Iterator[None]:
    directory.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(directory / ".lock", timeout=0):
            remove_partial_files(directory)
            yield
    except filelock.Timeout as error:
        raise InputError(f"Another run is training in {directory}.") from error


class _Run:
    def __init__(
        self, corpus: Corpus, directory: Path, settings: TrainingSettings, cluster: Cluster
    ) -> None:
        self._cluster = cluster
        self._deadline = time.monotonic() + 60 * (settings.max_minutes or math.inf)
        self._corpus = corpus
        self._directory = directory
        self._settings = settings
        self._epochs = cast(int, settings.epochs)
        self._checkpoint = directory / CHECKPOINT_FILE
        self._stop = StopRequest()
        self._progress = self._find_progress()

        keras.utils.set_random_seed(settings.seed)
        with cluster.scope():
            self._model = factory.new_model(corpus, settings)
        self._training, self._dev = self._batches()
        with cluster.scope():
            factory.compile_model(self._model, settings, self._epochs * len(self._training))
        self._start()

    def finish(self) -> None:
        with self._stop.listening():
            while not self._is_done():
                metrics = self._fit_epoch()
                if not self._cluster.any(bool(self._stop.signal)):
                    self._evaluate(metrics)
                    if self._progress.batch == len(self._training):
                        self._progress.epoch, self._progress.batch = self._progress.epoch + 1, 0
                self._save()
                if self._should_stop():
                    break
        if not self._is_done():
            _log.info("Saved at step %d. Run the same command to resume.", self._step())
        elif self._cluster.is_chief and not (self._directory / MODEL_FILE).exists():
            save_for_use(self._model, self._directory / MODEL_FILE)
        elif self._progress.epoch < self._epochs:
            _log.info(
                "Stopped after epoch %d: dev perplexity stopped improving.", self._progress.epoch
            )
        self._cluster.wait_for_all()
        if self._stop.signal:
            signal.raise_signal(self._stop.signal)

    def _is_done(self) -> bool:
        progress, patience = self._progress, self._settings.patience
        if progress.epoch >= self._epochs:
            return True
        # Only the chief keeps the history.
        return patience is not None and self._cluster.any(progress.epochs_since_best() >= patience)

    def _find_progress(self) -> Progress:
        if not self._checkpoint.exists():
            if (self._directory / MODEL_FILE).exists():
                raise InputError(
                    f"{self._directory} has a model but no checkpoint. Choose another model_dir, "
                    f"with init_from={self._directory} to train that model further."
                )
            return Progress(self._corpus.fingerprint, dataclasses.asdict(self._settings))
        progress = read_progress(self._checkpoint)
        self._settings, earlier = self._settings.resuming(progress.settings)
        differences = self._settings.differences(earlier)
        if progress.corpus != self._corpus.fingerprint:
            differences.append(
                f"the corpus in {self._corpus.directory} is not the one it started with"
            )
        if differences:
            raise InputError(
                f"Cannot resume the run in {self._directory}: {'; '.join(differences)}. "
                "Choose another model_dir to start a new run."
            )
        return dataclasses.replace(progress, settings=dataclasses.asdict(self._settings))

    def _start(self) -> None:
        """The chief alone sets up a new run. Every worker then begins from its checkpoint."""
        resumes = self._checkpoint.exists()
        if self._cluster.is_chief:
            if not resumes:
                vectors = self._directory / WORD_VECTORS_FILE
                factory.initialize_embeddings(self._model, self._corpus, self._settings, vectors)
                self._save()
            folders = [f"--data_dir={self._corpus.directory}", f"--model_dir={self._directory}"]
            flags = [*folders, *self._settings.as_flags()]
            write_text(self._directory / FLAGS_FILE, "\n".join(flags) + "\n")
        self._cluster.wait_for_all()
        if not self._checkpoint.exists():
            raise InputError(f"{self._directory} must be on storage that all workers share.")
        if resumes or not self._cluster.is_chief:
            restore_variables(self._checkpoint, self._variables())
        if step := self._step():
            _log.info("Resuming after step %d.", step)

    def _batches(self) -> tuple[Batches, Batches | None]:
        settings, model = self._settings, self._model

        def batches(split: str, **choice: Any) -> Batches:
            encoder: Any = model.preprocessor
            if isinstance(model, WordModel):
                encoder = ExampleEncoder(model.vocabulary, model.max_words)
                encoded: Any = self._corpus.encoded(split, encoder)
            else:
                examples = list(map(encoder.encode_pair, self._corpus.pairs(split)))
                encoded = Examples(examples, list(map(encoder.count_sentences, examples)))
            size = cast(int, settings.batch_size)
            return Batches(encoded, encoder, size, fixed_shapes=settings.jit_compile, **choice)

        weights = settings.weight_of_style()
        training = batches("train", style_weights=weights, share=settings.train_share)
        if not self._corpus.size("dev"):
            _log.warning("The corpus has no dev pairs, so the latest model is kept, not the best.")
            return training, None
        return training, batches("dev")

    def _fit_epoch(self) -> dict[str, float]:
        progress, settings, size = self._progress, self._settings, len(self._training)
        if progress.batch == size:
            return {}
        batches = self._cluster.dataset(
            self._training, settings.seed, progress.epoch, progress.batch
        )
        title = f"Epoch {progress.epoch + 1}/{self._epochs}"
        with tqdm(desc=title, total=size, initial=progress.batch, disable=None, leave=False) as bar:
            seconds = 60 * settings.checkpoint_minutes
            callback = ProgressCallback(
                progress, bar, self._save_and_log, seconds, self._should_stop
            )
            steps = size - progress.batch
            history = self._model.fit(
                batches, steps_per_epoch=steps, callbacks=[callback], shuffle=False, verbose=0
            ).history
        return {name: values[0] for name, values in history.items()}

    def _evaluate(self, metrics: dict[str, float]) -> None:
        """Logs where the run stands, and keeps the model if it is the best so far."""
        progress, model = self._progress, self._model
        if self._dev:
            batches = self._cluster.dataset(self._dev, None, 0)
            measured = model.evaluate(batches, steps=len(self._dev), verbose=0, return_dict=True)
            metrics = metrics | {f"dev_{name}": value for name, value in measured.items()}
        if not self._cluster.is_chief:
            return
        perplexity = metrics.get("dev_perplexity")
        if perplexity is None or perplexity < (progress.best_perplexity or math.inf):
            progress.best_perplexity = perplexity
            save_for_use(model, self._directory / MODEL_FILE)

        if keras.backend.backend() == "tensorflow":
            self._write_board(metrics)
        epoch = progress.epoch + progress.batch / len(self._training)
        seen = self._step() * self._training.pairs_per_epoch / len(self._training)
        speed = seen / progress.training_seconds
        metrics = {"epoch": epoch, "step": self._step(), "articles_per_second": speed, **metrics}
        progress.history.append(metrics)
        write_json(self._directory / HISTORY_FILE, progress.history)
        _log.info(", ".join(f"{name} {metrics[name]:.4g}" for name in _LOGGED if name in metrics))

    def _write_board(self, metrics: dict[str, float]) -> None:
        """Writes headlines for dev pairs, adds their ROUGE to `metrics`, and logs it all."""
        from qhg.training import summaries  # Training under JAX needs no TensorFlow.

        scored = min(self._settings.rouge_pairs, self._corpus.size("dev"))
        # Evenly spaced, since a split may be in order of date or style.
        stride = self._corpus.size("dev") // scored if scored else 1
        split = self._corpus.pairs("dev" if self._dev else "train")
        pairs = list(itertools.islice(split, 0, stride * (scored or _SAMPLE_HEADLINES), stride))
        headlines = self._sample_headlines(pairs)
        if scored:
            language = self._model.preprocessor.language.code
            scores = qhg.evaluate([pair.headline for pair in pairs], headlines, language=language)
            metrics.update({f"dev_{name}": scores[name]["f"] for name in _ROUGES})
        samples = pairs[:_SAMPLE_HEADLINES], headlines[:_SAMPLE_HEADLINES]
        summaries.write_evaluation(self._directory / "logs", self._step(), metrics, *samples)

    def _sample_headlines(self, pairs: Sequence[Pair]) -> list[str]:
        known, language = self._model.preprocessor.find_style, self._model.preprocessor.language
        articles = [
            Article(pair.sentences, known(pair.style), language.clean(pair.article), language)
            for pair in pairs
        ]
        # One plain search: the ranker is not what is being trained.
        written = self._model.generator.write(
            articles, 1, Controls(rerank=False), DEFAULT_BATCH_SIZE
        )
        return [found[0].text if found else "" for found in written]

    def _should_stop(self) -> bool:
        return self._cluster.any(bool(self._stop.signal) or time.monotonic() >= self._deadline)

    def _step(self) -> int:
        return int(self._model.optimizer.iterations.numpy())

    def _variables(self) -> list[Any]:
        """The weights, less a frozen backbone's; dropout's random state; and Adam's moments."""
        unsaved = [*self._model.metrics_variables, *getattr(self._model, "frozen_weights", ())]
        left_out = set(map(id, unsaved))
        own = [variable for variable in self._model.variables if id(variable) not in left_out]
        return own + self._model.optimizer.variables

    def _save(self) -> None:
        if self._cluster.is_chief:
            save_checkpoint(self._checkpoint, self._progress, self._variables())

    def _save_and_log(self) -> None:
        self._save()
        _log.info("Checkpoint at step %d.", self._step())
