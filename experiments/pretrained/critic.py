"""Teaches a model's critic the verdicts on candidates. The writer reads each of them only once."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import more_itertools
import numpy as np
from keras import ops

from experiments.pretrained import batches
from qhg.data.batches import generated_dataset
from qhg.data.encoding import Example
from qhg.files import atomic_path
from qhg.generation.critic import VERDICTS
from qhg.models.transformer.adapted_model import AdaptedModel
from qhg.models.transformer.critic import VerdictHead, normalized
from qhg.ops.common import Tensor

# Each article's candidates, with their verdicts.
Judged = Mapping[str, Sequence[Sequence[str]]]

NO_VERDICT = -1

_ARTICLES_IN_A_BATCH, _EPOCHS = 8, 4
_RATE, _WARMUP_SHARE, _WEIGHT_DECAY = 0.001, 0.1, 0.1
_ARTICLES_FOR_MOMENTS = 100


class _Judging(keras.Model):
    def __init__(self, width: int) -> None:
        super().__init__(name="judging", autocast=False)
        self.head, self.built = VerdictHead(width), True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        return self.head(batch, training=training)

    def compute_loss(self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any) -> Tensor:
        return loss(y_pred, x["verdicts"], x["article"])


def numbered(verdicts: Iterable[str]) -> np.ndarray:
    return np.array([VERDICTS.index(each if each in VERDICTS else "off") for each in verdicts], "i")


def loss(opinions: Tensor, verdicts: Tensor, articles: Tensor) -> Tensor:
    """The cross-entropy of each verdict, and of a good headline's lead over a bad one.

    A headline with `NO_VERDICT` does not count.
    """
    judged = ops.cast(verdicts >= 0, "float32")
    own = ops.take_along_axis(opinions, ops.maximum(verdicts, 0)[:, None], axis=-1)[:, 0]
    log_odds = opinions[:, 0] - ops.logsumexp(opinions[:, 1:], axis=-1)
    entropy = -ops.sum(judged * own) / ops.maximum(ops.sum(judged), 1.0)
    return entropy + pairwise_loss(log_odds, verdicts, articles)


def pairwise_loss(scores: Tensor, verdicts: Tensor, articles: Tensor) -> Tensor:
    """The mean, over an article's good and bad headlines, of softplus(bad's score − good's).

    A false headline counts twice.
    """
    pairs = (articles[:, None] == articles) & (verdicts[:, None] == 0) & (verdicts > 0)
    harms = ops.where(verdicts == VERDICTS.index("false"), 2.0, 1.0)
    losses = ops.where(pairs, harms * ops.softplus(scores - scores[:, None]), 0.0)
    return ops.sum(losses) / ops.maximum(ops.sum(ops.cast(pairs, "float32")), 1.0)


def readings(model: AdaptedModel, judged: Judged, cache: Path) -> Iterator[Example]:
    """Each article's, as `OwnRanker.read` gives it, with its `verdicts`. `cache` keeps them."""
    cache.mkdir(parents=True, exist_ok=True)
    for article, rows in judged.items():
        texts = [text for text, _ in rows]
        if not (file := cache / f"{batches.digest(article, *texts)}.npz").exists():
            read = model.generator.own_ranker.read(batches.article_of(model, article), texts)
            with atomic_path(file) as scratch:
                states = np.asarray(normalized(read["states"]), np.float16)
                np.savez(scratch, **read | {"states": states})  # type: ignore[arg-type]
        with np.load(file) as stored:
            yield dict(stored) | {"verdicts": numbered(verdict for _, verdict in rows)}


def train(model: AdaptedModel, articles: Sequence[Example]) -> None:
    keras.utils.set_random_seed(0)
    some = [each["states"][each["real"]] for each in articles[-_ARTICLES_FOR_MOMENTS:]]
    states = np.concatenate(some, dtype=np.float32)
    judging = _Judging(states.shape[-1])
    judging.head.mean.assign(states.mean(axis=0))
    judging.head.deviation.assign(states.std(axis=0))

    def shuffled() -> Iterator[Example]:
        order = random.sample(articles, len(articles))
        return map(_batch, more_itertools.chunked(order, _ARTICLES_IN_A_BATCH))

    steps = -(-len(articles) // _ARTICLES_IN_A_BATCH)
    warmup = round(_WARMUP_SHARE * _EPOCHS * steps)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, _EPOCHS * steps - warmup, warmup_target=_RATE, warmup_steps=warmup
    )
    judging.compile(keras.optimizers.AdamW(rate, _WEIGHT_DECAY), jit_compile=False)
    dataset = generated_dataset(shuffled, _batch(articles[:1]), steps).repeat()
    judging.fit(dataset, epochs=_EPOCHS, steps_per_epoch=steps, shuffle=False, verbose=2)
    model.verdict_head.set_weights(judging.head.get_weights())


def _batch(articles: Sequence[Example]) -> Example:
    steps = max(each["real"].shape[1] for each in articles)

    def padded(values: np.ndarray) -> np.ndarray:
        widths = [(0, steps - size if axis == 1 else 0) for axis, size in enumerate(values.shape)]
        return np.pad(values, widths)

    batch = {
        name: np.concatenate([padded(each[name]) for each in articles]) for name in articles[0]
    }
    owners = np.repeat(range(len(articles)), [len(each["verdicts"]) for each in articles])
    return batch | {"article": owners}
