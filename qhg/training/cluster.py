"""The devices and processes that share a run, under `tf.distribute`."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

import keras

from qhg.data.batches import Batches, Dataset
from qhg.errors import InputError


class LostWorker(ConnectionError):
    """Another worker died. This process must start again, and resumes once all are back."""


class Cluster:
    """With no strategy it is one process and one replica, and needs no TensorFlow.

    Attributes:
        is_chief: whether this process is the one that writes files.
    """

    def __init__(self, strategy: str | None = None) -> None:
        self.is_chief = True
        self._strategy: Any = None
        self._any_worker: Any = None
        if strategy and keras.backend.backend() != "tensorflow":
            raise InputError("strategy needs the TensorFlow back end.")
        if strategy:
            self._join(strategy)

    def _join(self, name: str) -> None:
        import tensorflow as tf

        if name == "mirrored":
            self._strategy = tf.distribute.MirroredStrategy()
            return
        _check_tf_config()
        strategy = self._strategy = tf.distribute.MultiWorkerMirroredStrategy()
        self.is_chief = strategy.extended.should_checkpoint

        @tf.function(autograph=False)
        def count(value: Any) -> Any:
            return strategy.reduce("SUM", strategy.run(tf.identity, (value,)), axis=None)

        self._any_worker = lambda value: count(tf.constant(float(value))) > 0

    def scope(self) -> contextlib.AbstractContextManager:
        return self._strategy.scope() if self._strategy else contextlib.nullcontext()

    @contextlib.contextmanager
    def detecting_lost_workers(self) -> Iterator[None]:
        """Turns the errors of a broken connection into `LostWorker`."""
        broken: tuple[type[Exception], ...] = ()
        if self._any_worker:
            from tensorflow import errors

            broken = (errors.UnavailableError, errors.AbortedError, errors.CancelledError)
        try:
            yield
        except broken as error:
            raise LostWorker("A worker was lost.") from error

    def any(self, flag: bool) -> bool:
        """Whether `flag` is true on any worker. Each waits here for all the others."""
        return bool(self._any_worker(flag)) if self._any_worker else flag

    def wait_for_all(self) -> None:
        self.any(False)

    def dataset(self, batches: Batches, seed: int | None, epoch: int, start: int = 0) -> Dataset:
        """Each worker reads only its own replicas' rows of every batch."""
        if not self._strategy:
            return batches.epoch(seed, epoch, start)

        def own_rows(context: Any) -> Dataset:
            replicas = context.num_replicas_in_sync
            here = replicas // context.num_input_pipelines
            first = context.input_pipeline_id * here
            return batches.epoch(seed, epoch, start, range(first, first + here), of=replicas)

        return self._strategy.distribute_datasets_from_function(own_rows)


def _check_tf_config() -> None:
    """Without it, each worker would silently train alone."""
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        config["cluster"][config["task"]["type"]][config["task"]["index"]]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            'multi_worker needs TF_CONFIG, such as {"cluster": {"worker": ["a:2222", "b:2222"]}, '
            '"task": {"type": "worker", "index": 0}}.'
        ) from error
