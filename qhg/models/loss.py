"""The dual cross-entropy loss (equation 20) and the figures logged beside it."""

from typing import Any

import keras
from keras import ops

from qhg.layers.decoder import VocabularyGateDecoder
from qhg.ops.common import IMPOSSIBLE, Tensor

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


def margins(inputs: Tensor, softmax: tuple[Tensor, Tensor], targets: Tensor) -> Tensor:
    """Each target's logit less the mean logit of a softmax (kernel, bias); [batch, steps].

    Label smoothing by ε adds ε times this to the cross-entropy, so it needs no other word's
    probability. It is 0 for a target outside the softmax.
    """
    kernel, bias = (ops.cast(weight, "float32") for weight in softmax)
    words = ops.clip(targets, 0, kernel.shape[1] - 1)
    columns = ops.take(ops.transpose(kernel), words, axis=0) - ops.mean(kernel, axis=1)
    found = ops.sum(ops.cast(inputs, "float32") * columns, axis=-1)
    # Centring first keeps the bias's gradient dense.
    return ops.where(words == targets, found + ops.take(bias - ops.mean(bias), words), 0.0)


def gated_margins(decoder: VocabularyGateDecoder, outputs: Any, targets: Tensor) -> Tensor:
    """`margins` within each target's own vocabulary. The gate and the pointer are not smoothed.

    Each counts by its side's share of the word's probability. Otherwise the logit of a word that is
    copied anyway could fall, and lower the loss, without end.
    """
    inputs, size = outputs["word_inputs"], decoder.question_size
    shares = ops.stop_gradient(ops.softmax(outputs["side_log_likelihoods"]))
    generic = decoder.generic_kernel, decoder.generic_bias
    total = shares[..., 1] * margins(inputs, generic, targets - size)
    if size:
        question = decoder.question_kernel, decoder.question_bias
        total = total + shares[..., 0] * margins(inputs, question, targets)
    return total


class Perplexity(keras.metrics.Mean):
    """exp of the mean word loss over all real words, not a mean of each batch's perplexity."""

    def result(self) -> Tensor:
        return ops.exp(super().result())
