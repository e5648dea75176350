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

_FIRST_STEPS = 10
_READING_SECONDS = 1.0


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
    """Advances `progress` with each step of one epoch, saves it on time, and stops when told.

    Reading the loss makes the host wait for a GPU, so after the first few steps it is read only
    once a second, and before anything is saved.
    """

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
        self._saved_at = self._began_at = self._read_at = time.monotonic()
        self._used_before = time.process_time()

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._began_at, self._used_before = time.monotonic(), time.process_time()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        now = time.monotonic()
        is_due = now - self._saved_at >= self._checkpoint_seconds
        if is_due or batch < _FIRST_STEPS or now - self._read_at >= _READING_SECONDS:
            self._read(logs)
        self._progress.batch += 1
        self._progress.training_seconds += time.monotonic() - self._began_at
        self._progress.processor_seconds += time.process_time() - self._used_before
        self._bar.update()
        if self._should_stop():
            self.model.stop_training = True
        elif is_due:
            self.model  # noqa: B018  Under JAX, asking for it puts the weights back into it.
            self._save()
            self._saved_at = time.monotonic()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._read(logs)

    def _read(self, logs: Any) -> None:
        """The logs are running means, so one bad step shows in all that follow."""
        if not math.isfinite(loss := float(logs["loss"])):
            raise InputError(
                f"The loss became {loss} in epoch {self._progress.epoch + 1}. The last "
                "good checkpoint and model are kept. Try a lower learning_rate in a new model_dir."
            )
        self._bar.set_postfix(perplexity=f"{float(logs['perplexity']):.1f}", refresh=False)
        self._read_at = time.monotonic()


class Unhurried(keras.callbacks.CallbackList):
    """Hands each step's logs on as tensors. Keras's own list copies them to the host."""

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        for callback in self.callbacks:
            callback.on_train_batch_end(batch, logs)
