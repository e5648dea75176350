"""Several headlines of one article in one row, end to end, so that the article is read once."""

from typing import NamedTuple, Self

from keras import ops

from qhg.ops.common import Tensor, shift_right


class Steps(NamedTuple):
    """What a decoder reads.

    Attributes:
        ids, positions: [rows, steps]. Positions count from each headline's start.
        earlier: [rows, steps, steps]; the steps of its own headline up to each one.
    """

    ids: Tensor
    positions: Tensor
    earlier: Tensor

    @classmethod
    def before(cls, headline: Tensor, start_id: int, end_id: int) -> Self:
        """For predicting `headline` [rows, steps]."""
        previous = shift_right(headline, fill=end_id)
        starts = previous == end_id
        number = ops.cumsum(ops.cast(starts, "int32"), axis=1)
        same = number[:, :, None] == number[:, None]
        order = ops.arange(ops.shape(headline)[1], dtype="int32")
        earlier = same & (order[:, None] >= order)
        positions = ops.sum(ops.cast(earlier, "int32"), axis=-1) - 1
        return cls(ops.where(starts, start_id, previous), positions, earlier)
