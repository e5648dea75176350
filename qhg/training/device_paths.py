"""The ways to run a model on a GPU, and how closely each has to agree with the CPU."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

# A GPU multiplies float32 matrices with ten bits of mantissa, by default.
_TOLERANCE, _MIXED_TOLERANCE = 0.01, 0.1


class Outcome(NamedTuple):
    """What a trial found. A back end that cannot search has no scores.

    Attributes:
        losses: of each step.
        gradients: the norm of each weight's running mean gradient.
        scores: of each article's best headline.
        training_rate, decoding_rate: articles per second.
    """

    losses: Sequence[float]
    gradients: Sequence[float]
    training_rate: float
    scores: Sequence[float] = ()
    decoding_rate: float | None = None


class DevicePath(NamedTuple):
    cell: str = "paper"
    exported: bool = False
    precision: str | None = None
    jit_compile: bool = False
    deterministic: bool = False
    backend: str = "tensorflow"

    @property
    def tolerance(self) -> float:
        return _MIXED_TOLERANCE if self.precision else _TOLERANCE

    def plain(self) -> Self:
        """The same model in float32 under TensorFlow, which is what the CPU runs."""
        return type(self)(self.cell, self.exported)


PATHS = {
    "default": DevicePath(),
    "cudnn": DevicePath(cell="cudnn"),
    "xla": DevicePath(jit_compile=True),
    "float16": DevicePath(precision="float16"),
    "bfloat16": DevicePath(precision="bfloat16"),
    "deterministic": DevicePath(deterministic=True),
    "export": DevicePath(cell="cudnn", exported=True),
    "jax": DevicePath(backend="jax"),
}


def differences(found: Outcome, expected: Outcome) -> dict[str, float]:
    """The largest relative difference in each thing measured; infinite where one is not finite."""
    names = ("losses", "gradients", *["scores"] * bool(found.scores))
    return {name: _difference(getattr(found, name), getattr(expected, name)) for name in names}


def _difference(found: Sequence[float], expected: Sequence[float]) -> float:
    if len(found) != len(expected) or not np.isfinite([found, expected]).all():
        return np.inf
    # A gradient that is next to nothing is mostly rounding.
    scales = np.maximum(np.abs(expected), 1e-3 * np.max(np.abs(expected)))
    return float(np.max(np.abs(np.subtract(found, expected)) / scales))
