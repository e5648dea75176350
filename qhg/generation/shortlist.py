"""The few tokens that the constraints judge at each step, out of all that a model offers."""

import tensorflow as tf

from qhg.generation.constraints import look_up
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.ops.common import Tensor
from qhg.text.tokens import Flag

_SHORTLIST = 12
_BLOCK_WIDTHS = range(24, 65)
_SMALLEST_PROBABILITY = 1e-12


def shortlist(
    written: Tensor,
    copied: Tensor | None,
    vocabulary: ExtendedVocabulary,
    needed: Tensor,
    beams: Tensor,
    unknown_token: int,
) -> tuple[Tensor, Tensor]:
    """The likeliest tokens and the `needed` ones, with log probabilities; [batch, hypotheses, ·].

    The best tokens are nearly always among the best outputs or the best copies, so the two
    are never added up over the whole vocabulary.
    """
    size = tf.maximum(_SHORTLIST, beams + 1)
    batch, hypotheses, outputs = tf.unstack(tf.shape(written), 3)
    # Copying rows is quicker than broadcasting along a middle axis.
    articles = tf.repeat(tf.range(batch)[:, None], hypotheses, axis=1)
    banned = tf.bitwise.bitwise_and(vocabulary.flags[:, :outputs], int(Flag.BANNED))
    writable = tf.gather(tf.cast(banned == 0, tf.float32), articles)
    parts = [needed, _greatest(written * writable, tf.minimum(size, outputs))]
    if copied is not None:
        positions = tf.math.top_k(copied, tf.minimum(size, tf.shape(copied)[-1])).indices
        parts.append(look_up(vocabulary.article, positions))
    tokens = tf.concat(parts, axis=-1)
    return tokens, log_probabilities_of(tokens, written, copied, vocabulary, unknown_token)


def log_probabilities_of(
    tokens: Tensor,
    written: Tensor,
    copied: Tensor | None,
    vocabulary: ExtendedVocabulary,
    unknown_token: int,
) -> Tensor:
    """Of writing or copying each of `tokens` [batch, hypotheses, ·], from a `decode_step`."""
    is_output, copy_ids = tokens < tf.shape(written)[-1], look_up(vocabulary.copy_ids, tokens)
    own = tf.gather(written, tf.where(is_output, tokens, unknown_token), batch_dims=2)
    # A required token that can be neither written nor copied is as likely as an unknown one.
    probabilities = tf.where(is_output | (copy_ids == 0), own, 0.0)
    if copied is not None:
        by_copy_id = _sum_by_copy_id(copied, look_up(vocabulary.copy_ids, vocabulary.article))
        probabilities += tf.gather(by_copy_id, copy_ids, batch_dims=2)
    return tf.math.log(tf.maximum(probabilities, _SMALLEST_PROBABILITY))


def _sum_by_copy_id(copied: Tensor, copy_ids: Tensor) -> Tensor:
    """Adds up each spelling's positions: [batch, hypotheses, words] to [·, ·, 1 + words]."""
    batch, hypotheses, words = tf.unstack(tf.shape(copied), 3)
    rows = tf.where(copy_ids > 0, copy_ids + tf.range(batch)[:, None] * (words + 1), -1)
    sums = tf.math.unsorted_segment_sum(tf.transpose(copied, (0, 2, 1)), rows, batch * (words + 1))
    return tf.transpose(tf.reshape(sums, (batch, words + 1, hypotheses)), (0, 2, 1))


def _greatest(values: Tensor, count: Tensor) -> Tensor:
    """`top_k`'s indices, several times sooner: they lie in the blocks of greatest maximum."""
    batch, hypotheses, size = tf.unstack(tf.shape(values), 3)
    # A width that leaves nothing over spares a copy of the values.
    width = min(_BLOCK_WIDTHS, key=lambda width: (values.shape[-1] or 0) % width)
    whole = size // width
    blocks = tf.reshape(values[..., : whole * width], (batch, hypotheses, whole, width))
    best = tf.math.top_k(tf.reduce_max(blocks, axis=-1), tf.minimum(count, whole)).indices
    within = tf.sort(best)[..., None] * width + tf.range(width)
    rest = tf.broadcast_to(tf.range(whole * width, size), (batch, hypotheses, size % width))
    places = tf.concat([tf.reshape(within, (batch, hypotheses, -1)), rest], axis=-1)
    chosen = tf.math.top_k(tf.gather(values, places, batch_dims=2), count).indices
    return tf.gather(places, chosen, batch_dims=2)
