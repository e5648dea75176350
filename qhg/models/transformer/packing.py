"""Several headlines of one article in one row, end to end, so that the article is read once."""

from typing import NamedTuple, Self

import numpy as np
from keras import ops

from qhg.data.encoding import Example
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


def with_shared_starts(example: Example, end_id: int) -> Example:
    """Marks the steps that follow the same pieces, which a decoder then computes once.

    An article's candidates mostly start alike. `distinct_steps` has the first step of each kind,
    and `step_places` each step's place among those.
    """
    places, known, before = [], dict[tuple[int, ...], int](), tuple[int, ...]()
    for piece in example["headline"].tolist():
        places.append(known.setdefault(before, len(known)))
        before = () if piece == end_id else (*before, piece)
    firsts = np.unique(places, return_index=True)[1].astype(np.int32)
    return example | {"distinct_steps": firsts, "step_places": np.array(places, np.int32)}


class SharedStarts:
    """Goes between a batch's steps and its distinct ones; see `with_shared_starts`."""

    def __init__(self, batch: dict[str, Tensor]) -> None:
        self._firsts, self._places = batch.get("distinct_steps"), batch.get("step_places")

    def distinct(self, values: Tensor) -> Tensor:
        return values if self._firsts is None else at_steps(values, self._firsts)

    def spread(self, values: Tensor) -> Tensor:
        return values if self._places is None else at_steps(values, self._places)

    def visible(self, earlier: Tensor) -> Tensor:
        """`Steps.earlier`, among the distinct steps."""
        if self._firsts is None or self._places is None:
            return earlier
        kinds = self._places[..., None] == ops.arange(ops.shape(self._firsts)[1], dtype="int32")
        return ops.matmul(*(ops.cast(x, "float32") for x in (self.distinct(earlier), kinds))) > 0


def at_steps(values: Tensor, steps: Tensor) -> Tensor:
    """Of each row of `values` [rows, steps, …], the entries at its `steps` [rows, any]."""
    rows, length, *rest = ops.shape(values)
    starts = ops.arange(rows, dtype="int32")[:, None] * length
    return ops.take(ops.reshape(values, (rows * length, *rest)), starts + steps, axis=0)
