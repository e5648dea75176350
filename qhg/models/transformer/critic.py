"""Turns the states of a headline's pieces into the chance of each verdict on it."""

from keras import ops

from qhg.generation.critic import VERDICTS
from qhg.models.transformer.adapters import CRITIC, PlainLayer, Projection
from qhg.ops.common import Tensor, masked_softmax


class VerdictHead(PlainLayer):
    """logits_v = Σ_t softmax_t(a_v · s_t) (w_v · s_t), over the steps t of one headline.

    Each verdict weighs the steps in its own way, since one wrong piece can spoil a headline.
    """

    def __init__(self, width: int) -> None:
        super().__init__(name=CRITIC)
        self.attention = Projection(width, len(VERDICTS), zeros=True)
        self.evidence = Projection(width, len(VERDICTS), zeros=True)

    def call(self, states: Tensor, same: Tensor) -> Tensor:
        """From [rows, steps, width] and `Steps.same` to [rows, steps, verdicts], in float32."""
        scores, evidence = (
            ops.transpose(ops.cast(layer(states), "float32"), (0, 2, 1))[:, None]
            for layer in (self.attention, self.evidence)
        )
        return ops.sum(masked_softmax(scores, same[:, :, None]) * evidence, axis=-1)
