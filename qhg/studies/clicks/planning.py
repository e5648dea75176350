"""What comes before an A/B test: who sees what, and for how long."""

import bisect
import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping

from scipy import stats

from qhg.errors import InputError

Split = Iterable[str] | Mapping[str, float]


def shares_of(variants: Split) -> dict[str, float]:
    """Each variant's share of the traffic, from its weight or else equal."""
    weights = dict(variants) if isinstance(variants, Mapping) else dict.fromkeys(variants, 1.0)
    is_sound = all(0 < weight < math.inf for weight in weights.values())
    if isinstance(variants, str) or not weights or not is_sound:
        raise InputError("Give a list of variants, or a weight above 0 for each.")
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def assign(reader: str | int, variants: Split, experiment: str = "") -> str:
    """The variant that a reader sees: the same on any machine, in any order of `variants`.

    Args:
        variants: their names, or a weight for each name.
        experiment: its name, so that two tests split the readers independently.
    """
    names, shares = zip(*sorted(shares_of(variants).items()), strict=True)
    digest = hashlib.sha256(json.dumps([experiment, str(reader)]).encode()).digest()
    bounds = list(itertools.accumulate(shares))[:-1]
    return names[bisect.bisect(bounds, int.from_bytes(digest[:8]) / 2**64)]


def impressions_needed(
    ctr_percent: float, lift_percent: float, alpha: float = 0.05, power: float = 0.8
) -> int:
    """For each variant, to detect a relative lift over the control's rate with a two-tailed test.

    It takes the lift to be the same for every article. If it is not, more are needed.
    """
    usual = ctr_percent / 100
    lifted = usual * (1 + lift_percent / 100)
    if not (0 < usual < 1 and 0 < lifted < 1 and lifted != usual):
        raise InputError("The rates with and without the lift must differ, and lie within 0-100%.")
    if not 0 < alpha < power < 1:
        raise InputError("alpha and power must lie between 0 and 1, with alpha the smaller.")
    middle = (usual + lifted) / 2
    under_null = stats.norm.isf(alpha / 2) * math.sqrt(2 * middle * (1 - middle))
    under_lift = stats.norm.ppf(power) * math.sqrt(usual * (1 - usual) + lifted * (1 - lifted))
    return math.ceil(((under_null + under_lift) / (lifted - usual)) ** 2)
