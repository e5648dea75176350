"""Sequences that lie end to end in each row, so that none is padded to another's length."""

from typing import NamedTuple

from keras import ops

from qhg.ops.common import Tensor, shift_right, take_rows
from qhg.ops.scan import needs_fixed_shapes


class Packing(NamedTuple):
    """Where the sequences lie.

    Attributes:
        starts, ends, real: [time, batch]; true just after a sequence, at its end, and within one.
        first, last: each sequence's first and last time [batch, sequences].
    """

    starts: Tensor
    ends: Tensor
    real: Tensor
    first: Tensor
    last: Tensor


def pack(lengths: Tensor, time: Tensor) -> Packing:
    """For sequences of these `lengths` [batch, sequences], in rows that are `time` long."""
    after, times = ops.cumsum(lengths, axis=-1), ops.arange(time)[:, None]
    starts, ends = (ops.any(times[..., None] == at, axis=-1) for at in (after, after - 1))
    last = ops.maximum(after - 1, 0)
    return Packing(starts, ends, times < after[:, -1], ops.minimum(after - lengths, last), last)


def states_at(states: Tensor, times: Tensor) -> Tensor:
    """Picks `times` [batch, picks] from `states` [time, batch, dim]; gives [picks, batch, dim]."""
    batch = ops.shape(times)[0]
    return take_rows(states, ops.transpose(times) * batch + ops.arange(batch))


def find_sentences(word_ids: Tensor, eos_id: int, eod_id: int, sentences: int | None) -> Tensor:
    """1 where the word is in the sentence [batch, sentences, words]; see `HierarchicalEncoder`."""
    following = ops.pad(word_ids[:, 1:], [(0, 0), (0, 1)])
    ends = ops.cast((word_ids == eos_id) & (following != eod_id), "int32")
    sentence_of_word = ops.where(word_ids != 0, ops.cumsum(shift_right(ends), axis=-1), -1)
    if sentences is None:
        most = ops.maximum(ops.max(sentence_of_word), 0) + 1
        sentences = ops.shape(word_ids)[1] if needs_fixed_shapes() else most
    return ops.cast(sentence_of_word[:, None, :] == ops.arange(sentences)[None, :, None], "int32")
