"""The two ways of weighing an article's sentences (sections 4.2.1 and 4.2.2).

As printed, the scores saturate within a few steps and β stops learning. `scaling` is the remedy:

    "normalized"  In a product aᵀb, the sentence a is centred on its article's mean and divided by
                  the article's spread, and b has length 1. Equation 11's sum is a mean.
    "sqrt"        The product is divided by √dim. Equation 11's sum is a mean.
    "none"        As printed.
"""

from typing import Any, Self

import keras
from keras import ops

from qhg.errors import InputError
from qhg.ops.common import Shape, Tensor, add_matrix, dot_scores, masked_softmax, project

SIMILARITIES = ("bilinear", "dot", "tanh")
SCALINGS = ("normalized", "sqrt", "none")

# Keeps the gradient finite for a one-sentence article, which has no spread.
_EPSILON = 1e-6


def choose_scaling(scaling: str | None, scaled: bool | None = None) -> str:
    """`scaled=False` is short for "none". A `scaling` that is given overrides it."""
    if scaling is None:
        return "normalized" if scaled or scaled is None else "none"
    if scaling not in SCALINGS:
        raise InputError(f"The scaling must be one of {SCALINGS}, not {scaling!r}.")
    return scaling


def _standardized(states: Tensor, sentence_mask: Tensor) -> Tensor:
    """Gives each article's states a mean of 0 and a mean squared length of 1; 0 at padding."""
    real = ops.cast(sentence_mask, "float32")[..., None]
    shares = real / ops.maximum(ops.sum(real, axis=1, keepdims=True), 1.0)
    centred = (states - ops.sum(shares * states, axis=1, keepdims=True)) * real
    variance = ops.sum(shares * ops.square(centred), axis=(1, 2), keepdims=True)
    return centred * ops.rsqrt(variance + _EPSILON)


def _unit(vectors: Tensor) -> Tensor:
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + _EPSILON)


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
    at padding. `scaling` is "normalized", "sqrt", or "none" for equation 8 as printed.
    """

    def __init__(self, scaling: str = "normalized", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scaling = choose_scaling(scaling)

    def build(self, sentence_states_shape: Shape) -> None:
        dim = sentence_states_shape[-1]
        self.kernel = add_matrix(self, "kernel", dim, dim)
        self.output_shape = (None, dim)

    def call(
        self, sentence_states: Tensor, summary: Tensor, sentence_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        scores = ops.tanh(self.scores(sentence_states, summary, sentence_mask))
        return _pool(sentence_states, scores, sentence_mask)

    def scores(self, sentence_states: Tensor, summary: Tensor, sentence_mask: Tensor) -> Tensor:
        """Equation 8 before its tanh [batch, sentences]."""
        states, query = sentence_states, ops.matmul(summary, ops.transpose(self.kernel))
        if self.scaling == "normalized":
            states = _standardized(ops.cast(states, "float32"), sentence_mask)
            query = _unit(ops.cast(query, "float32"))
        scores = ops.sum(states * query[:, None, :], axis=-1)
        return scores / states.shape[-1] ** 0.5 if self.scaling == "sqrt" else scores

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"scaling": self.scaling}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """A layer saved before it had a `scaling` was as printed."""
        return cls(**{"scaling": "none"} | config)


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
        scaled: False is short for `scaling="none"`.
        scaling: "normalized" (the default), "sqrt", or "none" for equation 11 as printed.
    """

    def __init__(
        self,
        similarity: str = "bilinear",
        scaled: bool = True,
        scaling: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if similarity not in SIMILARITIES:
            raise InputError(f"similarity must be one of {SIMILARITIES}, not {similarity!r}.")
        self.similarity = similarity
        self.scaling = choose_scaling(scaling, scaled)

    def build(self, sentence_states_shape: Shape) -> None:
        dim = sentence_states_shape[-1]
        self.output_shape = (None, dim)
        if self.similarity != "dot":
            self.kernel = add_matrix(self, "kernel", dim, dim)

    def call(self, sentence_states: Tensor, sentence_mask: Tensor) -> tuple[Tensor, Tensor]:
        states = ops.where(sentence_mask[..., None], ops.cast(sentence_states, "float32"), 0.0)
        return _pool(states, self.scores(sentence_states, sentence_mask), sentence_mask)

    def scores(self, sentence_states: Tensor, sentence_mask: Tensor) -> Tensor:
        """Equation 11. For a linear η, the sum over j is hᵢᵀ(Σ_j U h_j − U hᵢ)."""
        real = ops.cast(sentence_mask, "float32")
        states = sentence_states * ops.cast(real, self.compute_dtype)[..., None]
        keys = states if self.similarity == "dot" else project(states, ops.transpose(self.kernel))
        # The sum over a long article would overflow float16.
        states, keys = ops.cast(states, "float32"), ops.cast(keys, "float32")
        if self.scaling == "normalized":
            states, keys = _standardized(states, sentence_mask), _unit(keys)
        if self.similarity == "tanh":
            with_itself = ops.tanh(ops.sum(states * keys, axis=-1))
            scores = ops.sum(ops.tanh(dot_scores(states, keys)), axis=-1) - with_itself
        else:
            scores = ops.sum(states * (ops.sum(keys, axis=1, keepdims=True) - keys), axis=-1)
        if self.scaling != "none":
            scores = scores / ops.maximum(ops.sum(real, axis=-1, keepdims=True) - 1, 1)
        return scores / states.shape[-1] ** 0.5 if self.scaling == "sqrt" else scores

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"similarity": self.similarity, "scaling": self.scaling}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """In a layer saved before it had a `scaling`, `scaled` meant "sqrt"."""
        config = {"scaling": "sqrt" if config.get("scaled") else "none", **config}
        return cls(**config)
