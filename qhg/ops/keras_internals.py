"""Everything that uses or overrides a private member of Keras.

`tests/test_keras_internals.py` fails if a new Keras no longer has one of them.
"""

import contextlib
import posixpath
import types
from typing import Any

import keras

_STOCK_UPDATE = keras.optimizers.Adam.update_step


class KerasOverrides(keras.Model):
    """Turns off two things that Keras does before its first step."""

    def _resolve_auto_jit_compile(self) -> bool:
        """On a GPU Keras would choose XLA, which compiles for each of a dataset's many shapes."""
        return keras.backend.backend() != "tensorflow" and super()._resolve_auto_jit_compile()

    def _maybe_symbolic_build(self, *iterator: Any, **batch: Any) -> None:
        """Keras's averages the replicas' first batches, and fails if they differ in shape."""
        if keras.backend.backend() != "tensorflow" or self._distribute_strategy:
            self.build_optimizer()

    def build_optimizer(self) -> None:
        if self.optimizer and not self.optimizer.built:
            strategy = getattr(self, "_distribute_strategy", None)
            with strategy.scope() if strategy else contextlib.nullcontext():
                self.optimizer.build(self.trainable_variables)


def renamed_store(store: Any, old_path: str) -> Any:
    """What `load_own_variables` was given or, if that is empty, the entry at the layer's old path.

    Args:
        old_path: relative to the layer's parent.
    """
    if len(store) or isinstance(store, dict):
        return store
    return store.get(posixpath.join(posixpath.dirname(store._h5_entry_path), old_path))


def fuse_update(optimizer: Any) -> None:
    """Gives Keras's Adam or AdamW the update of `FusedAdam`. It keeps its class."""
    optimizer = getattr(optimizer, "inner_optimizer", optimizer)
    if getattr(getattr(optimizer, "update_step", None), "__func__", None) is _STOCK_UPDATE:
        optimizer.update_step = types.MethodType(FusedAdam.update_step, optimizer)


@keras.saving.register_keras_serializable("qhg")
class FusedAdam(keras.optimizers.Adam):
    """The same update as Keras's Adam, whose ten passes over the embeddings slow a CPU's step.

    JAX fuses the passes by itself, so there this is Keras's Adam unchanged.
    """

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if keras.backend.backend() != "tensorflow":
            return _STOCK_UPDATE(self, gradient, variable, learning_rate)
        import tensorflow as tf

        # In half precision, 1 − β₂ has to be taken before it is rounded.
        if self.amsgrad or isinstance(gradient, tf.IndexedSlices) or variable.dtype != "float32":
            return _STOCK_UPDATE(self, gradient, variable, learning_rate)
        index = self._get_variable_index(variable)
        given = self.iterations + 1, learning_rate, self.beta_1, self.beta_2, self.epsilon, gradient
        step, rate, beta_1, beta_2, epsilon, gradient = (
            keras.ops.cast(each, variable.dtype) for each in given
        )
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=beta_1**step,
            beta2_power=beta_2**step,
            lr=rate,
            beta1=beta_1,
            beta2=beta_2,
            epsilon=epsilon,
            grad=gradient,
        )

    def _clip_gradients(self, grads: list[Any]) -> list[Any]:
        if keras.backend.backend() != "tensorflow" or not self.global_clipnorm:
            return super()._clip_gradients(grads)
        import tensorflow as tf

        return tf.clip_by_global_norm(grads, self.global_clipnorm)[0]


def sublayers(layer: keras.Layer) -> list[keras.Layer]:
    """Its own, without theirs. Only a model lists them in public."""
    return layer._flatten_layers(include_self=False, recursive=False)
