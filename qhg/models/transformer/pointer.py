"""Follows a headline through its article, and predicts its next piece by writing or copying."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from keras import ops

from qhg.models.transformer.adapters import PlainLayer, Projection
from qhg.ops.common import IMPOSSIBLE, Tensor, dot_scores, masked_softmax, shift_right

_LONGEST_RUN = 5
_NEAR = 8
_KEY_WIDTH = 256
# Before training, the pointer goes on along a match, and avoids what it has copied.
_FIRST_CUE_WEIGHTS = (1.0, 1.0, 1.0, 2.0, 1.0, 1.0, -1.0)


class Alignment(NamedTuple):
    """Where in the article each step's piece stands, judged by the longest run that ends in it.

    Attributes:
        runs: whether a run of 1, 2, … pieces ends there [batch, steps, lengths].
        cursor: shares that sum to 1, or to 0 for a piece that it lacks [batch, steps, positions].
        cues: reasons to copy each position next [batch, steps, positions, cues].
    """

    runs: Tensor
    cursor: Tensor
    cues: Tensor

    @classmethod
    def of(cls, article: Tensor, written: Tensor, earlier: Tensor) -> Self:
        """For the last steps of `written` [batch, hypotheses, ·], joined into one axis.

        Args:
            earlier: those steps' own pasts [batch, hypotheses, steps, written steps].
        """
        equal = written[..., None] == article[:, None, None]
        matches = [ops.cast(equal & (written[..., None] != 0), "float32")]
        for _ in range(1, _LONGEST_RUN):
            diagonal = ops.pad(matches[-1], [(0, 0), (0, 0), (1, 0), (1, 0)])[..., :-1, :-1]
            matches.append(matches[0] * diagonal)
        weights = matches[0] * ops.exp(2.0 * sum(matches))
        cursor = weights / ops.maximum(ops.sum(weights, axis=-1, keepdims=True), 1.0)
        covered = ops.minimum(ops.matmul(ops.cast(earlier, "float32"), cursor), 1.0)

        steps, (batch, positions) = ops.shape(earlier)[2], ops.shape(article)
        covered, cursor, *matches = (
            ops.reshape(each[:, :, -steps:], (batch, -1, positions))
            for each in (covered, cursor, *matches)
        )
        ahead = shift_right(ops.cumsum(cursor, axis=-1))
        near = ahead - shift_right(ahead, _NEAR)
        cues = [*map(shift_right, (*matches[:3], cursor)), ahead, near, covered]
        runs = ops.stack([ops.max(each, axis=-1) for each in matches], axis=-1)
        return cls(runs, cursor, ops.stack(cues, axis=-1))


class SelectiveRead(PlainLayer):
    """Adds to a piece's vector the article's state where it stands, as CopyNet does."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.state = Projection(width, width, zeros=True)
        self.runs = self.add_weight((_LONGEST_RUN, width), "zeros", name="runs")

    def call(self, states: Tensor, runs: Tensor, cursor: Tensor) -> Tensor:
        read = self.state(ops.matmul(ops.cast(cursor, states.dtype), states))
        return read + ops.cast(ops.matmul(runs, self.runs), states.dtype)


class GatedPointer(PlainLayer):
    """The paper's vocabulary gate (equations 13 to 15, and 19), with copying as a third branch.

        τ = softmax(W_K s)
        P_q, P_g = softmax(E W s + b), over the question pieces and over the others
        P_c = softmax_j(W_c s · key_j + W_u s · cues_j)
        o = [τ_q P_q + τ_g P_g ; τ_c P_c]

    s is a step's state [batch, steps, width], and E the backbone's frozen embeddings.

    Args:
        ids, asks: each output piece's row of E, and whether it is part of a question word.
    """

    def __init__(self, width: int, size: int, ids: Sequence[int], asks: Sequence[bool]) -> None:
        super().__init__()
        self._ids, self._asks = np.array(ids, np.int32), np.array(asks)
        self.gate = Projection(width, 3, zeros=True)
        self.transform = Projection(width, width, zeros=True)
        self.piece_bias = self.add_weight((size,), "zeros", name="piece_bias")
        self.query = Projection(width, _KEY_WIDTH)
        self.key_inner = Projection(width, _KEY_WIDTH)
        self.key = Projection(width + _KEY_WIDTH, _KEY_WIDTH)
        self.cue_weights = Projection(width, len(_FIRST_CUE_WEIGHTS), zeros=True)
        self.cue_weights.bias.assign(np.array(_FIRST_CUE_WEIGHTS))

    def keys(self, states: Tensor) -> Tensor:
        return self.key(ops.concatenate([states, ops.relu(self.key_inner(states))], axis=-1))

    def call(
        self, states: Tensor, embeddings: Tensor, keys: Tensor, cues: Tensor, copyable: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns o in float32: [batch, steps, output pieces] and [batch, steps, positions]."""
        gate = ops.softmax(ops.cast(self.gate(states), "float32"))
        outputs = ops.take(embeddings, self._ids, axis=0)
        logits = ops.cast(ops.einsum("bsw,pw->bsp", self.transform(states), outputs), "float32")
        logits += ops.take(self.piece_bias, self._ids)
        written = gate[..., :1] * masked_softmax(logits, self._asks)
        written += gate[..., 1:2] * masked_softmax(logits, ~self._asks)

        scores = ops.cast(dot_scores(self.query(states), keys), "float32") * _KEY_WIDTH**-0.5
        scores += ops.sum(ops.cast(self.cue_weights(states), "float32")[:, :, None] * cues, axis=-1)
        scores += ops.where(copyable, 0.0, IMPOSSIBLE)[:, None]
        return written, gate[..., 2:] * ops.softmax(scores)
