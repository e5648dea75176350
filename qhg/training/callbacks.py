"""What happens between the steps of a run: progress, timed checkpoints and stopping."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import keras
from tqdm.auto import tqdm

from qhg.errors import InputError
from qhg.training.checkpoint import Progress


class StopRequest:
    """Turns Ctrl-C and SIGTERM into a stop after the current step. A second one acts at once."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._usual: dict[int, Any] = {}

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                # A shell's background job ignores Ctrl-C, and must go on doing so.
                if signal.getsignal(number) != signal.SIG_IGN:
                    self._usual[number] = signal.signal(number, self._receive)
        try:
            yield
        finally:
            self._restore()

    def _receive(self, number: int, frame: Any) -> None:
        self.signal = number
        self._restore()

    def _restore(self) -> None:
        while self._usual:
            signal.signal(*self._usual.popitem())


class StepKeeper(keras.callbacks.Callback):
    """Advances `progress` with each step of one epoch, saves it on time, and stops when told."""

    def __init__(
        self,
        progress: Progress,
        bar: tqdm,
        save: Callable[[], None],
        checkpoint_seconds: float,
        should_stop: Callable[[], bool],
    ) -> None:
        super().__init__()
        self._progress = progress
        self._bar = bar
        self._save = save
        self._checkpoint_seconds = checkpoint_seconds
        self._should_stop = should_stop
        self._saved_at = self._began_at = time.monotonic()

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._began_at = time.monotonic()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise InputError(
                f"The loss became {logs['loss']} in epoch {self._progress.epoch + 1}. The last "
                "good checkpoint and model are kept. Try a lower learning_rate in a new model_dir."
            )
        self._progress.batch += 1
        self._progress.training_seconds += time.monotonic() - self._began_at
        self._bar.set_postfix(perplexity=f"{logs['perplexity']:.1f}", refresh=False)
        self._bar.update()
        if self._should_stop():
            self.model.stop_training = True
        elif time.monotonic() - self._saved_at >= self._checkpoint_seconds:
            self._save()
            self._saved_at = time.monotonic()
