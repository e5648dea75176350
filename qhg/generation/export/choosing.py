"""Picks the best hypothesis that invents no number, which is all of the fact check in a graph."""

import math

import tensorflow as tf

from qhg.generation.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.generation.constraints import is_malformed, look_up
from qhg.generation.export import strings
from qhg.generation.export.reading import Read
from qhg.ops.common import Tensor
from qhg.text.base import Language


def choose(
    found: Hypotheses, scores: Tensor, read: Read, language: Language
) -> tuple[Tensor, Tensor]:
    """Returns each article's headline and its score; "" and −inf where none will do."""
    real, tokens = found.tokens != NO_TOKEN, tf.maximum(found.tokens, 0)
    texts = strings.detokenize(
        tf.where(real, look_up(read.texts, tokens), ""),
        tf.where(real, look_up(read.vocabulary.flags, tokens), 0),
    )
    pairs = [tf.reshape(texts, [-1]), tf.repeat(read.articles, tf.shape(texts)[1])]
    invents = tf.map_fn(
        lambda pair: invents_number(pair[0], pair[1], language), pairs, fn_output_signature=tf.bool
    )
    usable = is_possible(found.scores) & ~tf.reshape(invents, tf.shape(texts))
    sound = usable & ~is_malformed(found.scores, tf.math.count_nonzero(real, -1, dtype=tf.float32))
    usable = tf.where(tf.reduce_any(sound, axis=1, keepdims=True), sound, usable)
    scores = tf.where(usable, scores, -math.inf)
    best = tf.math.top_k(scores, 1).indices[:, 0]
    return look_up(tf.where(usable, texts, ""), best), look_up(scores, best)


def invents_number(text: Tensor, article: Tensor, language: Language) -> Tensor:
    """Whether `text` has a number that the article lacks. It may leave off a sign or a scale."""
    # A hyphen after a letter or digit is no sign, and RE2 cannot look behind.
    text, article = (tf.strings.regex_replace(t, r"([\w%-])[-−]+", r"\1 ") for t in (text, article))
    digits, scales = r"\d+(?:[.,]\d+)*", (f"(?:{language.number_scale})?", "")
    forms = [sign + digits + scale for sign in ("[-−]?", "") for scale in scales]
    known = tf.concat([strings.find_all(article, form) for form in forms], axis=0)
    held = tf.reduce_all(tf.reduce_any(strings.find_all(text, forms[0])[:, None] == known, axis=1))
    if language.numeral:
        rest = tf.strings.regex_replace(text, forms[0], " ")
        spelled = strings.find_all(rest, language.numeral.pattern)
        held &= tf.reduce_all(strings.is_within(spelled, article))
    return ~held
