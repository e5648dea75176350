"""Reads finished hypotheses back through the model, so that all are scored on the same terms."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import tensorflow as tf

from qhg.data.traits import Traits
from qhg.generation.beam_search import NO_TOKEN, open_shape
from qhg.generation.constraints import look_up
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.generation.shortlist import log_probabilities_of
from qhg.ops.common import Tensor, shift_right

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel


class Known(NamedTuple):
    """What `rescore` would return, if it `holds`: a search that left every trait open knows it."""

    holds: Tensor
    log_probabilities: Tensor
    use_probabilities: Tensor

    @classmethod
    def nothing(cls) -> Self:
        return cls(np.array(False), np.zeros((1, 1, 1), np.float32), np.zeros((1, 1), np.float32))


def use_probabilities(batch: dict[str, Tensor], memory: dict[str, Tensor]) -> Tensor:
    """The model's own [batch, positions], or zeros."""
    return memory.get("use_probabilities", tf.zeros(tf.shape(batch["article"])))


def rescore(
    model: "HeadlineModel",
    batch: dict[str, Tensor],
    vocabulary: ExtendedVocabulary,
    tokens: Tensor,
    known: Known,
) -> tuple[Tensor, Tensor]:
    """Each search aimed for other traits, which flatters its own hypotheses. Here all are open.

    Returns the log probabilities of `tokens` [batch, hypotheses, steps], 0 after the end, and the
    `use_probabilities`.
    """
    scores, used = tf.cond(
        known.holds, lambda: known[1:], lambda: _decode(model, batch, vocabulary, tokens)
    )
    return tf.where(tokens == NO_TOKEN, 0.0, scores), used


def _decode(
    model: "HeadlineModel", batch: dict[str, Tensor], vocabulary: ExtendedVocabulary, tokens: Tensor
) -> tuple[Tensor, Tensor]:
    preprocessor, places = model.preprocessor, tf.maximum(tokens, 0)
    unknown = preprocessor.tokens.index(preprocessor.unknown)
    articles, hypotheses, steps = tf.unstack(tf.shape(tokens), 3)
    memory, state = model.encode(
        batch, tf.fill((articles, hypotheses, len(Traits._fields)), math.nan)
    )
    ids = shift_right(look_up(vocabulary.ids, places), fill=preprocessor.start_id)
    copy_ids = shift_right(look_up(vocabulary.copy_ids, places))
    initial = tf.nest.map_structure(tf.convert_to_tensor, (0, tf.zeros(tf.shape(tokens)), state))
    shapes = tf.nest.map_structure(open_shape, initial)

    def step(time: Tensor, scores: Tensor, state: Any) -> tuple:
        own, copied, state = model.decode_step(memory, state, ids[..., time], copy_ids[..., time])
        now = places[..., time, None]
        scored = log_probabilities_of(now, tf.cast(own, tf.float32), copied, vocabulary, unknown)
        updated = time + 1, tf.where(tf.range(steps) == time, scored, scores), state
        return tf.nest.map_structure(tf.ensure_shape, updated, shapes)

    scores = tf.while_loop(lambda time, *_: time < steps, step, initial, shape_invariants=shapes)[1]
    return scores, use_probabilities(batch, memory)
