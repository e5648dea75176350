"""Calls a function as a graph."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


class Traced:
    """Traces a function once for arrays of any size, and returns arrays."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._graph: Any = None

    def __call__(self, *inputs: Any) -> Any:
        if self._graph is None:
            signature = tf.nest.map_structure(
                lambda array: tf.TensorSpec([None] * array.ndim, array.dtype), inputs
            )
            # TensorFlow counts the traces of all instances as one function's, and would warn.
            function = tf.function(lambda *given: self._function(*given), autograph=False)
            self._graph = function.get_concrete_function(*signature)
        outputs = self._graph(*tf.nest.map_structure(tf.convert_to_tensor, inputs))
        return tf.nest.map_structure(lambda part: part.numpy(), outputs)
