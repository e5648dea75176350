"""Label smoothing, and the figures that are logged beside the loss."""

from typing import Any

import keras
from keras import ops

from qhg.layers.decoder import VocabularyGateDecoder
from qhg.ops.common import Tensor

# Which way each logged figure improves, as a callback's `mode`.
MONITOR_MODES = {
    "word_loss": "min",
    "perplexity": "min",
    "gate_loss": "min",
    "gate_accuracy": "max",
}


def gate_hits(outputs: dict[str, Tensor]) -> Tensor:
    """1 where the gate's likeliest branch has the word; [batch, steps]."""
    gate = outputs["gate_log_probabilities"]
    chosen = ops.one_hot(ops.argmax(gate, axis=-1), gate.shape[-1], dtype="float32")
    return ops.sum(chosen * ops.cast(outputs["target_branches"], "float32"), axis=-1)


def normalized_entropy(importance: Tensor, sentence_mask: Tensor) -> tuple[Tensor, Tensor]:
    """β's entropy over that of even weights: 1 is even and 0 is one-hot; [batch].

    Also returns a weight for each article, which is 0 where there is only one sentence.
    """
    counts = ops.sum(ops.cast(sentence_mask, "float32"), axis=-1)
    entropy = -ops.sum(importance * ops.log(ops.where(importance > 0, importance, 1.0)), axis=-1)
    return entropy / ops.log(ops.maximum(counts, 2.0)), ops.cast(counts > 1, "float32")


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

    Each counts by its branch's share of the word's probability. Otherwise the logit of a word that
    is copied anyway could fall, and lower the loss, without end.
    """
    inputs, size = outputs["word_inputs"], decoder.question_size
    shares = ops.stop_gradient(ops.softmax(outputs["branch_log_likelihoods"]))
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
