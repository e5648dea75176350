"""Teaches the writer to prefer its good candidates to its bad ones, beside its usual pairs."""

import itertools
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
from experiments.bundled import invented, lead_questions
from experiments.bundled.corpus import QUESTION, Story
from experiments.bundled.measuring import Judged
from experiments.bundled.writer import LEAD_WORDS
from experiments.pretrained.critic import NO_VERDICT, numbered, pairwise_loss
from experiments.pretrained.fitting import dataset_of
from qhg.data.encoding import Example, ExampleEncoder
from qhg.data.pairs import Pair
from qhg.ops.common import Tensor
from qhg.ops.keras_internals import FusedAdam
from qhg.text.article import Article
from qhg.text.languages import CHINESE

# One article's headlines. Each has a `verdict`, which is `numbered`, or `NO_VERDICT`.
Group = list[Example]

_SHARPNESS, _PREFERENCE_WEIGHT = 0.4, 2.0
_JUDGED_IN_A_BATCH, _TAUGHT_IN_A_BATCH = 8, 16
_RATE, _WARMUP_STEPS = 0.0008, 20
# These articles of the usual kinds keep the writer fluent, and in practice at its other styles.
_LEAD_ARTICLES, _PUBLISHED_ARTICLES = 4000, 2700
# More than the words that are read; cleaning the rest would only take time.
_OPENING = 420


class Learner(qhg.DASeq2Seq):
    """Imitates all but the bad headlines, and adds a `pairwise_loss` of sharpness · log P."""

    def _encode(self, batch: dict[str, Tensor], vectors: Tensor, training: bool = False) -> Any:
        """Reads each article once, for all its rows."""
        first = ops.nonzero(batch["is_first"])[0]
        once = {name: ops.take(rows, first, axis=0) for name, rows in batch.items()}
        encoded = super()._encode(once, ops.take(vectors, first, axis=0), training)
        return tf.nest.map_structure(lambda rows: ops.take(rows, _owners(batch), axis=0), encoded)

    def compute_loss(  # type: ignore[override]
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        imitation = super().compute_loss(x, y, y_pred, x["verdict"] <= 0, training)
        scores = _SHARPNESS * ops.sum(y_pred["log_likelihood"], axis=-1)
        return imitation + _PREFERENCE_WEIGHT * pairwise_loss(scores, x["verdict"], _owners(x))


def _owners(batch: dict[str, Tensor]) -> Tensor:
    return ops.cumsum(ops.cast(batch["is_first"], "int32")) - 1


def train(
    writer: qhg.DASeq2Seq, stories: Sequence[Story], judged: Mapping[str, Sequence[Judged]]
) -> qhg.DASeq2Seq:
    """Returns a copy of `writer`, after one pass over the verdicts."""
    keras.utils.set_random_seed(0)
    encoder = ExampleEncoder(writer.vocabulary, LEAD_WORDS)
    mixed = [
        judged_group(encoder, article, rows)
        for article, rows in judged.items()
        if len({each.verdict == "good" for each in rows}) == 2
    ]
    taught = [taught_group(encoder, *row) for row in _taught(stories)]
    batches = list(_batches(encoder, mixed, taught))
    learner = Learner.from_config(writer.get_config())
    learner.set_weights(writer.get_weights())
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, len(batches) - _WARMUP_STEPS, warmup_target=_RATE, warmup_steps=_WARMUP_STEPS
    )
    learner.compile(FusedAdam(rate, global_clipnorm=5.0))
    learner.fit(dataset_of(batches), shuffle=False, verbose=2)
    tuned = writer.with_vocabulary(writer.vocabulary)
    tuned.set_weights(learner.get_weights())
    return tuned


def _taught(stories: Sequence[Story]) -> list[tuple[str, str, list[str]]]:
    """Articles, each with a style and its headlines. The invented ones count twice."""
    leads, made_up = (
        [(article, QUESTION, headlines) for article, headlines in found.items() if headlines]
        for found in (lead_questions.read(story.article for story in stories), invented.read())
    )
    asking = [(each.article, each.kind, [each.published]) for each in stories]
    asking = [row for row in asking if row[1] != "statement"]
    usual = random.sample(leads, _LEAD_ARTICLES) + random.sample(asking, _PUBLISHED_ARTICLES)
    return 2 * made_up + usual


def taught_group(encoder: ExampleEncoder, text: str, style: str, headlines: Sequence[str]) -> Group:
    sentences = Article.from_text(text[:_OPENING]).sentences
    pairs = (Pair(text, each, style, sentences, CHINESE.segment(each)) for each in headlines)
    return [encoder.pair(pair) | {"verdict": np.array(NO_VERDICT, np.int32)} for pair in pairs]


def judged_group(encoder: ExampleEncoder, text: str, candidates: Sequence[Judged]) -> Group:
    """Their traits are left open, as the ranker leaves them."""
    sentences, group = Article.from_text(text[:_OPENING]).sentences, []
    for words, verdict in candidates:
        example = encoder.pair(Pair(text, "", QUESTION, sentences, list(words)))
        example["headline_traits"][:] = math.nan
        group.append(example | {"verdict": numbered([verdict]).squeeze()})
    return group


def batch_of(encoder: ExampleEncoder, groups: Sequence[Group]) -> Example:
    return encoder.batch(
        [row | {"is_first": np.array(not at)} for group in groups for at, row in enumerate(group)]
    )


def _batches(
    encoder: ExampleEncoder, judged: Sequence[Group], taught: Sequence[Group]
) -> Iterator[Example]:
    judged, taught = (random.sample(groups, len(groups)) for groups in (judged, taught))
    others = more_itertools.chunked(itertools.cycle(taught), _TAUGHT_IN_A_BATCH)
    for some in more_itertools.chunked(judged, _JUDGED_IN_A_BATCH):
        yield batch_of(encoder, [*some, *next(others)])
