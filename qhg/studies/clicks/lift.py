"""How far one variant's rate lies from the control's, with the article as the unit.

Impressions are not the unit: articles differ in popularity and in how much a headline matters, and
a test on pooled counts would find chance differences significant.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import stats

from qhg.evaluation.significance import CONFIDENCE, MIN_ARTICLES, paired_t_test


def mean_lift(ours: Mapping[str, float], control: Mapping[str, float]) -> dict[str, Any]:
    """Compares rates by article, in percent. The test is paired if most articles ran under both."""
    shared = [article for article in ours if article in control]
    paired = 2 * len(shared) >= min(len(ours), len(control))
    first, second = (
        np.array([rates[article] for article in (shared if paired else rates)])
        for rates in (ours, control)
    )
    found = {
        "paired": paired,
        "articles_compared": len(first),
        "mean_lift": relative(first.mean(), second.mean()),
        "mean_lift_interval": None,
        "p_value": None,
    }
    if min(len(first), len(second)) < MIN_ARTICLES:
        return found
    if paired:
        covariance, freedom = np.cov(first, second) / len(first), len(first) - 1
        p_value = paired_t_test(first, second)
    else:
        covariance = np.diag([side.var(ddof=1) / len(side) for side in (first, second)])
        if not covariance.any():
            return found
        welch = stats.ttest_ind(first, second, equal_var=False)
        freedom, p_value = welch.df, float(welch.pvalue)
    interval = _fieller(first.mean(), second.mean(), covariance, freedom)
    # A few articles with the very same gain show no spread, which would make any gain look sure.
    if paired and p_value and 1 - CONFIDENCE < p_value < 1 and np.ptp(first - second) < 1e-9:
        interval = None
    return found | {"mean_lift_interval": interval, "p_value": p_value}


def relative(rate: float, control: float) -> float | None:
    return 100 * (rate / control - 1) if control else None


def _fieller(ours: float, control: float, covariance: np.ndarray, freedom: float) -> list | None:
    """The lifts r − 1 at which a t-test accepts ours = r · control, so it agrees with that test.

    It has no bounds while the control's own rate cannot be told from 0.
    """
    spread = stats.t.isf((1 - CONFIDENCE) / 2, freedom) ** 2 * covariance
    a, b, c = control**2 - spread[1, 1], ours * control - spread[0, 1], ours**2 - spread[0, 0]
    if a <= 0:
        return None
    reach = math.sqrt(max(b * b - a * c, 0))
    return [max(100 * (ratio / a - 1), -100.0) for ratio in (b - reach, b + reach)]
