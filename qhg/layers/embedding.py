"""Word vectors for the article and the headline."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from qhg.ops.common import Shape, Tensor, add_matrix


class WordEmbedding(keras.Layer):
    """e = E[id]. Call with a list of id tensors; returns a list of their vectors [..., dim]."""

    def __init__(self, vocabulary_size: int, embedding_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.output_shape: Shape = (None, None, embedding_dim)
        self.table = add_matrix(self, "table", vocabulary_size, embedding_dim)
        self.build((None, None))

    def call(self, word_ids: Sequence[Tensor]) -> list[Tensor]:
        # A gather's gradient lists repeated rows apart, so its norm is wrong and clipping misses.
        # The gradient of a reshape is dense, which sums them.
        table = ops.reshape(self.table, (-1, self.table.shape[1]))
        return [ops.take(table, ids, axis=0) for ids in word_ids]
