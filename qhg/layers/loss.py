"""The dual cross-entropy loss (equation 20), from what `VocabularyGateDecoder` returns.

    L = −Σ_t log o_t(y_t) − Σ_t q_t log τ_t

`HeadlineModel.compute_loss` adds the two terms, and divides by the batch's headline words.
"""

from keras import ops

from qhg.ops.common import IMPOSSIBLE, Tensor

GATE_LOSSES = ("full", "literal")


def word_losses(outputs: dict[str, Tensor]) -> Tensor:
    """The first term at each step; [batch, steps], zero at padding."""
    return -outputs["log_likelihood"]


def gate_losses(outputs: dict[str, Tensor], form: str = "full") -> Tensor:
    """The second term at each step; [batch, steps], zero at padding.

    The "literal" form is −q log τ as printed, which rewards τ → 1. The "full" form is the whole
    cross-entropy, −q log τ − (1 − q) log(1 − τ): minus the log probability of the right branch.
    """
    gate, branches = outputs["gate_log_probabilities"], outputs["target_branches"]
    if form == "literal":
        return ops.where(branches[..., 0], -gate[..., 0], 0.0)
    right = ops.logsumexp(ops.where(branches, gate, IMPOSSIBLE), axis=-1)
    return ops.where(ops.any(branches, axis=-1), -right, 0.0)
