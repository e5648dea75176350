"""Two critics that ship with the package, and judge any model's Chinese question headlines.

Both are linear, and `experiments.bundled.critic` fits them: one reads BERT's states of a headline,
and the other its patterns.
"""

import functools
import gzip
import io
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import numpy as np
import scipy.special

from qhg.files import PathLike
from qhg.generation.bert import BertEncoder
from qhg.generation.patterns import PatternFinder

BERT_FILE = "bert_critic.npz.gz"
PATTERN_FILE = "pattern_critic.npz.gz"
VERDICTS = ("good", "false", "broken", "off")
BERT_FEATURES = tuple(f"bert_{verdict}" for verdict in VERDICTS)
PATTERN_FEATURES = ("patterns_good", "patterns_intact")


def bert_features(headlines: Sequence[str]) -> list[dict[str, float]]:
    """The log probability of each verdict, for each headline read without its article."""
    encoder, weights = read_bert(str(resources.files("qhg.pretrained") / BERT_FILE))
    logits = encoder(headlines) @ weights["verdict.kernel"] + weights["verdict.bias"]
    rows = scipy.special.log_softmax(logits, axis=-1).tolist()
    return [dict(zip(BERT_FEATURES, row, strict=True)) for row in rows]


def pattern_features(
    sentences: Sequence[Sequence[str]], headlines: Sequence[Sequence[str]]
) -> list[dict[str, float]]:
    """The log odds, less a constant, that each is good, and that it was not spoiled by rule."""
    (rows, weights), find = _read_patterns(), PatternFinder(sentences)
    known = (sorted(rows[each] for each in find(words) if each in rows) for words in headlines)
    sums = (weights[found].sum(axis=0).tolist() for found in known)
    return [dict(zip(PATTERN_FEATURES, each, strict=True)) for each in sums]


@functools.cache
def read_bert(path: PathLike) -> tuple[BertEncoder, dict[str, np.ndarray]]:
    """A large matrix is stored as whole multiples of its `.step`, one for each column."""
    weights = _read(path)
    for name in [name for name in weights if f"{name}.step" in weights]:
        weights[name] = weights[name] * weights.pop(f"{name}.step")
    return BertEncoder(str(weights.pop("listed")), weights), weights


@functools.cache
def _read_patterns() -> tuple[dict[str, int], np.ndarray]:
    stored = _read(str(resources.files("qhg.pretrained") / PATTERN_FILE))
    patterns, weights = str(stored["patterns"]).split("\n"), stored["weights"]
    return {pattern: row for row, pattern in enumerate(patterns)}, weights.astype(np.float32)


def _read(path: PathLike) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(gzip.decompress(Path(path).read_bytes()))))
