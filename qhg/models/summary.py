"""Gives Keras's `summary` the output shapes that it knows only of a Functional model."""

from typing import Any

import keras

from qhg.ops.common import Shape


class ShowsShapes(keras.Model):
    def _output_shapes(self) -> dict[str, Shape]:
        """The shape of each layer's main output, by the layer's name."""
        raise NotImplementedError

    def summary(self, *args: Any, **kwargs: Any) -> None:
        shapes = self._output_shapes()
        for layer in self.layers:
            if layer.name in shapes:
                layer.output_shape = shapes[layer.name]
                # Keras reads `output_shape` only from a layer that was built for some input.
                layer._build_shapes_dict = layer._build_shapes_dict or {"input_shape": None}
        super().summary(*args, **kwargs)
