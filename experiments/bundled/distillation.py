"""Makes the bundled model's reader: a fifth of the teacher, trained to compute what it computes."""

from collections.abc import Iterator

import jax.numpy as jnp
import numpy as np
import optax

from experiments.bundled import network
from experiments.bundled.network import Parameters
from experiments.bundled.teacher import verdict_log_probabilities
from qhg.layers.common import Tensor
from qhg.layers.transformer import HEAD_DIM

_HEADS = 6
_INNER = 1024
_LEARNING_RATE = 4e-4
_WARM_UP_SHARE = 0.03
_GROUP = 6
_STATE_WEIGHT = 2.0
# Each layer of the reader stands for two of the teacher's.
_KEPT_LAYERS = np.s_[1::2]


def distil(
    teacher: Parameters, articles: np.ndarray, headlines: np.ndarray, epochs: int, batch_size: int
) -> Parameters:
    """`articles` [rows, length] and `headlines` [rows, headlines, steps] need no labels."""
    steps = len(articles) // batch_size * epochs
    schedule = optax.warmup_cosine_decay_schedule(
        0, _LEARNING_RATE, round(_WARM_UP_SHARE * steps), steps
    )
    batches = _batches(articles, headlines, epochs, batch_size)
    return network.fit(_loss, pruned(teacher), batches, schedule, network.for_computing(teacher))


def pruned(teacher: Parameters) -> Parameters:
    """Every second layer, with the heads and inner units whose weights are largest."""
    stacks = {name: np.asarray(stack)[_KEPT_LAYERS] for name, stack in teacher["layers"].items()}
    layers = [dict(zip(stacks, each, strict=True)) for each in zip(*stacks.values(), strict=True)]
    for layer in layers:
        by_head = _strengths(layer, "value", "attention").reshape(-1, HEAD_DIM).sum(axis=1)
        heads = np.argsort(-by_head)[:_HEADS, None] * HEAD_DIM + np.arange(HEAD_DIM)
        _keep(layer, heads.ravel(), ("query", "key", "value"), "attention")
        _keep(layer, np.argsort(-_strengths(layer, "inner", "outer"))[:_INNER], ("inner",), "outer")
    stacked = {name: np.stack([layer[name] for layer in layers]) for name in stacks}
    return {"ends": teacher["ends"], "layers": stacked}


def _strengths(layer: dict[str, np.ndarray], into: str, out_of: str) -> np.ndarray:
    entering = np.linalg.norm(layer[f"{into}_kernel"], axis=0)
    return entering * np.linalg.norm(layer[f"{out_of}_kernel"], axis=1)


def _keep(layer: dict[str, np.ndarray], units: np.ndarray, into: tuple, out_of: str) -> None:
    for name in (f"{each}_{part}" for each in into for part in ("kernel", "bias")):
        layer[name] = layer[name][..., units]
    layer[f"{out_of}_kernel"] = layer[f"{out_of}_kernel"][units]


def _loss(reader: Parameters, batch: tuple, _: Tensor, teacher: Parameters) -> tuple[Tensor, dict]:
    articles, headlines = batch
    wanted, got = network.forward(teacher, *batch), network.forward(reader, *batch)

    def mean(values: Tensor, real: Tensor) -> Tensor:
        return jnp.mean(values * real) / jnp.maximum(jnp.mean(real), 1e-6)

    def distance(first: Tensor, second: Tensor) -> Tensor:
        return jnp.mean(jnp.square((first - second).astype(jnp.float32)), axis=-1)

    def divergence(first: Tensor, second: Tensor) -> Tensor:
        return jnp.sum(jnp.exp(first) * (first - second), axis=-1)

    verdicts = [verdict_log_probabilities(each.verdicts) for each in (wanted, got)]
    figures = {
        # Nothing reads the last layer's states of the article.
        "articles": mean(distance(wanted.articles[_KEPT_LAYERS], got.articles)[:-1], articles > 0),
        "headlines": mean(distance(wanted.headlines[_KEPT_LAYERS], got.headlines), headlines > 0),
        "characters": mean(divergence(wanted.characters, got.characters), headlines > 0),
        "verdicts": mean(divergence(*verdicts), headlines[..., 0] > 0),
    }
    states = _STATE_WEIGHT * (figures["articles"] + figures["headlines"])
    return states + figures["characters"] + figures["verdicts"], figures


def _batches(
    articles: np.ndarray, headlines: np.ndarray, epochs: int, size: int
) -> Iterator[tuple]:
    random = np.random.default_rng(0)
    for _ in range(epochs):
        order = random.permutation(len(articles))
        for picked in order[: len(order) // size * size].reshape(-1, size):
            yield (
                articles[picked],
                headlines[picked][:, random.permutation(headlines.shape[1])[:_GROUP]],
            )
