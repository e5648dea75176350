"""Assigns pairs to splits so that no dev or test pair has a duplicate in training."""

import hashlib
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from qhg.data.pairs import Pair

_HELD_OUT_SHARE = 0.1


def _digest(words: Sequence[str]) -> bytes:
    letters = "".join(filter(str.isalnum, "".join(words))).lower()
    return hashlib.blake2b(letters.encode(), digest_size=12).digest()


class PairKey(NamedTuple):
    """Hashes that ignore punctuation, spacing and letter case."""

    article: bytes
    headline: bytes

    @classmethod
    def of(cls, pair: Pair) -> Self:
        words = [word for sentence in pair.sentences for word in sentence]
        return cls(_digest(words), _digest(pair.headline_words))


def assign_splits(
    keys: Sequence[PairKey], given: Mapping[str, Sequence[PairKey]], seed: int
) -> list[str | None]:
    """Returns each pair's split, or None for a duplicate that is dropped.

    Args:
        given: the pairs of the user's own dev and test files. With neither, the split is 80/10/10;
            with only a test file, a tenth of the pairs becomes the dev split.
    """
    given_articles = {key.article for split in given.values() for key in split}
    splits: list[str | None] = []
    seen: set[PairKey] = set()
    for key in keys:
        splits.append(None if key in seen or key.article in given_articles else "train")
        seen.add(key)

    articles = Counter(key.article for key in keys)
    headlines = Counter(key.headline for key in keys)
    unique = [
        index
        for index, key in enumerate(keys)
        if splits[index] and articles[key.article] == headlines[key.headline] == 1
    ]
    random.Random(seed).shuffle(unique)
    size = min(round(_HELD_OUT_SHARE * splits.count("train")), len(unique) // 2)
    drawn = () if "dev" in given else ("dev",) if given else ("dev", "test")
    for order, split in enumerate(drawn):
        for index in unique[order * size : (order + 1) * size]:
            splits[index] = split
    return splits
