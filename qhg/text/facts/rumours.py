"""Tells a Chinese report that opens with a rumour and goes on to refute it.

A refutation can be worded in any way (照片是六年前拍的), so no list of cues finds it. This is a
logistic regression on characters and their pairs, which `experiments.train_rumours` fits.
"""

import functools
import json
from importlib import resources
from typing import Any

from qhg.files import check_format_version

FORMAT_VERSION = 1
RUMOURS_FILE = "rumours.json"

_OPENING = 200


def features(article: str) -> set[str]:
    opening = "".join(article.lower().split())[:_OPENING]
    return {opening[at : at + size] for size in (1, 2) for at in range(len(opening))}


@functools.cache
def _stored() -> dict[str, Any]:
    stored = json.loads((resources.files("qhg.pretrained") / RUMOURS_FILE).read_text("utf-8"))
    check_format_version(stored, FORMAT_VERSION, RUMOURS_FILE)
    return stored


def refutes_its_opening(article: str) -> bool:
    weights = _stored()["weights"]
    return sum(weights.get(each, 0.0) for each in features(article)) > _stored()["threshold"]
