"""`qhg.layers.transformer` under JAX, with the layers' weights stacked so that XLA compiles one."""

import functools
import itertools
import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from qhg.files import atomic_path
from qhg.layers import transformer
from qhg.layers.common import Tensor
from qhg.text.characters import ARTICLE_CHARACTERS, END, SPECIAL

# {"ends": weights, "layers": weights with a first axis of layers}
Parameters = dict[str, dict[str, Tensor]]

END_ID = SPECIAL.index(END)
_DROPOUT = 0.1
_LOGGED_STEPS = 200

_log = logging.getLogger(__name__)


class Outputs(NamedTuple):
    """Attributes:
    articles, headlines: every layer's states [layers, batch, ...].
    characters: log probabilities of the next character [batch, headlines, steps, characters].
    verdicts: [batch, headlines, verdicts].
    """

    articles: Tensor
    headlines: Tensor
    characters: Tensor
    verdicts: Tensor


def for_computing(parameters: Parameters) -> Parameters:
    dtype = jnp.float32 if jax.default_backend() == "cpu" else jnp.bfloat16
    return jax.tree.map(lambda weight: weight.astype(dtype), parameters)


def forward(
    parameters: Parameters, articles: Tensor, headlines: Tensor, seed: Tensor | None = None
) -> Outputs:
    """`articles` [batch, length] and `headlines` [batch, headlines, steps] are ids."""
    parameters = for_computing(parameters)
    ends, real, steps = parameters["ends"], articles > 0, headlines.shape[-1]
    visible = jnp.tri(steps, dtype=bool)

    def layer(states: tuple, given: tuple) -> tuple:
        (article, headline), (weights, number) = states, given
        dropout = None if seed is None else _dropout(jax.random.fold_in(seed, number))
        context, own = (transformer.context_of(weights, each) for each in states)
        states = (
            transformer.read_article(weights, article, context, real, dropout),
            transformer.read_headlines(weights, headline, own, visible, context, real, dropout),
        )
        return states, states

    first = (
        transformer.embed(ends, articles.astype(int), jnp.arange(articles.shape[1])),
        transformer.embed(ends, headlines.astype(int), ARTICLE_CHARACTERS + jnp.arange(steps)),
    )
    numbers = jnp.arange(depth(parameters))
    (_, last), every = jax.lax.scan(layer, first, (parameters["layers"], numbers))
    return Outputs(
        *every,
        transformer.next_characters(ends, last),
        transformer.verdict_logits(ends, last, headlines > 0),
    )


def log_likelihoods(outputs: Outputs, headlines: Tensor) -> Tensor:
    """Of what follows each character [batch, headlines, steps]; 0 at padding."""
    following = jnp.pad(headlines[..., 1:], [(0, 0), (0, 0), (0, 1)])
    targets = jnp.where(following > 0, following, END_ID).astype(int)
    picked = jnp.take_along_axis(outputs.characters, targets[..., None], axis=-1)[..., 0]
    return picked * (headlines > 0)


def depth(parameters: Parameters) -> int:
    return len(parameters["layers"]["query_bias"])


def fit(
    loss: Callable[..., tuple[Tensor, dict[str, Tensor]]],
    parameters: Parameters,
    batches: Iterable[Any],
    schedule: optax.Schedule,
    *fixed: Any,
) -> Parameters:
    """AdamW on `loss(parameters, batch, seed, *fixed)`, which also returns figures to log."""
    optimizer = optax.chain(
        optax.clip_by_global_norm(1.0), optax.adamw(schedule, b2=0.98, eps=1e-6, weight_decay=0.01)
    )

    @functools.partial(jax.jit, donate_argnums=(0, 1))
    def step(parameters: Parameters, state: Any, batch: Any, number: int, *fixed: Any) -> tuple:
        seed = jax.random.fold_in(jax.random.key(0, impl="unsafe_rbg"), number)
        gradients, figures = jax.grad(loss, has_aux=True)(parameters, batch, seed, *fixed)
        updates, state = optimizer.update(gradients, state, parameters)
        return optax.apply_updates(parameters, updates), state, figures

    parameters = jax.tree.map(jnp.array, parameters)
    state, recent, start = optimizer.init(parameters), [], time.monotonic()
    for number, batch in enumerate(batches):
        parameters, state, figures = step(parameters, state, batch, number, *fixed)
        recent.append(figures)
        if number % _LOGGED_STEPS == 0:
            fetched = jax.device_get(recent)
            means = (f"{name} {np.mean([row[name] for row in fetched]):.3f}" for name in figures)
            _log.info("Step %d, %.0f s: %s", number, time.monotonic() - start, ", ".join(means))
            recent = []
    return parameters


def in_batches(function: Callable[..., Any], size: int, *arrays: np.ndarray) -> Any:
    """`function(number, *parts)` on parts of one size, so that it compiles once."""
    rows, results = len(arrays[0]), []
    for number, start in enumerate(range(0, rows, size)):
        picked = np.arange(start, start + size) % rows
        results.append(function(number, *(array[picked] for array in arrays)))
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:rows], *jax.device_get(results))


def save(parameters: Parameters, characters: str, path: Path) -> None:
    flat: dict[str, Any] = {
        f"{group}/{name}": np.asarray(weight, np.float16)
        for group, weights in parameters.items()
        for name, weight in weights.items()
    }
    with atomic_path(path) as scratch, open(scratch, "wb") as file:
        np.savez(file, characters=np.array(list(map(ord, characters))), **flat)


def load(path: Path) -> tuple[Parameters, str]:
    parameters: Parameters = {"ends": {}, "layers": {}}
    with np.load(path) as stored:
        for group, _, name in (key.partition("/") for key in stored if "/" in key):
            parameters[group][name] = stored[f"{group}/{name}"].astype(np.float32)
        return parameters, "".join(map(chr, stored["characters"]))


def _dropout(seed: Tensor) -> transformer.Dropout:
    calls = itertools.count()

    def dropout(values: Tensor) -> Tensor:
        drawn = jax.random.bits(jax.random.fold_in(seed, next(calls)), values.shape, jnp.uint8)
        return jnp.where(drawn >= round(256 * _DROPOUT), values / (1 - _DROPOUT), 0)

    return dropout
