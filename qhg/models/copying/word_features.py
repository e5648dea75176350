"""What the encoder reads of each word besides its vector."""

import math

import numpy as np
from keras import ops

from qhg.ops.common import Tensor
from qhg.text.vocabulary import Vocabulary
from qhg.text.word_classes import WordClass

WORD_FEATURES = 4 + len(WordClass)


def word_features(batch: dict[str, Tensor], vocabulary: Vocabulary) -> Tensor:
    """What marks a word as a topic even when it is `<UNK>`; [batch, words, WORD_FEATURES].

    Its count in the article, its inverse document frequency and its position (as logarithms, scaled
    to about ±1), whether this is its first occurrence, and its class.
    """
    articles = np.array(vocabulary.article_counts, np.float32)
    positions = ops.cumsum(ops.ones_like(batch["article"]), axis=-1)
    rarity = math.log(int(articles.max()) + 1) - ops.log1p(ops.take(articles, batch["article"]))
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
