"""Teaches the adapters and the critic the verdicts together, in one pass.

The writer learns to prefer its good candidates, and its states learn to show the critic a bad one.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import more_itertools
import numpy as np
from keras import ops

import qhg
from experiments.pretrained import batches, critic, fitting
from qhg.data.encoding import Example, stack_padded
from qhg.models.transformer.critic import normalized
from qhg.models.transformer.packing import at_steps, with_shared_starts
from qhg.ops.common import Tensor

_SHARPNESS, _PREFERENCE_WEIGHT, _CRITIC_WEIGHT = 0.4, 1.0, 1.5
_ARTICLES_IN_A_BATCH, _JUDGED_FOR_ONE_TAUGHT = 8, 2
_RATE = 0.001
_BATCHES_FOR_MOMENTS = 4


class Learner(qhg.BertHeadlineModel):
    """Imitates all but the bad headlines, and adds `critic.loss` and a `pairwise_loss` of log P.

    A batch also has `verdicts` [rows, headlines], counted from 1, and each headline's `steps`
    [rows, headlines, length], likewise. In both, 0 is none.
    """

    def compute_loss(  # type: ignore[override]
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        rows, headlines, length = ops.shape(x["steps"])
        steps = ops.reshape(ops.maximum(x["steps"] - 1, 0), (rows, -1))
        # The critic cannot read a headline of no steps, which padding is.
        real = ops.reshape(x["steps"] > 0, (-1, length)) | (ops.arange(length, dtype="int32") == 0)
        scores = ops.reshape(at_steps(y_pred["log_likelihood"], steps), (-1, length))
        scores = ops.where(real, scores, 0.0)
        states = at_steps(y_pred["critic_states"], steps)
        read = {
            "states": ops.reshape(states, (-1, length, states.shape[-1])),
            "log_probabilities": ops.stop_gradient(scores),
            "real": real,
        }
        labels = ops.reshape(x["verdicts"] - 1, (-1,)), ops.repeat(ops.arange(rows), headlines)
        preference = critic.pairwise_loss(_SHARPNESS * ops.sum(scores, axis=-1), *labels)
        judging = critic.loss(self.verdict_head(read, training=training), *labels)
        imitation = super().compute_loss(x, y, y_pred, x["imitated"], training)
        return imitation + _PREFERENCE_WEIGHT * preference + _CRITIC_WEIGHT * judging


def train(
    writer: qhg.BertHeadlineModel,
    judged: critic.Judged,
    taught: Mapping[str, Sequence[str]],
    state: Path,
) -> qhg.BertHeadlineModel:
    """Returns a copy of `writer`. `state` keeps the progress, and later verdicts come last."""
    keras.utils.set_random_seed(0)
    plain = {article: [(text, "") for text in own] for article, own in taught.items()}
    mixed = list(_mixed(*(_batches(writer.preprocessor, rows) for rows in (judged, plain))))
    learner = Learner.from_config(writer.get_config() | {"dtype": writer.policy})
    _copy_weights(writer, learner)
    states = np.concatenate(
        [
            np.asarray(normalized(learner(batch)["critic_states"]))[batch["headline"] != 0]
            for batch in mixed[:_BATCHES_FOR_MOMENTS]
        ]
    )
    learner.verdict_head.trainable = True
    learner.verdict_head.mean.assign(states.mean(axis=0))
    learner.verdict_head.deviation.assign(states.std(axis=0))
    fitting.fit(learner, mixed, (), _RATE, state)
    learner.verdict_head.trainable = False
    tuned = writer.copy()
    _copy_weights(learner, tuned)
    return tuned


def example_of(preprocessor: Any, article: str, rows: Sequence[Sequence[str]]) -> Example:
    """Each row is a headline with its verdict, or with "" if it is only to be imitated."""
    own = [batches.encoded(preprocessor, article, text) for text, _ in rows]
    lengths, given = [len(each["headline"]) for each in own], [verdict for _, verdict in rows]
    verdicts = np.where(np.array(given) == "", critic.NO_VERDICT, critic.numbered(given))
    steps = np.split(np.arange(1, sum(lengths) + 1, dtype=np.int32), np.cumsum(lengths)[:-1])
    return with_shared_starts(batches.packed(own), preprocessor.end.id) | {
        "verdicts": (verdicts + 1).astype(np.int32),
        "steps": stack_padded(steps),
        "imitated": np.repeat(verdicts <= 0, lengths),
    }


def _batches(preprocessor: Any, judged: critic.Judged) -> list[Example]:
    examples = [example_of(preprocessor, article, rows) for article, rows in judged.items() if rows]
    return batches.batches(preprocessor, examples, _ARTICLES_IN_A_BATCH)


def _mixed(judged: Sequence[Example], taught: Sequence[Example]) -> Iterator[Example]:
    others = iter(taught)
    for some in more_itertools.chunked(judged, _JUDGED_FOR_ONE_TAUGHT):
        yield from (*some, *itertools.islice(others, 1))


def _copy_weights(source: qhg.BertHeadlineModel, target: qhg.BertHeadlineModel) -> None:
    for own, given in zip(target.saved_weights, source.saved_weights, strict=True):
        own.assign(given)
