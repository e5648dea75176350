"""Sequences side by side, longest first, so that each step reads only those that still go on.

The steps are as many as the longest sequence has words, and next to nothing is padding. But each
has its own number of rows, which XLA cannot compile.
"""

from typing import NamedTuple

from keras import ops

from qhg.ops.common import HOST, Tensor

# oneDNN makes a kernel for each number of rows that it meets, so steps are filled up to a multiple.
_ROW_MULTIPLE = 8


class Ragged(NamedTuple):
    """The cells that a recurrence reads: those of its first step, then of its second, and so on.

    Attributes:
        sizes: each step's number of cells [steps].
        ends: true at a sequence's last word, and where a cell only fills a step up [cells].
        sources: each cell's place in the flattened [time, batch] that it was packed in [cells].
        cells: the inverse [batch, time]; the row's first cell at padding.
        first, last: each sequence's first and last cell [sequences, batch].
    """

    sizes: Tensor
    ends: Tensor
    sources: Tensor
    cells: Tensor
    first: Tensor
    last: Tensor


def unpack(lengths: Tensor, time: Tensor) -> Ragged:
    """For sequences of these `lengths` [batch, sequences], end to end in rows `time` long."""
    import tensorflow as tf

    # A GPU keeps int32 tensors on the host, and would copy them over and back for each of these.
    with tf.device(HOST):
        return _unpack(lengths, time)


def _unpack(lengths: Tensor, time: Tensor) -> Ragged:
    import tensorflow as tf

    batch, sequences = ops.shape(lengths)
    # A row of padding counts as one word, so that there is always a step.
    lengths = ops.maximum(lengths, ops.cast(ops.arange(sequences) == 0, "int32"))
    after = ops.cumsum(lengths, axis=-1)
    before = after - lengths
    ranked, order = tf.math.top_k(ops.reshape(lengths, (-1,)), batch * sequences)
    ranks = ops.reshape(tf.math.invert_permutation(order), (batch, sequences))
    going_on = ops.sum(ops.cast(ops.arange(ranked[0])[:, None] < ranked, "int32"), axis=-1)
    sizes = ops.minimum(-(-going_on // _ROW_MULTIPLE) * _ROW_MULTIPLE, going_on[0])
    offsets = ops.cumsum(sizes) - sizes

    times = ops.arange(time)[None, :]
    is_word = times < after[:, -1:]
    times = ops.where(is_word, times, 0)
    sequence = tf.searchsorted(after, times, side="right")
    step = times - tf.gather(before, sequence, batch_dims=1)
    cells = tf.gather(offsets, step) + tf.gather(ranks, sequence, batch_dims=1)
    places = times * batch + ops.arange(batch)[:, None]
    has_next = ops.cast(times + 1 < tf.gather(after, sequence, batch_dims=1), "int32")
    sources, continues = (
        ops.maximum(tf.math.unsorted_segment_max(values, cells, ops.sum(sizes)), 0)
        for values in (places, has_next)
    )
    first = ops.where(lengths > 0, ranks, ranks[:, :1])
    last = first + tf.gather(offsets, ops.maximum(lengths - 1, 0))
    return Ragged(sizes, continues == 0, sources, cells, ops.transpose(first), ops.transpose(last))
