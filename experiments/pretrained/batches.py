"""Batches in which a row holds one article and all its headlines, so that it is read once."""

import hashlib
import random
import statistics
from collections.abc import Mapping, Sequence

import more_itertools
import numpy as np

import qhg
from qhg.data.encoding import Example
from qhg.data.pairs import Pair
from qhg.text.article import Article

STYLE = "question"

_BATCHES_SORTED_TOGETHER = 64
# More than a model reads; cleaning the rest would only take time.
_OPENING = {"zh": 400, "en": 900}


def style_of(taught: Mapping[str, Sequence[str]]) -> qhg.Style:
    lengths = list(map(len, more_itertools.flatten(taught.values())))
    return qhg.Style(STYLE, len(lengths), True, round(statistics.fmean(lengths), 1))


def article_of(model: qhg.HeadlineModel, text: str) -> Article:
    return Article.from_text(text, STYLE, model.preprocessor.language.code)


def digest(*texts: str) -> str:
    return hashlib.blake2b("\n".join(texts).encode(errors="ignore"), digest_size=10).hexdigest()


def encoded(preprocessor: qhg.BasePreprocessor, article: str, headline: str) -> Example:
    return preprocessor.encode_pair(
        Pair(article[: _OPENING[preprocessor.language.code]], headline, STYLE, [], [])
    )


def packed(examples: Sequence[Example]) -> Example:
    """Joins the examples of one article."""
    names = [name for name in examples[0] if name.startswith("headline")]
    return examples[0] | {name: np.concatenate([each[name] for each in examples]) for name in names}


def batches(
    preprocessor: qhg.BasePreprocessor, examples: Sequence[Example], size: int
) -> list[Example]:
    """Keeps the examples' order roughly, and puts rows of like length together."""
    found, shuffler = [], random.Random(0)
    for pool in more_itertools.chunked(examples, size * _BATCHES_SORTED_TOGETHER):
        pool.sort(key=lambda example: len(example.get("distinct_steps", example["headline"])))
        some = list(map(preprocessor.batch, more_itertools.chunked(pool, size)))
        found += shuffler.sample(some, len(some))
    return found
