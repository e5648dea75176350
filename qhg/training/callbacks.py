"""What happens between the steps of a run: progress, timed checkpoints and stopping."""

import contextlib
import dataclasses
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
        self._previous: dict[int, Any] = {}

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                # A shell's background job ignores Ctrl-C, and must go on doing so.
                if signal.getsignal(number) != signal.SIG_IGN:
                    self._previous[number] = signal.signal(number, self._receive)
        try:
            yield
        finally:
            self._restore()

    def _receive(self, number: int, frame: Any) -> None:
        self.signal = number
        self._restore()

    def _restore(self) -> None:
        while self._previous:
            signal.signal(*self._previous.popitem())


@dataclasses.dataclass(eq=False)
class ProgressCallback(keras.callbacks.Callback):
    """Counts an epoch's steps in `progress`, saves checkpoints on a timer, and stops on request."""

    progress: Progress
    bar: tqdm
    save: Callable[[], None]
    checkpoint_seconds: float
    should_stop: Callable[[], bool]

    def __post_init__(self) -> None:
        super().__init__()
        self._saved_at = time.monotonic()

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._began_at, self._used_before = time.monotonic(), time.process_time()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise InputError(
                f"The loss became {logs['loss']} in epoch {self.progress.epoch + 1}. The last "
                "good checkpoint and model are kept. Try a lower learning_rate in a new model_dir."
            )
        self.progress.batch += 1
        self.progress.training_seconds += time.monotonic() - self._began_at
        self.progress.processor_seconds += time.process_time() - self._used_before
        self.bar.set_postfix(perplexity=f"{logs['perplexity']:.1f}", refresh=False)
        self.bar.update()
        if self.should_stop():
            self.model.stop_training = True
        elif time.monotonic() - self._saved_at >= self.checkpoint_seconds:
            self.model  # noqa: B018  Under JAX, reading it copies the weights back into the model.
            self.save()
            self._saved_at = time.monotonic()
