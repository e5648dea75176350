"""Fine-tunes BERT both to write headlines and to give verdicts on them."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from sklearn.metrics import roc_auc_score

from experiments.bundled import network, rows
from experiments.bundled.corpus import map_in_parallel
from experiments.bundled.network import Parameters
from experiments.bundled.rows import Opening, RowEncoder
from qhg.layers.common import Tensor
from qhg.layers.reader import RUBRIC, VERDICTS

_LEARNING_RATE = 1.2e-4
_WARM_UP_STEPS = 200
_QUESTION_EPOCHS = 3
_GROUP = 6
_CORRUPTED = _GROUP - 2
# Verdicts are few, so each is shown more often, and counts as much as this many characters.
_JUDGED_EPOCHS = 4
_JUDGED_WEIGHT = 6.0
_CORRUPTED_WEIGHT = 2.0
_JUDGED_FOR_DEV = 80
_OTHER_HEADLINES = 5000
_NONE = -1

_log = logging.getLogger(__name__)


class Examples(NamedTuple):
    """Attributes:
    articles, headlines: ids [rows, length] and [rows, headlines, steps].
    imitated: [rows, headlines], true for those that the teacher learns to write.
    verdicts: [rows, headlines], places in `VERDICTS`, or −1.
    """

    articles: np.ndarray
    headlines: np.ndarray
    imitated: np.ndarray
    verdicts: np.ndarray


def train(
    parameters: Parameters,
    openings: Sequence[Opening],
    dev: Sequence[Opening],
    encoder: RowEncoder,
    epochs: int,
    batch_size: int,
) -> Parameters:
    """`epochs` passes over every headline, and then a few over the questions and verdicts."""
    judged = [each for each in openings if each.judged]
    judged_dev, judged = judged[:_JUDGED_FOR_DEV], judged[_JUDGED_FOR_DEV:] or judged
    written = [each for each in openings if each.written]
    questions = [
        _with_corruptions(written, encoder),
        _with_verdicts(judged * _JUDGED_EPOCHS, encoder),
    ]
    stages = [
        (_to_imitate(openings, encoder), epochs),
        (Examples(*map(np.concatenate, zip(*questions, strict=True))), 1),
    ]
    first, second = (len(each.articles) // batch_size * passes for each, passes in stages)
    schedule = optax.join_schedules(
        [
            optax.linear_schedule(0, _LEARNING_RATE, _WARM_UP_STEPS),
            optax.linear_schedule(_LEARNING_RATE, 0, second),
        ],
        [first],
    )
    _log.info("The teacher takes %d and %d steps.", first, second)
    parameters = network.fit(_loss, parameters, _batches(stages, batch_size), schedule)
    report("teacher", parameters, dev, judged_dev, encoder, batch_size)
    return parameters


def report(
    name: str,
    parameters: Parameters,
    dev: Sequence[Opening],
    judged: Sequence[Opening],
    encoder: RowEncoder,
    batch_size: int,
) -> None:
    """Logs the loss on the dev questions, and how well unseen good headlines are told from bad."""
    judged = [each for each in judged if each.judged][:_JUDGED_FOR_DEV]
    groups = [[each.written] for each in dev] + [[text for text, _ in e.judged] for e in judged]
    headlines = encoder.headlines(groups, _GROUP)
    likelihoods, chances = score(
        parameters, encoder.articles([*dev, *judged]), headlines, batch_size
    )
    loss = -likelihoods[: len(dev)].sum() / (headlines[: len(dev)] > 0).sum()
    good = (_with_verdicts(judged, encoder).verdicts == VERDICTS.index("good")).ravel()
    areas = [
        roc_auc_score(good, chances[len(dev) :, :, VERDICTS.index(each)].ravel())
        for each in ("good", "intact")
    ]
    _log.info("The %s: dev loss %.3f; AUC %.3f by good, %.3f by intact.", name, loss, *areas)


def score(
    parameters: Parameters, articles: np.ndarray, headlines: np.ndarray, batch_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each headline's log-likelihood [rows, headlines], and its verdicts' log probabilities."""
    return network.in_batches(
        lambda _, *part: _score(parameters, *part), batch_size, articles, headlines
    )


