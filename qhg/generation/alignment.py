"""Where in its article each token of a headline was copied from."""

from typing import NamedTuple

import tensorflow as tf

from qhg.generation.beam_search import NO_TOKEN
from qhg.generation.constraints import look_up
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.ops.common import Tensor, shift_right
from qhg.text.tokens import Flag

# A neighbour that stands this many positions away still counts as near.
_NEAR = 8


class Alignment(NamedTuple):
    """Each is [batch, hypotheses, steps]. Marks and the end are never counted as copied.

    Attributes:
        real: false from the end token on.
        source: the position in the article; 0 where the token is not `copied`.
        kept: it follows the previous token as it does in the article.
        skips, leaves_clause, leaves_sentence, goes_back: how it jumps from the last copied token.
        cuts_before, cuts_after: the article's clause has a neighbour there that the headline drops.
        in_question: it is in the headline's last clause.
    """

    real: Tensor
    copied: Tensor
    source: Tensor
    kept: Tensor
    skips: Tensor
    leaves_clause: Tensor
    leaves_sentence: Tensor
    goes_back: Tensor
    cuts_before: Tensor
    cuts_after: Tensor
    in_question: Tensor


def has_flag(vocabulary: ExtendedVocabulary, tokens: Tensor, flag: Flag) -> Tensor:
    return tf.bitwise.bitwise_and(look_up(vocabulary.flags, tf.maximum(tokens, 0)), int(flag)) > 0


def align(
    tokens: Tensor, vocabulary: ExtendedVocabulary, in_article: Tensor, end: int
) -> Alignment:
    """`in_article` [batch, positions] is false at padding."""
    article = tf.where(in_article, vocabulary.article, end)
    real, marks = (tokens != NO_TOKEN) & (tokens != end), has_flag(vocabulary, tokens, Flag.MARK)
    matches = (tokens[..., None] == article[:, None, None, :]) & real[..., None]
    copied = tf.reduce_any(matches, axis=-1) & ~marks
    source = tf.where(copied, _best_sources(tf.cast(matches, tf.float32)), 0)

    stops = article == end
    breaks = stops | has_flag(vocabulary, article, Flag.MARK)
    sentence, clause = (tf.cumsum(tf.cast(each, tf.int32), axis=1) for each in (stops, breaks))
    steps = tf.range(tf.shape(tokens)[-1])
    earlier = copied[..., None, :] & (steps[:, None] > steps)
    last_copied = tf.reduce_max(tf.where(earlier, steps, -1), axis=-1)
    before = tf.gather(source, tf.maximum(last_copied, 0), batch_dims=2)
    follows = copied & (last_copied >= 0)
    kept = follows & (last_copied == steps - 1) & (source == before + 1)
    same_clause = look_up(clause, source) == look_up(clause, before)
    same_sentence = look_up(sentence, source) == look_up(sentence, before)
    edges = tf.pad(breaks, [(0, 0), (1, 1)], constant_values=True)
    inner_marks = tf.cast(marks & real & _next(real), tf.int32)
    return Alignment(
        real,
        copied,
        source,
        kept,
        skips=follows & same_clause & (source > before + 1),
        leaves_clause=follows & ~same_clause & same_sentence,
        leaves_sentence=follows & ~same_sentence,
        goes_back=follows & (source <= before),
        cuts_before=copied & ~kept & ~look_up(edges, source),
        cuts_after=copied & ~_next(kept) & ~look_up(edges, source + 2),
        in_question=real & (tf.cumsum(inner_marks, axis=-1, reverse=True) == 0),
    )


def _best_sources(matches: Tensor) -> Tensor:
    """Of a token's places, the first where most of its neighbours in the headline are near."""

    def moved(values: Tensor, steps: int, positions: int) -> Tensor:
        padded = tf.pad(values, [(0, 0), (0, 0), (2, 2), (_NEAR + 1, _NEAR + 1)])
        return tf.slice(padded, [0, 0, 2 - steps, _NEAR + 1 - positions], tf.shape(values))

    counts = tf.cumsum(matches, axis=-1)
    lately = tf.minimum(counts - shift_right(counts, _NEAR), 1.0)
    support = moved(lately, 1, 1) + moved(lately, -1, -_NEAR)
    for distance in (-2, -1, 1, 2):
        support += 2 / abs(distance) * moved(matches, distance, distance)
    fit = matches * (1 + support)
    positions = tf.range(tf.shape(matches)[-1])
    best = fit == tf.reduce_max(fit, axis=-1, keepdims=True)
    return tf.reduce_min(tf.where(best, positions, tf.size(positions)), axis=-1)


def _next(values: Tensor) -> Tensor:
    return tf.pad(values[..., 1:], [(0, 0), (0, 0), (0, 1)])
