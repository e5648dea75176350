"""Teaches a model's critic the verdicts on candidates, starting from its writer's adapters."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from experiments.pretrained import batches, fitting
from qhg.data.encoding import Example
from qhg.generation.critic import VERDICTS
from qhg.models.transformer.adapted_model import AdaptedModel
from qhg.models.transformer.adapters import CRITIC, WRITER
from qhg.ops.common import Tensor

# Each article's candidates, with their verdicts.
Judged = Mapping[str, Sequence[Sequence[str]]]

_ARTICLES_IN_A_BATCH = 4
_RATE = 0.0008


class _Judging(keras.Model):
    """The cross-entropy of each verdict, and of a good headline's lead over a bad one."""

    def __init__(self, model: AdaptedModel) -> None:
        super().__init__(name="judging")
        self.model, self.built = model, True
        self.verdict_loss = keras.metrics.Mean(name="verdict_loss")
        self.auc = keras.metrics.AUC(name="auc")

    def call(self, batch: dict[str, Tensor]) -> Tensor:
        memory = self.model.read(batch["article"])
        return ops.log_softmax(self.model.judge(memory, batch["headline"][:, None])[:, 0])

    def compute_loss(self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any) -> Tensor:
        verdicts = x["headline_verdicts"] - 1
        judged, good = (ops.cast(each, "float32") for each in (verdicts >= 0, verdicts == 0))
        losses = -ops.take_along_axis(y_pred, ops.maximum(verdicts, 0)[..., None], -1)[..., 0]
        self.verdict_loss.update_state(losses, judged)
        self.auc.update_state(good, ops.exp(y_pred[..., 0]), judged)
        log_odds = y_pred[..., 0] - ops.logsumexp(y_pred[..., 1:], axis=-1)
        pairs = good[:, :, None] * (judged - good)[:, None]
        leads = ops.sum(pairs * ops.softplus(log_odds[:, None] - log_odds[:, :, None]), (1, 2))
        ranking = ops.mean(leads / ops.maximum(ops.sum(pairs, (1, 2)), 1.0))
        return ops.sum(losses * judged) / ops.sum(judged) + ranking


def examples_of(model: AdaptedModel, judged: Judged) -> list[Example]:
    """`headline_verdicts` is 1 + the verdict's number at each headline's end, and 0 elsewhere."""

    def example(article: str, headline: str, verdict: str) -> Example:
        encoded = batches.encoded(model.preprocessor, article, headline)
        verdicts = np.zeros_like(encoded["headline"])
        verdicts[-1] = 1 + VERDICTS.index(verdict if verdict in VERDICTS else "off")
        return encoded | {"headline_verdicts": verdicts}

    return [
        batches.packed([example(article, *row) for row in rows]) for article, rows in judged.items()
    ]


def start_from_writer(model: AdaptedModel) -> None:
    critics = [layer for layer in model.layers_of(CRITIC) if layer is not model.verdict_head]
    writers = [layer for layer in model.layers_of(WRITER) if layer.name == WRITER]
    for critic, writer in zip(critics, writers, strict=True):
        critic.set_weights(writer.get_weights())


def train(model: AdaptedModel, judged: Judged, state: Path) -> None:
    model.train_only(CRITIC)
    training = batches.batches(model.preprocessor, examples_of(model, judged), _ARTICLES_IN_A_BATCH)
    fitting.fit(_Judging(model), training, [], _RATE, state)
    model.train_only(WRITER)
