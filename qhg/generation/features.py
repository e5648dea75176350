"""What the ranker and its critic measure of a hypothesis: likelihood, topic, splice points, form.

A small model's bad headlines are mostly good phrases badly joined, which its own probabilities do
not show. So many features ask how the headline was cut from the article.
"""

from typing import TYPE_CHECKING, NamedTuple

import tensorflow as tf

from qhg.generation.alignment import Alignment, align, has_flag
from qhg.generation.constraints import look_up
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.generation.rescoring import Known, rescore
from qhg.ops.common import Tensor, shift_right
from qhg.text.tokens import Flag

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel

_SPLICES = "skips leaves_clause leaves_sentence goes_back cuts_before cuts_after".split()
_TOKEN_FLAGS = (Flag.MARK, Flag.CONTENT, Flag.NAME, Flag.NUMBER, Flag.UNIT)


class Measures(NamedTuple):
    """`features` are [batch, hypotheses], by name. The rest is what the critic reads.

    Attributes:
        words: each token's id, then those of its neighbours in the article that the headline
            drops, or 0 [batch, hypotheses, steps, 3].
        cues: [batch, hypotheses, steps, cues]. The first is 1 at a real token, and the second in
            the last clause.
        topic: the weight of each position of the article [batch, positions].
    """

    features: dict[str, Tensor]
    words: Tensor
    cues: Tensor
    topic: Tensor


def measure(
    model: "HeadlineModel",
    batch: dict[str, Tensor],
    vocabulary: ExtendedVocabulary,
    tokens: Tensor,
    known: Known,
) -> Measures:
    """`tokens` [batch, hypotheses, steps] are places in `vocabulary`; an article's are one pool."""
    preprocessor, places = model.preprocessor, tf.maximum(tokens, 0)
    in_article = batch["article"] > 0
    aligned = align(tokens, vocabulary, in_article, preprocessor.tokens.index(preprocessor.end))
    scores, used = rescore(model, batch, vocabulary, tokens, known)
    real, source, copied = _float(aligned.real), aligned.source, _float(aligned.copied)
    characters = _float(look_up(vocabulary.characters, places)) * real
    content = _float(has_flag(vocabulary, tokens, Flag.CONTENT)) * real
    steps = tf.range(tf.shape(tokens)[-1])
    equal = (tokens[..., None] == tokens[..., None, :]) & (steps[:, None] > steps)
    repeated = _float(tf.reduce_any(equal, axis=-1)) * real
    unsupported = _float(has_flag(vocabulary, tokens, Flag.NEEDS_SUPPORT)) * (real - copied)
    topic = used * _float(has_flag(vocabulary, vocabulary.article, Flag.CONTENT) & in_article)
    salience = look_up(used, source) * copied * (1 - repeated)
    counts = tf.math.log(_float(look_up(batch["article_counts"], source))) * copied
    position = tf.math.log1p(_float(source)) * copied

    means = tf.constant([style.mean_characters for style in preprocessor.styles], tf.float32)
    usual, length = tf.gather(means, batch["style"])[:, None], tf.maximum(_sum(characters), 1.0)
    question = _float(aligned.in_question)
    features = _likelihood(scores, aligned) | {
        **{name: _sum(_float(getattr(aligned, name))) for name in _SPLICES},
        "consensus": _consensus(tokens, characters),
        "expected_overlap": 2 * _sum(salience * characters) / (length + usual),
        "salient_words": _sum(salience * content) / tf.maximum(_sum(topic), 1e-6)[:, None],
        "centrality": _mean(counts, content),
        "position": _mean(position, copied),
        "copied_in_question": _mean(copied, question),
        "unsupported_words": _sum(unsupported),
        "repeats": _sum(repeated * content),
        "clauses": _sum(_float(has_flag(vocabulary, tokens, Flag.MARK)) * real),
        "question_length": tf.math.log1p(_sum(characters * question)),
        "length": tf.math.log(length / usual),
        "length_error": tf.math.log(length / usual) ** 2,
    }

    neighbours = tf.pad(batch["article"], [(0, 0), (1, 1)])
    words = [
        tf.where(aligned.real, look_up(vocabulary.ids, places), 0),
        tf.where(aligned.cuts_before, look_up(neighbours, source), 0),
        tf.where(aligned.cuts_after, look_up(neighbours, source + 2), 0),
    ]
    cues = [real, question, copied, aligned.kept, *(getattr(aligned, name) for name in _SPLICES)]
    cues += [has_flag(vocabulary, tokens, flag) for flag in _TOKEN_FLAGS]
    cues += [tf.math.log1p(-tf.minimum(scores, 0.0)), tf.exp(scores), repeated, unsupported]
    cues += [salience, counts, position / 3, tf.math.log1p(characters)]
    stacked = tf.stack([_float(cue) * real for cue in cues], axis=-1)
    return Measures(features, tf.stack(words, axis=-1), stacked, topic)


def _likelihood(scores: Tensor, aligned: Alignment) -> dict[str, Tensor]:
    question = _float(aligned.in_question)
    return {
        "log_probability": _sum(scores),
        "mean_log_probability": _mean(scores, _float(aligned.real)),
        "least_log_probability": tf.reduce_min(scores, axis=-1),
        "first_log_probability": scores[..., 0],
        "question_log_probability": _sum(scores * question),
        "least_question_log_probability": tf.reduce_min(scores * question, axis=-1),
    }


def _consensus(tokens: Tensor, characters: Tensor) -> Tensor:
    """The F score, in characters, of a hypothesis's token pairs against the average one's."""
    lengths = _sum(characters)
    # A text that several searches found counts once.
    copies = _sum(_float(tf.reduce_all(tokens[:, :, None] == tokens[:, None], axis=-1)))
    weights = _float(lengths > 0) / copies
    weights /= tf.maximum(_sum(weights), 1.0)[:, None]
    size = tf.cast(tf.reduce_max(tokens) + 2, tf.int64)
    left, right = (tf.cast(each, tf.int64) for each in (shift_right(tokens + 1), tokens + 1))
    articles = tf.range(tf.shape(tokens, tf.int64)[0])[:, None, None]
    distinct, kinds = tf.unique(tf.reshape((articles * size + left) * size + right, [-1]))
    kinds = tf.reshape(kinds, tf.shape(tokens))
    shares = tf.math.unsorted_segment_sum(
        weights[..., None] + 0 * characters, kinds, tf.size(distinct)
    )
    shared = _sum(tf.gather(shares, kinds) * characters)
    return 2 * shared / tf.maximum(lengths + _sum(weights * lengths)[:, None], 1.0)


def _float(values: Tensor) -> Tensor:
    return tf.cast(values, tf.float32)


def _sum(values: Tensor) -> Tensor:
    return tf.reduce_sum(values, axis=-1)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return _sum(values * weights) / tf.maximum(_sum(weights), 1.0)
