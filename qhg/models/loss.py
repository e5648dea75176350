"""The dual cross-entropy loss (equation 20) and the figures logged beside it."""

import keras
from keras import ops

from qhg.layers.common import IMPOSSIBLE, Tensor

GATE_LOSSES = ("full", "literal")
# Which way each logged figure improves, as a callback's `mode`.
MONITOR_MODES = {
    "word_loss": "min",
    "perplexity": "min",
    "gate_loss": "min",
    "gate_accuracy": "max",
}


def gate_losses(outputs: dict[str, Tensor], form: str) -> Tensor:
    """The second term of equation 20 at each step; [batch, steps], zero at padding.

    The "literal" form is the paper's −q log τ alone, which rewards τ → 1. The "full" form is the
    whole cross-entropy: minus the log of the gate's mass on the sides that can give the word.
    """
    gate, sides = outputs["gate_log_probabilities"], outputs["target_sides"]
    if form == "literal":
        return ops.where(sides[..., 0], -gate[..., 0], 0.0)
    right_mass = ops.logsumexp(ops.where(sides, gate, IMPOSSIBLE), axis=-1)
    return ops.where(ops.any(sides, axis=-1), -right_mass, 0.0)


def gate_hits(outputs: dict[str, Tensor]) -> Tensor:
    """1 where the gate's likeliest side can give the word; [batch, steps]."""
    chosen = ops.one_hot(ops.argmax(outputs["gate_log_probabilities"], axis=-1), 3, dtype="float32")
    return ops.sum(chosen * ops.cast(outputs["target_sides"], "float32"), axis=-1)


def salience_losses(salience: Tensor, word_slots: Tensor, target_slots: Tensor) -> Tensor:
    """Cross-entropy of foretelling which article words the headline uses; [batch, words]."""
    used = ops.any(word_slots[:, :, None] == target_slots[:, None, :], axis=-1)
    return ops.where(word_slots > 0, ops.softplus(ops.where(used, -salience, salience)), 0.0)


class Perplexity(keras.metrics.Mean):
    """exp of the mean word loss over all real words, not a mean of each batch's perplexity."""

    def result(self) -> Tensor:
        return ops.exp(super().result())
