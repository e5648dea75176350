"""Paired t-tests and bootstrap intervals. The unit is always the article."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

CONFIDENCE = 0.95
# The paper marks a difference with ‡ below this p.
SIGNIFICANCE_LEVEL = 0.01
# Two articles leave one degree of freedom, and say next to nothing about the spread.
MIN_ARTICLES = 3

_RESAMPLES = 1000


def paired_t_test(first: ArrayLike, second: ArrayLike) -> float | None:
    """The two-tailed p. Identical scores give 1, and too few pairs give None."""
    differences = np.subtract(first, second, dtype=float)
    if len(differences) < MIN_ARTICLES:
        return None
    if np.allclose(differences, differences[0], rtol=1e-12, atol=1e-12):
        # With no spread there is no t. This is the sign test's p, that all fall on one side.
        return 1.0 if abs(differences[0]) <= 1e-12 else 2.0 ** (1 - len(differences))
    return float(stats.ttest_1samp(differences, 0).pvalue)


def mark(p_value: float | None) -> str:
    return "‡" if p_value is not None and p_value < SIGNIFICANCE_LEVEL else ""


def resampled_sums(values: ArrayLike) -> np.ndarray:
    """Sums `values` [articles, ...] over each bootstrap sample; always the same samples."""
    values, random = np.asarray(values, float), np.random.default_rng(0)
    draws = (random.integers(len(values), size=len(values)) for _ in range(_RESAMPLES))
    return np.array([values[rows].sum(axis=0) for rows in draws])


def percentile_interval(resampled: ArrayLike) -> list[float]:
    tail = (1 - CONFIDENCE) / 2
    return np.quantile(np.asarray(resampled), [tail, 1 - tail]).tolist()
