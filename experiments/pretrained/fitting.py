"""One pass of `model.fit` over a list of batches, which goes on after a stop."""

from collections.abc import Sequence
from pathlib import Path

import keras
import more_itertools
import numpy as np
import tensorflow as tf
from keras import ops

from qhg.data.batches import generated_dataset
from qhg.data.encoding import Example
from qhg.files import atomic_path
from qhg.ops.common import Tensor
from qhg.ops.keras_internals import FusedAdam

_STEPS_BETWEEN_SAVES = 50
_WARMUP_STEPS, _DECAY_SHARE = 40, 0.5


class WarmupStableDecay(keras.optimizers.schedules.LearningRateSchedule):
    """Level in the middle, so a run that has not begun to decay can still be made longer."""

    def __init__(self, peak: float, steps: int) -> None:
        self.peak, self.steps = peak, steps

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step, "float32")
        falling = (self.steps - step) / (_DECAY_SHARE * self.steps)
        return self.peak * ops.minimum(ops.minimum((step + 1) / _WARMUP_STEPS, falling), 1.0)

    def get_config(self) -> dict[str, float]:
        return {"peak": self.peak, "steps": self.steps}


def fit(
    model: keras.Model, batches: Sequence[Example], dev: Sequence[Example], rate: float, state: Path
) -> None:
    """`state` keeps the trained weights and the optimizer's."""
    optimizer = FusedAdam(WarmupStableDecay(rate, len(batches)), beta_2=0.98, global_clipnorm=1.0)
    model.compile(optimizer, jit_compile=False)
    optimizer.build(model.trainable_variables)
    variables = [*model.trainable_variables, *optimizer.variables]
    if state.exists():
        with np.load(state) as saved:
            for variable, values in zip(variables, saved.values(), strict=True):
                variable.assign(values)
    for some in more_itertools.chunked(batches[int(optimizer.iterations) :], _STEPS_BETWEEN_SAVES):
        print(f"Step {int(optimizer.iterations)} of {len(batches)}")
        model.fit(dataset_of(some), shuffle=False, verbose=2)
        with atomic_path(state) as scratch:
            np.savez(scratch, *(variable.numpy() for variable in variables))
    if dev:
        model.evaluate(dataset_of(dev), verbose=2)


def dataset_of(batches: Sequence[Example]) -> tf.data.Dataset:
    return generated_dataset(batches.__iter__, batches[0], len(batches))
