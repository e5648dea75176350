"""Word vectors for the article and the headline."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from qhg.ops.common import Tensor, add_matrix
from qhg.text.word_classes import WordClass

WORD_FEATURES = 4 + len(WordClass)


class WordEmbedding(keras.Layer):
    """e = E[id]. Call with a list of id tensors; returns a list of their vectors [..., dim]."""

    def __init__(self, vocabulary_size: int, embedding_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = vocabulary_size
        self.embedding_dim = embedding_dim
        self.table = add_matrix(self, "table", vocabulary_size, embedding_dim)
        self.built = True

    def call(self, word_ids: Sequence[Tensor]) -> list[Tensor]:
        # A gather's gradient lists repeated rows apart, so its norm is wrong and clipping misses.
        # The gradient of a reshape is dense, which sums them.
        table = ops.reshape(self.table, (-1, self.embedding_dim))
        return [ops.take(table, ids, axis=0) for ids in word_ids]


def word_features(batch: dict[str, Tensor], article_counts: Tensor, articles: int) -> Tensor:
    """What marks a word as a topic even when it is `<UNK>`; [batch, words, WORD_FEATURES].

    Its count in the article, its inverse document frequency and its position (as logarithms, scaled
    to about ±1), whether this is its first occurrence, and its class.

    Args:
        article_counts: [vocabulary], in how many of the `articles` training articles each word is.
    """
    positions = ops.cumsum(ops.ones_like(batch["article"]), axis=-1)
    rarity = math.log(articles + 1) - ops.log1p(ops.take(article_counts, batch["article"]))
    numbers = [
        ops.log(ops.maximum(ops.cast(batch["article_counts"], "float32"), 1.0)),
        rarity / 4 - 1,
        ops.log(ops.cast(positions, "float32")) / 1.5 - 2.5,
        ops.cast(batch["article_copy_ids"] == positions, "float32"),
    ]
    classes = ops.one_hot(
        ops.cast(batch["article_classes"], "int32"), len(WordClass), dtype="float32"
    )
    return ops.concatenate([ops.stack(numbers, axis=-1), classes], axis=-1)
