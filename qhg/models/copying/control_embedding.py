"""Tells the decoder which kind of headline to write."""

from typing import Any

import keras
from keras import ops

from qhg.data.traits import Traits
from qhg.ops.common import Tensor, add_matrix, project
from qhg.ops.keras_internals import renamed_store
from qhg.text.question_words import QUESTION_TYPES

_TRAIT_DROPOUT = 0.2
_SCALED_TRAITS = len(Traits._fields) - 1


class ControlEmbedding(keras.Layer):
    """The vector that is added to the decoder's input at every step.

        v = S[style] + W [k ∘ t ‖ k] + Q[question type]

    t holds the scaled `Traits`, and k is 1 for each that is known. Training hides some at random,
    and sometimes all, so that any of them can be left open later. As a first token alone, v would
    fade before the question comes.

    Call with `style` [batch] and `traits` [batch, queries, traits] (NaN where open), or None.
    Returns v [batch, queries or 1, dim].
    """

    def __init__(
        self, dim: int, styles: int, traits: bool, question_types: bool = False, **kwargs: Any
    ) -> None:
        # Under mixed precision the traits stay float32 until their NaNs are gone.
        super().__init__(autocast=False, **kwargs)
        self.output_shape = (None, 1, dim)
        self.styles = styles
        self.traits = traits
        self.question_types = question_types
        if styles:
            self.style_vectors = add_matrix(self, "style_vectors", styles, dim)
        if traits:
            self.trait_kernel = add_matrix(self, "trait_kernel", 2 * _SCALED_TRAITS, dim)
            self.hiding = keras.layers.Dropout(_TRAIT_DROPOUT, dtype="float32")
        if question_types:
            self.type_vectors = add_matrix(self, "type_vectors", len(QUESTION_TYPES), dim)
        self.build((None,))

    def call(self, style: Tensor, traits: Tensor | None = None, training: bool = False) -> Tensor:
        vector = ops.zeros((ops.shape(style)[0], 1, self.output_shape[-1]))
        if self.styles:
            chosen = ops.one_hot(style[:, None], self.styles)
            vector += project(chosen, _float32(self.style_vectors))
        if self.traits and traits is not None:
            draws = ops.ones((*ops.shape(traits)[:2], len(Traits._fields) + 1))
            shown = self.hiding(draws, training=training) > 0
            known = ~ops.isnan(traits) & shown[..., 1:] & shown[..., :1]
            values, known = ops.where(known, traits, 0.0), ops.cast(known, "float32")
            given = ops.concatenate([values[..., :-1], known[..., :-1]], axis=-1)
            vector += project(given, _float32(self.trait_kernel))
            if self.question_types:
                asked = ops.one_hot(ops.cast(values[..., -1], "int32"), len(QUESTION_TYPES))
                vector += project(asked * known[..., -1:], _float32(self.type_vectors))
        return ops.cast(vector, self.compute_dtype)

    def load_own_variables(self, store: Any) -> None:
        """Model formats 1 to 3 have this layer under another name."""
        super().load_own_variables(renamed_store(store, "layers/manner"))


def _float32(weight: Tensor) -> Tensor:
    return ops.cast(weight, "float32")
