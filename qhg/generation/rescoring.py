"""Reads finished hypotheses back through the model, so that all are scored on the same terms."""

import math
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from qhg.data.traits import Traits
from qhg.generation.beam_search import NO_TOKEN, Hypotheses, open_shape
from qhg.generation.constraints import look_up
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.generation.search_inputs import SearchInputs
from qhg.generation.shortlist import log_probabilities_of
from qhg.ops.common import Tensor, shift_right

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel


def known_scores(found: Hypotheses, inputs: SearchInputs) -> Tensor:
    """The search's own log probabilities if it left every trait open, and otherwise NaN."""
    is_open = tf.reduce_all(tf.math.is_nan(inputs.traits), axis=(1, 2))
    return tf.where(is_open[:, None, None], found.log_probabilities, math.nan)


def rescore(
    model: "HeadlineModel",
    batch: dict[str, Tensor],
    vocabulary: ExtendedVocabulary,
    tokens: Tensor,
    known: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Each search aimed for other traits, which flatters its own hypotheses. Here all are open.

    Args:
        known: the result, or NaN where it is not known. With no NaN, nothing is decoded.

    Returns:
        The log probabilities of `tokens` [batch, hypotheses, steps], 0 after the end; and the
        model's `use_probabilities` [batch, positions], or zeros.
    """
    preprocessor, places = model.preprocessor, tf.maximum(tokens, 0)
    unknown = preprocessor.tokens.index(preprocessor.unknown)
    articles, hypotheses, steps = tf.unstack(tf.shape(tokens), 3)
    memory, state = model.encode(
        batch, tf.fill((articles, hypotheses, len(Traits._fields)), math.nan)
    )
    ids = shift_right(look_up(vocabulary.ids, places), fill=preprocessor.start_id)
    copy_ids = shift_right(look_up(vocabulary.copy_ids, places))
    known = tf.fill(tf.shape(tokens), math.nan) if known is None else known
    start = tf.where(tf.reduce_any(tf.math.is_nan(known)), 0, steps)
    initial = tf.nest.map_structure(tf.convert_to_tensor, (start, known, state))
    shapes = tf.nest.map_structure(open_shape, initial)

    def step(time: Tensor, scores: Tensor, state: Any) -> tuple:
        own, copied, state = model.decode_step(memory, state, ids[..., time], copy_ids[..., time])
        now = places[..., time, None]
        scored = log_probabilities_of(now, tf.cast(own, tf.float32), copied, vocabulary, unknown)
        updated = time + 1, tf.where(tf.range(steps) == time, scored, scores), state
        return tf.nest.map_structure(tf.ensure_shape, updated, shapes)

    scores = tf.while_loop(lambda time, *_: time < steps, step, initial, shape_invariants=shapes)[1]
    used = memory.get("use_probabilities", tf.zeros(tf.shape(batch["article"])))
    return tf.where(tokens == NO_TOKEN, 0.0, scores), used
