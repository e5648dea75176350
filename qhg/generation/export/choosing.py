"""`Request.read` in the graph: the best hypothesis that is free of the faults of whole texts."""

import math

import tensorflow as tf

from qhg.generation.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.generation.constraints import MALFORMED
from qhg.generation.export import strings
from qhg.generation.export.spelling import Speller
from qhg.generation.support import CHINESE_NUMBER
from qhg.ops.common import Tensor

_LONGEST_STUTTER = 20
_DIGITS, _UNIT = r"\d+(?:[.,]\d+)*", "(?:[%‰]|[多余]?[百千]?[万亿]+)?"


def choose(
    found: Hypotheses, spellings: Tensor, articles: Tensor, speller: Speller, in_words: bool
) -> tuple[Tensor, Tensor]:
    """Returns a headline for each of `articles` [batch], or "" where none will do, and its score.

    Args:
        in_words: only whole words can stutter, as in English.
    """
    lengths = tf.reduce_sum(tf.cast(found.tokens != NO_TOKEN, tf.int32), axis=-1)
    words = tf.gather(spellings, tf.maximum(found.tokens, 0), batch_dims=1)
    texts = speller.join(tf.where(tf.sequence_mask(lengths - 1, tf.shape(words)[-1]), words, ""))
    malformed = found.scores * tf.cast(lengths, tf.float32) < MALFORMED / 2

    def faults(texts: Tensor, article: Tensor) -> Tensor:
        return tf.map_fn(
            lambda text: tf.stack([_invents(text, article), _stutters(text, article, in_words)]),
            texts,
            fn_output_signature=tf.TensorSpec([2], tf.bool),
        )

    each = tf.map_fn(
        lambda given: faults(*given),
        (texts, articles),
        fn_output_signature=tf.TensorSpec([None, 2], tf.bool),
    )
    usable = is_possible(found.scores) & ~each[..., 0]
    grades = tf.cast(usable, tf.int32) + tf.cast(usable & ~malformed & ~each[..., 1], tf.int32)
    # They come best first, and of equals top_k takes the first.
    best = tf.math.top_k(grades, 1).indices
    kept = tf.where(usable, texts, ""), tf.where(usable, found.scores, -math.inf)
    texts, scores = (tf.gather(each, best, batch_dims=1)[:, 0] for each in kept)
    return texts, scores


def _invents(text: Tensor, article: Tensor) -> Tensor:
    """Whether `text` has a number that the article lacks. It may leave off a sign or a unit."""
    # A hyphen after a letter or digit is no sign, and RE2 cannot look behind.
    text, article = (tf.strings.regex_replace(t, r"([\w%-])[-−]+", r"\1 ") for t in (text, article))
    forms = [sign + _DIGITS + unit for sign in ("[-−]?", "") for unit in (_UNIT, "")]
    number, known = forms[0], tf.concat([strings.find_all(article, each) for each in forms], axis=0)
    spelled = strings.find_all(tf.strings.regex_replace(text, number, " "), CHINESE_NUMBER.pattern)
    in_digits = strings.is_among(strings.find_all(text, number), known)
    return ~tf.reduce_all(tf.concat([in_digits, strings.is_within(spelled, article)], axis=0))


def _stutters(text: Tensor, article: Tensor, in_words: bool) -> Tensor:
    """RE2 has no back references, so each stretch is compared with the one that follows it."""
    padded = " " + text + " " * (2 * _LONGEST_STUTTER + 2)
    starts, sizes, gaps = tf.meshgrid(
        tf.range(strings.length(text)) + 1, tf.range(2, _LONGEST_STUTTER + 1), [0, 1]
    )

    def piece(start: Tensor, size: Tensor) -> Tensor:
        return tf.strings.substr(
            padded, tf.reshape(start, [-1]), tf.reshape(size, [-1]), unit="UTF8_CHAR"
        )

    first = piece(starts, sizes)
    again = first == piece(starts + sizes + gaps, sizes)
    first, starts, sizes, gaps = (tf.reshape(x, [-1])[again] for x in (first, starts, sizes, gaps))
    said, other = r"\pL{2,}(?: \pL+)*" if in_words else r"\pL+", f"[^{strings.ALPHANUMERIC}_]"
    counts = tf.strings.regex_full_match(first, said) & tf.strings.regex_full_match(
        piece(starts + sizes, gaps), " " if in_words else f"{other}?"
    )
    if in_words:
        counts &= strings.search(piece(starts - 1, 2 * sizes + gaps + 2), f"^{other}.*{other}$")
    return ~tf.reduce_all(strings.is_within(piece(starts, 2 * sizes + gaps)[counts], article))
