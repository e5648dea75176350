"""The shapes and the cache of multi-head attention, as every backbone has them."""

from collections.abc import Sequence

from keras import ops

from qhg.ops.common import IMPOSSIBLE, Tensor

# One layer's keys and values, each [rows, heads, positions, head width].
KeysValues = tuple[Tensor, Tensor]


def by_head(states: Tensor, rows: Tensor, heads: int) -> Tensor:
    """From [tokens, width] to [rows, heads, positions, head width]."""
    split = ops.reshape(states, (rows, -1, heads, states.shape[-1] // heads))
    return ops.transpose(split, (0, 2, 1, 3))


def score_bias(visible: Tensor, dtype: str) -> Tensor:
    """From a mask [rows, queries, keys] to what every head adds to its scores."""
    return ops.cast(ops.where(visible, 0.0, IMPOSSIBLE), dtype)[:, None]


def extended(cache: KeysValues | None, keys: Tensor, values: Tensor) -> KeysValues:
    if cache is None:
        return keys, values
    return ops.concatenate([cache[0], keys], axis=2), ops.concatenate([cache[1], values], axis=2)


def empty_cache(memory: Sequence[KeysValues], hypotheses: Tensor) -> list[KeysValues]:
    """As the search holds it: [articles, hypotheses, heads, 0, head width]."""
    articles, heads, _, width = ops.shape(memory[0][0])
    empty = ops.zeros((articles, hypotheses, heads, 0, width), memory[0][0].dtype)
    return [(empty, empty) for _ in memory]


def reshaped(cache: Sequence[KeysValues], *leading: Tensor) -> list[KeysValues]:
    """The search has an axis for articles and one for hypotheses, where a backbone has rows."""

    def one(values: Tensor) -> Tensor:
        return ops.reshape(values, (*leading, *ops.shape(values)[-3:]))

    return [(one(keys), one(values)) for keys, values in cache]