def verdict_log_probabilities(logits: Tensor) -> Tensor:
    parts = jnp.split(logits, [len(RUBRIC)], axis=-1)
    return jnp.concatenate([jax.nn.log_softmax(part) for part in parts], axis=-1)


def spoil(
    openings: Sequence[Opening], groups: Sequence[Sequence[str]], sound: Sequence[Opening]
) -> list[list[str]]:
    """A corrupted copy of each headline of each opening's group."""
    others = [each.written[1:] for each in sound if each.written][:_OTHER_HEADLINES]
    given = [(each.words, group) for each, group in zip(openings, groups, strict=True)]
    return map_in_parallel(rows.corrupted, given, others)


@jax.jit
def _score(parameters: Parameters, articles: Tensor, headlines: Tensor) -> tuple[Tensor, Tensor]:
    outputs = network.forward(parameters, articles, headlines)
    likelihoods = network.log_likelihoods(outputs, headlines).sum(axis=-1)
    return likelihoods, verdict_log_probabilities(outputs.verdicts)


def _loss(parameters: Parameters, batch: Examples, seed: Tensor) -> tuple[Tensor, dict]:
    outputs = network.forward(parameters, batch.articles, batch.headlines, seed)
    imitated = batch.imitated[..., None] & (batch.headlines > 0)
    writing = -jnp.sum(network.log_likelihoods(outputs, batch.headlines) * imitated)
    labels = jax.nn.one_hot(batch.verdicts, len(VERDICTS)) * (batch.headlines[..., :1] > 0)
    losses = -labels * verdict_log_probabilities(outputs.verdicts)
    judged, corrupted = losses[..., : len(RUBRIC)].sum(), losses[..., len(RUBRIC) :].sum()
    total = writing + _JUDGED_WEIGHT * judged + _CORRUPTED_WEIGHT * corrupted
    return total / jnp.maximum(imitated.sum(), len(imitated)), {
        "writing": writing / jnp.maximum(imitated.sum(), 1),
        "judged": judged / jnp.maximum(labels[..., : len(RUBRIC)].sum(), 1),
        "corrupted": corrupted / jnp.maximum(labels[..., len(RUBRIC) :].sum(), 1),
    }


def _to_imitate(openings: Sequence[Opening], encoder: RowEncoder) -> Examples:
    kept = [each for each in openings if each.published or each.written]
    headlines = encoder.headlines([(each.written, each.published) for each in kept], 2)
    shape = headlines.shape[:2]
    return Examples(encoder.articles(kept), headlines, np.ones(shape, bool), np.full(shape, _NONE))


def _with_corruptions(written: Sequence[Opening], encoder: RowEncoder) -> Examples:
    """Every pass has corruptions of its own."""
    copies = [[each.written] * _CORRUPTED * _QUESTION_EPOCHS for each in written]
    groups = [
        [each.written, each.published, *spoiled[epoch::_QUESTION_EPOCHS]]
        for each, spoiled in zip(written, spoil(written, copies, written), strict=True)
        for epoch in range(_QUESTION_EPOCHS)
    ]
    verdicts = [VERDICTS.index("intact"), _NONE, *[VERDICTS.index("corrupted")] * _CORRUPTED]
    return Examples(
        np.repeat(encoder.articles(written), _QUESTION_EPOCHS, axis=0),
        encoder.headlines(groups, _GROUP),
        np.tile(np.arange(_GROUP) < 2, (len(groups), 1)),
        np.tile(verdicts, (len(groups), 1)),
    )


def _with_verdicts(judged: Sequence[Opening], encoder: RowEncoder) -> Examples:
    verdicts = np.full((len(judged), _GROUP), _NONE)
    for row, each in zip(verdicts, judged, strict=True):
        row[: len(each.judged)] = [VERDICTS.index(verdict) for _, verdict in each.judged]
    headlines = encoder.headlines([[text for text, _ in each.judged] for each in judged], _GROUP)
    return Examples(encoder.articles(judged), headlines, np.zeros(verdicts.shape, bool), verdicts)


def _batches(stages: Sequence[tuple[Examples, int]], size: int) -> Iterator[Examples]:
    random = np.random.default_rng(0)
    for examples, passes in stages:
        for _ in range(passes):
            order = random.permutation(len(examples.articles))
            for picked in order[: len(order) // size * size].reshape(-1, size):
                yield Examples(*(part[picked] for part in examples))
