"""The two ways of weighing an article's sentences (sections 4.2.1 and 4.2.2)."""

from typing import Any

import keras
from keras import ops

from qhg.errors import InputError
from qhg.layers.common import Shape, Tensor, add_matrix, dot_scores, masked_softmax, project

SIMILARITIES = ("bilinear", "dot", "tanh")


def _pool(sentence_states: Tensor, scores: Tensor, sentence_mask: Tensor) -> tuple[Tensor, Tensor]:
    """Equations 9 (or 12) and 10."""
    importance = masked_softmax(scores, sentence_mask)
    weights = ops.cast(importance, sentence_states.dtype)
    return ops.sum(weights[..., None] * sentence_states, axis=1), importance


@keras.saving.register_keras_serializable("qhg")
class GlobalSelfAttention(keras.Layer):
    """Weighs each sentence by how well it supports the article's summary (equations 8 to 10).

        β = softmax_i(tanh(h_iᵀ Q c))
        c' = Σ_i β_i h_i

    Call with `sentence_states` h [batch, sentences, dim], `summary` c [batch, dim] and
    `sentence_mask` [batch, sentences]. Returns c' [batch, dim] and β [batch, sentences], which is 0
    at padding.
    """

    def build(self, sentence_states_shape: Shape) -> None:
        dim = sentence_states_shape[-1]
        self.kernel = add_matrix(self, "kernel", dim, dim)

    def call(
        self, sentence_states: Tensor, summary: Tensor, sentence_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        query = ops.matmul(summary, ops.transpose(self.kernel))
        scores = ops.tanh(ops.sum(sentence_states * query[:, None, :], axis=-1))
        return _pool(sentence_states, scores, sentence_mask)


@keras.saving.register_keras_serializable("qhg")
class DistributedSelfAttention(keras.Layer):
    """Weighs each sentence by how related it is to all the others (equations 11, 12 and 10).

        β = softmax_i(Σ_{j≠i} η(h_i, h_j))
        c' = Σ_i β_i h_i

    Call with `sentence_states` h [batch, sentences, dim] and `sentence_mask` [batch, sentences].
    Returns c' [batch, dim] and β [batch, sentences], which is 0 at padding.

    Args:
        similarity: η(a, b), which is aᵀUb for "bilinear" (the paper's choice), aᵀb for "dot" and
            tanh(aᵀUb) for "tanh". The first two take time linear in the sentences.
        scaled: divides the sum by (sentences − 1) and by √dim. As the paper writes it, it grows
            with both, and β tends to fall on one sentence.
    """

    def __init__(self, similarity: str = "bilinear", scaled: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if similarity not in SIMILARITIES:
            raise InputError(f"similarity must be one of {SIMILARITIES}, not {similarity!r}.")
        self.similarity = similarity
        self.scaled = scaled

    def build(self, sentence_states_shape: Shape) -> None:
        if self.similarity != "dot":
            dim = sentence_states_shape[-1]
            self.kernel = add_matrix(self, "kernel", dim, dim)

    def call(self, sentence_states: Tensor, sentence_mask: Tensor) -> tuple[Tensor, Tensor]:
        real = ops.cast(sentence_mask, "float32")
        states = sentence_states * ops.cast(real, self.compute_dtype)[..., None]
        left = states if self.similarity == "dot" else project(states, self.kernel)
        # The sum over a long article would overflow float16.
        left, states = ops.cast(left, "float32"), ops.cast(states, "float32")
        if self.similarity == "tanh":
            with_itself = ops.tanh(ops.sum(left * states, axis=-1))
            scores = ops.sum(ops.tanh(dot_scores(left, states)), axis=-1) - with_itself
        else:
            others = ops.sum(states, axis=1, keepdims=True) - states
            scores = ops.sum(left * others, axis=-1)
        if self.scaled:
            neighbours = ops.maximum(ops.sum(real, axis=-1, keepdims=True) - 1, 1)
            scores = scores / (neighbours * states.shape[-1] ** 0.5)
        return _pool(states, scores, sentence_mask)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"similarity": self.similarity, "scaled": self.scaled}
