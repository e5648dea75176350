"""A pretrained reader of characters, which also judges headlines."""

from typing import Any, NamedTuple

import keras
from keras import ops

from qhg.layers import transformer
from qhg.layers.common import Tensor
from qhg.layers.transformer import Context
from qhg.text.characters import ARTICLE_CHARACTERS, END, HEADLINE_CHARACTERS, id_table

RUBRIC = ("good", "false", "broken", "statement", "stock", "off")
# Two softmaxes: what a reader would say, and whether the headline was spoiled by rule.
VERDICTS = (*RUBRIC, "intact", "corrupted")


class Reading(NamedTuple):
    """Articles as the reader saw them.

    Attributes:
        real: [batch, length], false at padding.
        contexts: each layer's keys and values.
    """

    real: Tensor
    contexts: tuple[Context, ...]


class CharacterReader(keras.Layer):
    """A small Transformer, distilled from a fine-tuned BERT. Training leaves it as it is.

        s_1 … s_n = Transformer(the article's first characters)
        r_j = mean of s_i over the characters i of word j

    Call with `characters` [batch, length], as code points, `character_words` [batch, length], 1 +
    the position of each one's word, and the article's `word_ids` [batch, words]. Returns r
    [batch, words, width], which is 0 past the characters read, and a `Reading` for `judge`.
    """

    def __init__(
        self, characters: str, layers: int, width: int, heads: int, inner: int, **kwargs: Any
    ) -> None:
        super().__init__(trainable=False, **kwargs)
        self.width = width
        self._ids, self._end = id_table(characters), characters.index(END)
        places = ARTICLE_CHARACTERS + HEADLINE_CHARACTERS
        shapes = [
            transformer.end_shapes(width, len(characters), places, len(VERDICTS)),
            *[transformer.layer_shapes(width, heads, inner)] * layers,
        ]
        self.ends, *self.blocks = (_NamedWeights(each, dtype=self.dtype_policy) for each in shapes)
        self.built = True

    def call(
        self, characters: Tensor, character_words: Tensor, word_ids: Tensor
    ) -> tuple[Tensor, Reading]:
        real, contexts = characters > 0, []
        states = self._embed(characters, first_place=0)
        for block in self.blocks:
            weights = block.by_name()
            contexts.append(transformer.context_of(weights, states))
            if block is not self.blocks[-1]:  # Nothing would read the last one's states.
                states = transformer.read_article(weights, states, contexts[-1], real)
        positions = ops.cumsum(ops.ones_like(word_ids, "int32"), axis=-1)
        owns = ops.cast(positions[:, :, None] == character_words[:, None, :], states.dtype)
        shares = owns / ops.maximum(ops.sum(owns, axis=-1, keepdims=True), 1)
        return ops.matmul(shares, states), Reading(real, tuple(contexts))

    def judge(self, reading: Reading, headlines: Tensor) -> tuple[Tensor, Tensor]:
        """`headlines` [batch, headlines, steps] holds code points, each row opening with START.

        Returns:
            The log probability of what follows each character [batch, headlines, steps], 0 at
            padding, and the logits of `VERDICTS` [batch, headlines, verdicts].
        """
        order, real = ops.arange(ops.shape(headlines)[-1]), headlines > 0
        visible = order[:, None] >= order[None, :]
        states = self._embed(headlines, first_place=ARTICLE_CHARACTERS)
        for block, article in zip(self.blocks, reading.contexts, strict=True):
            weights = block.by_name()
            own = transformer.context_of(weights, states)
            states = transformer.read_headlines(
                weights, states, own, visible, article, reading.real
            )
        ends = self.ends.by_name()
        following = ops.pad(self._look_up(headlines)[..., 1:], [(0, 0), (0, 0), (0, 1)])
        targets = ops.where(following > 0, following, self._end)[..., None]
        scores = ops.take_along_axis(transformer.next_characters(ends, states), targets, axis=-1)
        return ops.where(real, scores[..., 0], 0.0), transformer.verdict_logits(ends, states, real)

    def _embed(self, characters: Tensor, first_place: int) -> Tensor:
        places = first_place + ops.arange(ops.shape(characters)[-1])
        return transformer.embed(self.ends.by_name(), self._look_up(characters), places)

    def _look_up(self, characters: Tensor) -> Tensor:
        return ops.take(self._ids, ops.minimum(characters, len(self._ids) - 1))


class _NamedWeights(keras.Layer):
    def __init__(self, shapes: dict[str, tuple], **kwargs: Any) -> None:
        super().__init__(trainable=False, **kwargs)
        for name, shape in shapes.items():
            self.add_weight(shape, "zeros", trainable=False, name=name)
        self.built = True

    def by_name(self) -> dict[str, Tensor]:
        return {weight.name: ops.cast(weight, self.compute_dtype) for weight in self.weights}
