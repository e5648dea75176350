"""Has the teacher write several question headlines for every article."""

import jax
import jax.numpy as jnp
import numpy as np

from experiments.bundled import network
from experiments.bundled.network import END_ID, Parameters
from experiments.bundled.rows import STARTS
from qhg.layers import transformer
from qhg.layers.common import IMPOSSIBLE, Tensor
from qhg.layers.transformer import Context
from qhg.text.characters import ARTICLE_CHARACTERS, HEADLINE_CHARACTERS, SPECIAL, START

TEMPERATURES = (0.05, 0.5, 0.6, 0.6, 0.7, 0.7, 0.8, 0.9)
_STEPS = 32


def sample(parameters: Parameters, articles: np.ndarray, batch_size: int) -> np.ndarray:
    """Returns ids [articles, temperatures, steps], all padding where a headline did not end."""
    found = network.in_batches(lambda *given: _sample(parameters, *given), batch_size, articles)
    ended = np.cumsum(found == END_ID, axis=-1) > 0
    found = np.where(~ended & ended[..., -1:], found, 0).astype(np.int16)
    return np.pad(found, [(0, 0), (0, 0), (0, HEADLINE_CHARACTERS - found.shape[-1])])


@jax.jit
def _sample(parameters: Parameters, seed: int, articles: Tensor) -> Tensor:
    parameters = network.for_computing(parameters)
    ends, real, count = parameters["ends"], articles > 0, len(TEMPERATURES)

    def read(states: Tensor, weights: transformer.Weights) -> tuple[Tensor, Context]:
        context = transformer.context_of(weights, states)
        return transformer.read_article(weights, states, context, real), context

    first = transformer.embed(ends, articles.astype(int), jnp.arange(articles.shape[1]))
    _, contexts = jax.lax.scan(read, first, parameters["layers"])
    # One array a layer, so that each step writes into its cache and copies none of it.
    layers = [
        jax.tree.map(lambda stack, number=number: stack[number], (parameters["layers"], contexts))
        for number in range(network.depth(parameters))
    ]
    layers = jax.lax.optimization_barrier(layers)
    ids = jnp.arange(len(ends["character_bias"]))
    banned = jnp.where((ids < len(SPECIAL) + len(STARTS)) & (ids != END_ID), IMPOSSIBLE, 0)

    def step(carried: tuple, time: Tensor) -> tuple:
        last, caches = carried
        states = transformer.embed(ends, last[..., None], ARTICLE_CHARACTERS + time[None])
        visible, updated = jnp.arange(_STEPS)[None] <= time, []
        for (weights, article), cache in zip(layers, caches, strict=True):
            own = jax.tree.map(
                lambda old, new: jax.lax.dynamic_update_slice_in_dim(old, new, time, axis=3),
                cache,
                transformer.context_of(weights, states),
            )
            states = transformer.read_headlines(weights, states, own, visible, article, real)
            updated.append(own)
        logits = transformer.next_characters(ends, states[:, :, 0]) + banned
        key = jax.random.fold_in(jax.random.key(seed), time)
        drawn = jax.random.categorical(key, logits / jnp.array(TEMPERATURES)[:, None])
        return (drawn, updated), drawn

    batch, heads, _, head_dim = contexts.keys.shape[1:]
    empty = jnp.zeros((batch, heads, count, _STEPS, head_dim), first.dtype)
    start = jnp.full((batch, count), SPECIAL.index(START))
    _, drawn = jax.lax.scan(
        step, (start, [Context(empty, empty)] * len(layers)), jnp.arange(_STEPS)
    )
    return jnp.concatenate([start[..., None], jnp.moveaxis(drawn, 0, -1)], axis=-1)
