"""Teaches the writer to prefer its good candidates to its bad ones, beside its usual pairs."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import keras
import more_itertools
import numpy as np
import tensorflow as tf
from keras import ops

import qhg
from experiments.bundled.corpus import QUESTION
from experiments.bundled.measuring import Judged
from qhg.data.encoding import Example, ExampleEncoder
from qhg.data.pairs import Pair
from qhg.ops.common import Tensor
from qhg.ops.keras_internals import FusedAdam
from qhg.text.article import Article
from qhg.text.languages import CHINESE

# One article's headlines. Each has a `harm`: 0 if it is good, and NaN if it has no verdict.
Group = list[Example]

_HARMS = {"good": 0.0, "false": 2.0}
_SHARPNESS, _PREFERENCE_WEIGHT = 0.4, 2.0
_JUDGED_IN_A_BATCH, _TAUGHT_IN_A_BATCH = 8, 16
_EPOCHS, _RATE, _WARMUP_STEPS = 1, 0.0005, 20
# More than the words that are read; cleaning the rest would only take time.
_OPENING = 420


class _Learner(qhg.DASeq2Seq):
    """Adds to the loss, for each good headline g and bad one b of an article:

    harm(b) · softplus(sharpness · (log P(b) − log P(g)))
    """

    def _encode(self, batch: dict[str, Tensor], vectors: Tensor, training: bool = False) -> Any:
        """Reads each article once, for all its rows."""
        first = ops.nonzero(batch["is_first"])[0]
        once = tf.nest.map_structure(lambda rows: ops.take(rows, first, axis=0), (batch, vectors))
        encoded = super()._encode(*once, training)
        return tf.nest.map_structure(lambda rows: ops.take(rows, _owners(batch), axis=0), encoded)

    def compute_loss(  # type: ignore[override]
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        harm, owners = x["harm"], _owners(x)
        imitation = super().compute_loss(x, y, y_pred, ~(harm > 0), training)
        scores = _SHARPNESS * ops.sum(y_pred["log_likelihood"], axis=-1)
        pairs = (owners[:, None] == owners) & (harm[:, None] == 0) & (harm > 0)
        losses = ops.where(pairs, ops.nan_to_num(harm), 0.0) * ops.softplus(
            scores - scores[:, None]
        )
        count = ops.maximum(ops.sum(ops.cast(pairs, "float32")), 1.0)
        return imitation + _PREFERENCE_WEIGHT * ops.sum(losses) / count


def _owners(batch: dict[str, Tensor]) -> Tensor:
    return ops.cumsum(ops.cast(batch["is_first"], "int32")) - 1


def taught_group(encoder: ExampleEncoder, text: str, style: str, headlines: Sequence[str]) -> Group:
    sentences = Article.from_text(text[:_OPENING]).sentences
    pairs = (Pair(text, each, style, sentences, CHINESE.segment(each)) for each in headlines)
    return [encoder.pair(pair) | {"harm": np.float32(math.nan)} for pair in pairs]


def judged_group(encoder: ExampleEncoder, text: str, candidates: Sequence[Judged]) -> Group:
    """Their traits are left open, as the ranker leaves them."""
    sentences, group = Article.from_text(text[:_OPENING]).sentences, []
    for words, verdict in candidates:
        example = encoder.pair(Pair(text, "", QUESTION, sentences, list(words)))
        example["headline_traits"][:] = math.nan
        group.append(example | {"harm": np.float32(_HARMS.get(verdict, 1.0))})
    return group


def train(
    writer: qhg.DASeq2Seq, encoder: ExampleEncoder, judged: Sequence[Group], taught: Sequence[Group]
) -> qhg.DASeq2Seq:
    keras.utils.set_random_seed(0)
    learner = _Learner.from_config(writer.get_config() | {"max_words": encoder.max_words})
    learner.set_weights(writer.get_weights())
    mixed = [group for group in judged if len({row["harm"] == 0 for row in group}) == 2]
    batches = list(_batches(encoder, mixed, taught))
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, len(batches) - _WARMUP_STEPS, warmup_target=_RATE, warmup_steps=_WARMUP_STEPS
    )
    learner.compile(FusedAdam(rate, global_clipnorm=5.0))
    signature = {
        name: tf.TensorSpec([None] * each.ndim, each.dtype) for name, each in batches[0].items()
    }
    dataset = tf.data.Dataset.from_generator(lambda: batches, output_signature=signature)
    learner.fit(dataset, steps_per_epoch=len(batches), shuffle=False, verbose=2)
    tuned = writer.with_vocabulary(writer.vocabulary)
    tuned.set_weights(learner.get_weights())
    return tuned


def _batches(
    encoder: ExampleEncoder, judged: Sequence[Group], taught: Sequence[Group]
) -> Iterator[Mapping[str, np.ndarray]]:
    def passes(groups: Sequence[Group], count: int) -> Iterator[Group]:
        for _ in range(count):
            yield from random.sample(groups, len(groups))

    others = more_itertools.chunked(passes(taught, len(judged)), _TAUGHT_IN_A_BATCH)
    for some in more_itertools.chunked(passes(judged, _EPOCHS), _JUDGED_IN_A_BATCH):
        yield encoder.batch(
            [
                row | {"is_first": np.bool_(not at)}
                for group in (*some, *next(others))
                for at, row in enumerate(group)
            ]
        )
