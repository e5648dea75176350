"""A recurrence over time, and what else differs between Keras's back ends.

`keras.ops.scan` fails on several inputs of unknown length. Each back end is imported only when it
is the one in use, since a machine with JAX may have no TensorFlow.
"""

from collections.abc import Callable, Sequence

import keras

from qhg.ops.common import Tensor


def needs_fixed_shapes() -> bool:
    """Whether XLA is compiling, so that no shape may depend on a tensor's values."""
    if keras.backend.backend() != "tensorflow":
        return True
    import tensorflow as tf

    return tf.__internal__.get_enclosing_xla_context() is not None


def scan(
    step: Callable[..., tuple[Tensor, Sequence[Tensor]]],
    state: Tensor,
    inputs: Sequence[Tensor],
    output_widths: Sequence[int | None],
    reverse: bool = False,
) -> list[Tensor]:
    """Runs `state, outputs = step(state, *inputs at t)` and stacks outputs to [time, batch, width].

    Args:
        state: [batch, units], or a tuple of such tensors. The outputs have the first one's dtype.
        inputs: each [time, batch, ·].
    """
    if keras.backend.backend() == "jax":
        import jax

        run = jax.lax.scan(lambda last, now: step(last, *now), state, inputs, reverse=reverse)
        return list(run[1])
    import tensorflow as tf

    steps, like = tf.shape(inputs[0])[0], tf.nest.flatten(state)[0]

    def advance(done: Tensor, last: Tensor, written: list[Tensor]) -> tuple:
        time = steps - 1 - done if reverse else done
        new, outputs = step(last, *(values[time] for values in inputs))
        written = [array.write(time, row) for array, row in zip(written, outputs, strict=True)]
        new = tf.nest.map_structure(lambda now, old: tf.ensure_shape(now, old.shape), new, state)
        return done + 1, new, written

    empty = [
        tf.TensorArray(like.dtype, steps, element_shape=(like.shape[0], width))
        for width in output_widths
    ]
    # XLA needs the bound; elsewhere it only adds work to every step.
    bound = steps if needs_fixed_shapes() else None
    written = tf.while_loop(
        lambda done, *_: done < steps, advance, (0, state, empty), maximum_iterations=bound
    )[2]
    return [array.stack() for array in written]


def scan_ragged(
    step: Callable[..., tuple[Tensor, Sequence[Tensor]]],
    width: int,
    inputs: Sequence[Tensor],
    output_widths: Sequence[int],
    reverse: bool,
    sizes: Tensor,
) -> list[Tensor]:
    """`scan` over `inputs` [cells, ·], of which each step reads the next of `sizes`.

    `sizes` never rise. The state [rows, width] loses its last rows as they fall or, in reverse,
    gains rows of zeros. Returns outputs [cells, ·].
    """
    import tensorflow as tf

    steps, ends, dtype = tf.size(sizes), tf.cumsum(sizes), inputs[0].dtype
    zeros = tf.zeros((sizes[0], width), dtype)

    def advance(done: Tensor, last: Tensor, written: list[Tensor]) -> tuple:
        time = steps - 1 - done if reverse else done
        size, end = sizes[time], ends[time]
        last = tf.concat([last, zeros[: size - tf.shape(last)[0]]], 0) if reverse else last[:size]
        start = end - size
        new, outputs = step(last, *(values[start:end] for values in inputs))
        written = [array.write(time, rows) for array, rows in zip(written, outputs, strict=True)]
        return done + 1, tf.ensure_shape(new, (None, width)), written

    empty = [
        tf.TensorArray(dtype, steps, element_shape=(None, each), infer_shape=False)
        for each in output_widths
    ]
    first = zeros[: sizes[-1]] if reverse else zeros
    shapes = (tf.TensorShape([]), tf.TensorShape([None, width]), [None] * len(empty))
    written = tf.while_loop(lambda done, *_: done < steps, advance, (0, first, empty), shapes)[2]
    return [array.concat() for array in written]
