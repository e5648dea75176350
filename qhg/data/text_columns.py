"""Text as Keras users hold it: lists, arrays, pandas columns and batched `tf.data` datasets."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from qhg.errors import InputError


def is_tf_dataset(data: Any) -> bool:
    # Whoever holds one has imported TensorFlow, which training under JAX must not.
    tf = sys.modules.get("tensorflow")
    return tf is not None and isinstance(data, tf.data.Dataset)


def is_text(data: Any) -> bool:
    """Whether a model's input is raw text. The other kind is batches of named arrays."""
    if is_tf_dataset(data):
        import tensorflow as tf

        return any(
            getattr(spec, "dtype", None) == tf.string for spec in tf.nest.flatten(data.element_spec)
        )
    return isinstance(data, str | bytes | list | tuple) or hasattr(data, "__array__")


def column(values: Any, role: str) -> list[Any]:
    """One value a row, by position. A lone value is a column of one."""
    if isinstance(values, Mapping | set | frozenset):
        raise InputError(f"Give the {role}s as a list or a column, not a {type(values).__name__}.")
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        if array.shape[1:] not in ((), (1,)):
            raise InputError(f"The {role}s must be one column, not of shape {array.shape}.")
        return array.ravel().tolist()
    is_lone = isinstance(values, str | bytes) or not isinstance(values, Iterable)
    return [values] if is_lone else list(values)


def texts(values: Any, role: str) -> list[str]:
    """Bytes, which is what `tf.data` holds, are read as UTF-8."""
    found = []
    for number, value in enumerate(column(values, role), start=1):
        if not isinstance(value, str | bytes):
            raise InputError(f"{role.capitalize()} {number} must be text, not {value!r:.40}.")
        try:
            found.append(value.decode() if isinstance(value, bytes) else str(value))
        except UnicodeDecodeError:
            raise InputError(f"{role.capitalize()} {number} is not UTF-8.") from None
    return found


def is_missing(value: Any) -> bool:
    """pandas holds an empty cell as None, NaN or NA."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>")


def label(value: Any) -> str:
    if isinstance(value, str | bytes):
        return texts(value, "style")[0].strip()
    return "" if is_missing(value) else str(value)


def weights(values: Any, pairs: int) -> np.ndarray:
    try:
        found = np.array(column(values, "weight"), np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must be one number for each pair. {error}") from None
    if found.shape != (pairs,):
        raise InputError(f"There are {pairs} pairs but {found.size} weights.")
    if len(bad := np.flatnonzero(~np.isfinite(found) | (found < 0))):
        raise InputError(f"Weight {bad[0] + 1} must be finite and 0 or more, not {found[bad[0]]}.")
    return found


def check_batches(dataset: Any, least: int) -> None:
    """A dataset of text gives batches of (articles, headlines, weights), or the first `least`."""
    spec = dataset.element_spec
    parts = spec if isinstance(spec, tuple) else (spec,)
    if not least <= len(parts) <= 3 or not all(hasattr(part, "shape") for part in parts):
        raise InputError(
            "A dataset of text must give (articles, headlines), or (articles, headlines, weights)."
        )
    if parts[0].shape.rank == 0:
        raise InputError("The dataset must be batched. Use `dataset.batch(batch_size)`.")
