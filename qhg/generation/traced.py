"""Calls a function as a graph."""

import threading
from collections.abc import Callable
from typing import Any

import tensorflow as tf

# Graphs may run side by side, but Keras layers are not made to be traced so.
_TRACING = threading.RLock()


class Traced:
    """Traces a function once for arrays of any size, and returns arrays."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._graph: Any = None

    def __call__(self, *inputs: Any) -> Any:
        if self._graph is None:
            with _TRACING:
                self._graph = self._graph or self._trace(inputs)
        outputs = self._graph(*tf.nest.map_structure(tf.convert_to_tensor, inputs))
        return tf.nest.map_structure(lambda part: part.numpy(), outputs)

    def _trace(self, inputs: Any) -> Any:
        signature = tf.nest.map_structure(
            lambda array: tf.TensorSpec([None] * array.ndim, array.dtype), inputs
        )
        # TensorFlow counts the traces of all instances as one function's, and would warn.
        function = tf.function(lambda *given: self._function(*given), autograph=False)
        return function.get_concrete_function(*signature)
