"""Makes Keras trace a training or test step once, whatever shapes the batches take."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

StepFunction = Callable[[Any], Any]


class TracedOnce(keras.Model):
    """Keras draws each batch outside the graph, so new shapes retrace the step for seconds each.

    Drawing it inside leaves the dataset's own, open shapes as the only signature.
    """

    train_function: StepFunction | None
    test_function: StepFunction | None

    def make_train_function(self, force: bool = False) -> None:
        if force or self.train_function is None:
            super().make_train_function(force)
            self.train_function = self._drawing_inside(self.train_function)

    def make_test_function(self, force: bool = False) -> None:
        if force or self.test_function is None:
            super().make_test_function(force)
            self.test_function = self._drawing_inside(self.test_function)

    def _drawing_inside(self, stock: Any) -> StepFunction:
        if self.run_eagerly or self.steps_per_execution > 1:
            return stock
        traced = tf.function(lambda iterator: stock([iterator.get_next()]), autograph=False)
        return lambda source: (traced if isinstance(source, tf.data.Iterator) else stock)(source)
