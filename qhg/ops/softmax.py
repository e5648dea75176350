"""The output layer, where most of a step's time goes."""

from collections.abc import Callable
from typing import Any, Self

import keras
from keras import ops

from qhg.ops.common import Tensor, project
from qhg.ops.scan import needs_fixed_shapes

# The least that float32 holds. Only a reported score is cut off here; its gradient stays exact.
_SMALLEST_PROBABILITY = 1e-37


class WordSampler(keras.Layer):
    """Chooses about `count` of a softmax's `size` words, commonest first, to stand for them all.

        Z ≈ Σ_{common words and targets} exp(l) + stride · Σ_{every stride-th other word} exp(l)

    The first `count / 2` words are the common ones. The stride starts at a random word, which makes
    the estimate of Z unbiased. Call with `labels` [rows]; returns the chosen words [columns], what
    to add to their logits [columns], and each label's column [rows].
    """

    def __init__(self, count: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self.common = count // 2
        self.stride = -(-(size - self.common) // (count - self.common))
        self.seeds = keras.random.SeedGenerator()
        self.built = True

    @classmethod
    def if_useful(cls, count: int, size: int) -> Self | None:
        return cls(count, size, dtype="float32") if 0 < count < size else None

    def call(self, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        words = ops.arange(self.size)
        is_target = ops.segment_sum(ops.ones_like(labels), labels, self.size) > 0
        certain = (words < self.common) | is_target
        start = keras.random.randint((), 0, self.stride, seed=self.seeds)
        chosen = certain | (words % self.stride == start)
        columns = ops.cast(ops.nonzero(chosen)[0], "int32")
        corrections = ops.where(ops.take(certain, columns), 0.0, ops.log(float(self.stride)))
        return columns, corrections, ops.take(ops.cumsum(ops.cast(chosen, "int32")) - 1, labels)


def score_targets(
    inputs: Tensor,
    kernel: Tensor,
    bias: Tensor,
    targets: Tensor,
    wanted: Tensor,
    sampler: WordSampler | None = None,
) -> Tensor:
    """log softmax(inputs @ kernel + bias) of each target where `wanted`, and 0 elsewhere.

    Unless shapes must be fixed, only the wanted rows are computed, and only the sampler's words.
    """
    rows = ops.reshape(inputs, (-1, kernel.shape[0]))
    labels = ops.clip(ops.reshape(targets, (-1,)), 0, kernel.shape[1] - 1)
    if needs_fixed_shapes():
        logits = ops.cast(ops.matmul(rows, kernel) + bias, "float32")
        scores = -ops.sparse_categorical_crossentropy(labels, logits, from_logits=True)
    else:
        flat_wanted = ops.reshape(wanted, (-1,))
        # Row 0 is always scored, so that the product is never empty.
        picks = ops.pad(ops.cast(ops.nonzero(flat_wanted)[0], "int32"), [(1, 0)])
        rows, labels = ops.take(rows, picks, axis=0), ops.take(labels, picks)
        kernel, bias = (ops.reshape(weight, weight.shape) for weight in (kernel, bias))
        if sampler:
            columns, corrections, labels = sampler(labels)
            kernel = ops.take(kernel, columns, axis=1)
            bias = ops.take(bias, columns) + ops.cast(corrections, bias.dtype)
        row_of_step = ops.cumsum(ops.cast(flat_wanted, "int32"))
        scores = ops.take(_log_probabilities(labels, rows, kernel, bias), row_of_step)
    return ops.where(wanted, ops.reshape(scores, ops.shape(wanted)), 0.0)


def _log_probabilities(labels: Tensor, *factors: Tensor) -> Tensor:
    """The usual cross-entropy passes over [rows, words] eight times; this does so once.

    The gradient of the logits, g ∘ (one-hot − P), is never made: g scales the small factors.
    """
    places = ops.stack([ops.arange(ops.shape(labels)[0]), ops.cast(labels, "int32")], axis=-1)

    @ops.custom_gradient
    def run(rows: Tensor, kernel: Tensor, bias: Tensor) -> tuple[Tensor, Callable]:
        shares = ops.softmax(ops.cast(ops.matmul(rows, kernel) + bias, "float32"))
        own = ops.take(ops.reshape(shares, (-1,)), places[:, 0] * ops.shape(shares)[1] + labels)

        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            weights = ops.cast(-ops.convert_to_tensor(upstream), rows.dtype)[:, None]
            errors = ops.cast(ops.scatter_update(shares, places, own - 1), rows.dtype)
            return (
                weights * ops.matmul(errors, ops.transpose(kernel)),
                ops.matmul(ops.transpose(weights * rows), errors),
                ops.matmul(ops.transpose(weights), errors)[0],
            )

        return ops.log(ops.maximum(own, _SMALLEST_PROBABILITY)), gradient

    return run(*factors)


def word_probabilities(inputs: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """softmax(inputs @ kernel + bias), in float32."""
    return ops.softmax(ops.cast(project(inputs, kernel, bias), "float32"))
