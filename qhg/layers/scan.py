"""A recurrence over time. `keras.ops.scan` fails on several inputs of unknown length."""

from collections.abc import Callable, Sequence

import tensorflow as tf

from qhg.layers.common import Tensor


def scan(
    step: Callable[..., tuple[Tensor, Sequence[Tensor]]],
    state: Tensor,
    inputs: Sequence[Tensor],
    output_widths: Sequence[int],
    reverse: bool = False,
) -> list[Tensor]:
    """Runs `state, outputs = step(state, *inputs at t)` and stacks outputs to [time, lanes, width].

    Args:
        state: [lanes, units].
        inputs: each [time, lanes, ·].
    """
    steps = tf.shape(inputs[0])[0]
    sources = [
        tf.TensorArray(values.dtype, steps, element_shape=values.shape[1:]).unstack(values)
        for values in inputs
    ]

    def advance(done: Tensor, last: Tensor, written: list[Tensor]) -> tuple:
        time = steps - 1 - done if reverse else done
        new, outputs = step(last, *(source.read(time) for source in sources))
        written = [array.write(time, row) for array, row in zip(written, outputs, strict=True)]
        return done + 1, tf.ensure_shape(new, state.shape), written

    empty = [
        tf.TensorArray(state.dtype, steps, element_shape=(state.shape[0], width))
        for width in output_widths
    ]
    written = tf.while_loop(
        lambda done, *_: done < steps, advance, (0, state, empty), maximum_iterations=steps
    )[2]
    return [array.stack() for array in written]
