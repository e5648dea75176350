"""The few tokens that the constraints judge at each step, out of all that a model offers."""

import tensorflow as tf

from qhg.generation.constraints import look_up
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.ops.common import Tensor
from qhg.text.tokens import Flag

_SHORTLIST, _SPARE_BLOCKS = 12, 4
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
    parts = [needed, _likeliest(written, vocabulary.flags, tf.minimum(size, tf.shape(written)[-1]))]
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


def _likeliest(values: Tensor, flags: Tensor, count: Tensor) -> Tensor:
    """`top_k`'s indices among the tokens that are not banned, several times sooner.

    They lie in the blocks of greatest maximum. Some spare blocks make up for those that a banned
    token leads, which is far cheaper than masking every token.
    """
    batch, hypotheses, size = tf.unstack(tf.shape(values), 3)
    # A width that leaves nothing over spares a copy of the values.
    width = min(_BLOCK_WIDTHS, key=lambda width: (values.shape[-1] or 0) % width)
    whole = size // width
    blocks = tf.reshape(values[..., : whole * width], (batch, hypotheses, whole, width))
    taken = tf.minimum(count + _SPARE_BLOCKS, whole)
    best = tf.math.top_k(tf.reduce_max(blocks, axis=-1), taken).indices
    within = tf.sort(best)[..., None] * width + tf.range(width)
    rest = tf.broadcast_to(tf.range(whole * width, size), (batch, hypotheses, size % width))
    places = tf.concat([tf.reshape(within, (batch, hypotheses, -1)), rest], axis=-1)
    banned = tf.bitwise.bitwise_and(look_up(flags, places), int(Flag.BANNED)) > 0
    chosen = tf.math.top_k(tf.where(banned, 0.0, tf.gather(values, places, batch_dims=2)), count)[1]
    return tf.gather(places, chosen, batch_dims=2)
