"""Searches and ranks in one graph, for a model whose critic shares its reading of an article."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from qhg.errors import InputError
from qhg.generation.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.generation.constraints import look_up
from qhg.generation.critic import VERDICTS
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.generation.ranker import Ranked
from qhg.generation.search import encode, search
from qhg.generation.search_inputs import SearchInputs
from qhg.ops.common import Tensor

if TYPE_CHECKING:
    from qhg.models.transformer.adapted_model import AdaptedModel

_IN_A_ROW = 8


def search_and_rank(
    model: "AdaptedModel",
    batch: dict[str, Tensor],
    vocabulary: ExtendedVocabulary,
    inputs: SearchInputs,
) -> tuple[Hypotheses, Ranked]:
    """The model's `ranker` has a `bias` and `weights`, which give the log odds of "good"."""
    memory, state = encode(model, batch, inputs)
    found = search(model, batch, vocabulary, inputs, (memory, state))
    real = (found.tokens != NO_TOKEN) & is_possible(found.scores)[..., None]
    ids = tf.where(real, look_up(vocabulary.ids, tf.maximum(found.tokens, 0)), 0)
    features = measure(_verdict_logits(model, memory, ids), found.log_probabilities, real)
    settings: Mapping[str, Any] = model.ranker or {}
    weights = settings.get("weights", {})
    if not weights or not features.keys() >= weights.keys():
        raise InputError(f"The ranker needs `weights` for some of: {', '.join(features)}.")
    weighted = [weight * features[name] for name, weight in weights.items()]
    log_odds = settings.get("bias", 0.0) + tf.add_n(weighted)
    return found, Ranked(log_odds, tf.sigmoid(log_odds), features)


def _verdict_logits(model: "AdaptedModel", memory: dict[str, Any], ids: Tensor) -> Tensor:
    """Packs `ids` [batch, hypotheses, steps] a few to a row: padding would double the work."""
    articles, hypotheses, steps = tf.unstack(tf.shape(ids), 3)
    ids = tf.pad(ids, [(0, 0), (0, -hypotheses % _IN_A_ROW), (0, 0)])
    lengths = tf.reshape(tf.math.count_nonzero(ids, -1, dtype=tf.int32), (articles, -1, _IN_A_ROW))
    rows = tf.reshape(ids, (articles, -1, _IN_A_ROW * steps))
    order = tf.argsort(tf.cast(rows == 0, tf.int32), stable=True)
    longest = tf.maximum(tf.reduce_max(tf.reduce_sum(lengths, axis=-1)), 1)
    logits = model.judge(memory, tf.gather(rows, order[..., :longest], batch_dims=2))
    logits = tf.gather(logits, tf.maximum(tf.cumsum(lengths, axis=-1) - 1, 0), batch_dims=2)
    return tf.reshape(logits, (articles, -1, len(VERDICTS)))[:, :hypotheses]


def measure(verdict_logits: Tensor, log_probabilities: Tensor, real: Tensor) -> dict[str, Tensor]:
    """Each feature of headlines, from the critic [..., verdicts] and the writer [..., steps]."""
    opinions = tf.unstack(tf.nn.log_softmax(verdict_logits), len(VERDICTS), axis=-1)
    scores = tf.where(real, log_probabilities, 0.0)
    length = tf.maximum(tf.math.count_nonzero(real, axis=-1, dtype=tf.float32), 1.0)
    return {
        **{f"critic_{name}": each for name, each in zip(VERDICTS, opinions, strict=True)},
        "log_probability": tf.reduce_sum(scores, axis=-1),
        "mean_log_probability": tf.reduce_sum(scores, axis=-1) / length,
        "least_log_probability": tf.reduce_min(scores, axis=-1),
        "length": tf.math.log(length),
    }
