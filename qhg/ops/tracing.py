"""How a model takes its steps: traced once, and alike on any number of replicas."""

import functools
from collections.abc import Callable
from typing import Any

import keras

from qhg.ops.common import Tensor
from qhg.ops.keras_internals import KerasOverrides

StepFunction = Callable[[Any], Any]


def replica_context() -> Any:
    """That of `tf.distribute` where several replicas share the step; otherwise None."""
    if keras.backend.backend() != "tensorflow":
        return None
    import tensorflow as tf

    context = tf.distribute.get_replica_context()
    return context if context and context.num_replicas_in_sync > 1 else None


def sum_over_replicas(values: Tensor) -> Tensor:
    context = replica_context()
    return context.all_reduce("SUM", values) if context else values


class TracedOnce(KerasOverrides):
    """Keras draws each batch outside the graph, so new shapes retrace the step for seconds each.

    Drawing it inside leaves the dataset's own, open shapes as the only signature.
    """

    train_function: StepFunction | None
    test_function: StepFunction | None

    def make_train_function(self, force: bool = False) -> None:
        if force or self.train_function is None:
            # A step that makes the optimizer's variables would be traced twice.
            self.build_optimizer()
            super().make_train_function(force)
            self.train_function = self._drawing_inside(self.train_function, self.train_step)

    def make_test_function(self, force: bool = False) -> None:
        if force or self.test_function is None:
            super().make_test_function(force)
            self.test_function = self._drawing_inside(self.test_function, self.test_step)

    def _drawing_inside(self, stock: Any, step: StepFunction) -> StepFunction:
        if keras.backend.backend() != "tensorflow":
            return stock
        import tensorflow as tf

        if self.run_eagerly or self.steps_per_execution > 1:
            return stock

        def draw_and_step(iterator: Any) -> Any:
            if not isinstance(iterator, tf.distribute.DistributedIterator):
                return stock([iterator.get_next()])
            # Keras's own way of joining the replicas' logs fails on several workers.
            self.distribute_strategy.run(step, (iterator.get_next(),))
            return self.get_metrics_result()

        traced = tf.function(draw_and_step, autograph=False)
        iterators = (tf.data.Iterator, tf.distribute.DistributedIterator)

        def run(source: Any) -> Any:
            # Calling `traced` itself counts all models' first traces together, and warns at five.
            is_drawn = isinstance(source, iterators)
            return (traced.get_concrete_function(source) if is_drawn else stock)(source)

        return run

    @functools.cached_property
    def _infer(self) -> Callable[[dict[str, Tensor]], dict[str, Tensor]]:
        """Calls the model on NumPy arrays of any shape, and returns NumPy arrays."""
        if keras.backend.backend() != "tensorflow":
            return self.predict_on_batch
        import tensorflow as tf

        traced = tf.function(lambda batch: self(batch), autograph=False)

        def run(batch: dict[str, Tensor]) -> dict[str, Tensor]:
            spec = {name: tf.TensorSpec([None] * a.ndim, a.dtype) for name, a in batch.items()}
            outputs = traced.get_concrete_function(spec)(tf.nest.map_structure(tf.constant, batch))
            return {name: values.numpy() for name, values in outputs.items()}

        return run


class Replicable(TracedOnce):
    """Makes stock `fit` under `tf.distribute` take the very step that one replica would."""

    def train_step(self, *state_and_data: Any) -> Any:
        if not (context := replica_context()):
            return super().train_step(*state_and_data)
        import tensorflow as tf

        (data,), weights = state_and_data, self.trainable_weights
        batch, _, sample_weight = keras.utils.unpack_x_y_sample_weight(_never_empty(data))
        with tf.GradientTape() as tape:
            loss = self.compute_loss(batch, None, self(batch, training=True), sample_weight)
            scaled = self.optimizer.scale_loss(loss)
        (tracker,) = (metric for metric in self.metrics if metric.name == "loss")
        tracker.update_state(loss * context.num_replicas_in_sync)
        sources = [weight.value for weight in weights]
        gradients = tape.gradient(scaled, sources, unconnected_gradients="zero")
        clipper: Any = getattr(self.optimizer, "inner_optimizer", self.optimizer)
        if limit := clipper.global_clipnorm:
            # Keras clips each replica's share before it sums them. Equal shares of the clipped sum
            # pass its clipping untouched.
            whole = sum_over_replicas(gradients)
            clipped, _ = tf.clip_by_global_norm(whole, self.optimizer.scale_loss(float(limit)))
            gradients = [each / context.num_replicas_in_sync for each in clipped]
        self.optimizer.apply(gradients, weights)
        return self.get_metrics_result()

    def test_step(self, *state_and_data: Any) -> Any:
        if replica_context():
            return super().test_step(_never_empty(*state_and_data))
        return super().test_step(*state_and_data)


def _never_empty(batch: Any) -> Any:
    """A last batch may leave a replica no rows. A row of zeros has no weight in the loss."""
    import tensorflow as tf

    def padded(values: Tensor) -> Tensor:
        missing = tf.maximum(1 - tf.shape(values), 0)
        return tf.pad(values, tf.stack([0 * missing, missing], axis=1))

    return keras.tree.map_structure(padded, batch, none_is_leaf=False)
