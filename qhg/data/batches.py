"""Batches of articles with a similar number of sentences (section 5.2)."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import keras
import numpy as np

from qhg.data.encoding import Example
from qhg.data.pairs import Pair
from qhg.data.shards import Shards
from qhg.errors import InputError

_SENTENCE_BUCKETS = (3, 5, 8, 12, 18, 27, 40, 60, 90)
# Sorting within pools of this many batches, not the whole split, keeps each epoch's batches new.
_BATCHES_PER_POOL = 100
# Fixed shapes, as shares of the split's most words and most sentences: ten in all.
_WORD_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)
_SENTENCE_SHARES = (1 / 4, 1)
# Few headlines have more words than this, and few articles more sentences.
_LEAST_LENGTH = 32

Plan = list[np.ndarray]
# A tf.data.Dataset or, under Keras's JAX back end, a keras.utils.PyDataset.
Dataset = Any


class Examples:
    """Encoded pairs in memory, with the `index` that `Shards` have."""

    def __init__(self, examples: Sequence[Example], sentences: Sequence[int]) -> None:
        self._examples = examples
        rows = [
            (len(each["article"]), len(each["headline"]), count, int(each["style"]))
            for each, count in zip(examples, sentences, strict=True)
        ]
        self.index = np.array(
            rows, [(name, int) for name in ("words", "steps", "sentences", "style")]
        )

    def __getitem__(self, row: int) -> Example:
        return self._examples[row]


class Batches:
    """A split, encoded once and then dealt into batches by seed and epoch.

    Args:
        encoder: an `ExampleEncoder`. `Examples` need only something with its `batch`.
        style_weights: how many times an epoch shows a pair of each style; 1 for a style not named.
            A fraction shows that share of the pairs, drawn anew each epoch.
        share: uses only this share of the pairs, always the same ones, as if there were no more.
        fixed_shapes: pads every batch to one of ten shapes, so that XLA compiles ten times at most.
            Under JAX it is always on.
        sample_weight: each pair's weight in the loss, which the batches then hold by that name.
    """

    def __init__(
        self,
        pairs: Iterable[Pair] | Shards | Examples,
        encoder: Any,
        batch_size: int,
        style_weights: Mapping[str, float] | None = None,
        *,
        share: float = 1.0,
        fixed_shapes: bool = False,
        sample_weight: np.ndarray | None = None,
    ) -> None:
        if batch_size < 1:
            raise InputError("batch_size must be at least 1.")
        styles = encoder.vocabulary or encoder
        weights = {styles.style_id(s): w for s, w in (style_weights or {}).items()}
        self._encoder = encoder
        self._batch_size = batch_size
        self._fixed_shapes = are_fixed(fixed_shapes)
        self._sample_weight = sample_weight
        self._shards = (
            pairs if isinstance(pairs, Shards | Examples) else Shards.temporary(pairs, encoder)
        )
        self._index = self._shards.index
        self._quotas = [
            (rows, quota)
            for style in np.unique(self._index["style"])
            for rows in [_fixed_share(np.flatnonzero(self._index["style"] == style), share)]
            if (quota := math.ceil(len(rows) * weights.get(style, 1)))
        ]
        if not self._quotas:
            raise InputError("The style weights leave no pairs.")
        self._buckets = np.digitize(self._index["sentences"], _SENTENCE_BUCKETS)
        lengths = ("words", "sentences", "steps")
        self._most = {name: int(self._index[name].max()) for name in lengths}

    @property
    def pairs_per_epoch(self) -> int:
        return sum(quota for _, quota in self._quotas)

    def __len__(self) -> int:
        return math.ceil(self.pairs_per_epoch / self._batch_size)

    def dataset(self, seed: int | None = None) -> Dataset:
        """With a seed, each pass is the next epoch's shuffle; without, every pass is the same."""
        epochs = itertools.count()
        return self._from_plan(lambda: self._plan(seed, next(epochs)), len(self))

    def in_order(self) -> Dataset:
        """Every pair once, in the order given."""
        plan = _chunks(np.arange(len(self._index)), self._batch_size)
        return self._from_plan(lambda: plan, len(plan))

    def epoch(
        self, seed: int | None, epoch: int, start: int = 0, parts: Sequence[int] = (0,), of: int = 1
    ) -> Dataset:
        """One particular epoch from its batch `start` on, which is how a run resumes.

        Args:
            parts, of: cuts each batch into `of` parts, and reads only these, one after another.
        """
        plan = [rows[part::of] for rows in self._plan(seed, epoch)[start:] for part in parts]
        return self._from_plan(lambda: plan, len(plan), of)

    def _plan(self, seed: int | None, epoch: int) -> Plan:
        """Returns the rows of each batch."""
        random = np.random.default_rng([0, 0] if seed is None else [seed, epoch])
        drawn = [np.resize(random.permutation(rows), quota) for rows, quota in self._quotas]
        order = random.permutation(np.concatenate(drawn))
        plan = []
        for pool in _chunks(order, _BATCHES_PER_POOL * self._batch_size):
            buckets, words = self._buckets[pool], self._index["words"][pool]
            # Length rises in one bucket and falls in the next, so a batch across two stays full.
            lengths = np.where(buckets % 2, -words, words)
            plan += _chunks(pool[np.lexsort((lengths, buckets))], self._batch_size)
        return [plan[index] for index in random.permutation(len(plan))]

    def _read(self, rows: np.ndarray, parts: int = 1) -> Example:
        # A part with no rows of its own still needs every array's rank and dtype.
        batch = self._encoder.batch([self._shards[row] for row in (rows if len(rows) else [0])])
        batch = {name: values[: len(rows)] for name, values in batch.items()}
        if self._sample_weight is not None:
            batch["sample_weight"] = self._sample_weight[rows]
        return self._pad(batch, rows, parts) if self._fixed_shapes else batch

    def _pad(self, batch: Example, rows: np.ndarray, parts: int) -> Example:
        most, sentences = self._most, self._index["sentences"][rows].max(initial=0)
        # An article that is cut in the middle of a sentence has one more than it has marks.
        room = _next_size(sentences + 1, most["sentences"] + 1, _SENTENCE_SHARES)
        words = _next_size(batch["article"].shape[1], most["words"], _WORD_SHARES)
        size = math.ceil(self._batch_size / parts)
        return _padded(batch, size, most | {"words": words, "sentences": room})

    def _from_plan(self, plan: Callable[[], Plan], size: int, parts: int = 1) -> Dataset:
        if keras.backend.backend() != "tensorflow":
            return _PlannedBatches(plan, self._read)

        def batches() -> Iterator[Example]:
            return (self._read(rows, parts) for rows in plan())

        return generated_dataset(batches, self._read(np.zeros(1, int)), size).prefetch(2)


def generated_dataset(batches: Callable[[], Iterator[Example]], like: Example, size: int) -> Any:
    """A `tf.data.Dataset` of `size` batches, whose arrays have the ranks and types of `like`'s."""
    import tensorflow as tf

    signature = {name: tf.TensorSpec([None] * each.ndim, each.dtype) for name, each in like.items()}
    options = tf.data.Options()
    # There is nothing to tune, and the tuner's pauses can hold up an epoch's end for seconds.
    options.autotune.enabled = False
    dataset = tf.data.Dataset.from_generator(batches, output_signature=signature)
    return dataset.with_options(options).apply(tf.data.experimental.assert_cardinality(size))


class _PlannedBatches(keras.utils.PyDataset):
    """Stands in for tf.data where TensorFlow may not be installed."""

    def __init__(self, plan: Callable[[], Plan], read: Callable[[np.ndarray], Example]) -> None:
        super().__init__()
        self._next_plan, self._read = plan, read
        self._plan = plan()

    def __len__(self) -> int:
        return len(self._plan)

    def __getitem__(self, index: int) -> tuple[Example]:
        return (self._read(self._plan[index]),)

    def on_epoch_end(self) -> None:
        self._plan = self._next_plan()


def are_fixed(asked: bool) -> bool:
    return asked or keras.backend.backend() == "jax"


def rounded_up(batch: Example, sentences: int) -> Example:
    """Pads each length to a power of two: few shapes, where later batches are not yet known."""
    lengths = {
        "words": batch["article"].shape[1],
        "sentences": sentences + 1,
        "steps": batch["headline"].shape[1],
    }
    sizes = {name: max(2 ** math.ceil(math.log2(n)), _LEAST_LENGTH) for name, n in lengths.items()}
    return _padded(batch, len(batch["article"]), sizes)


def _padded(batch: Example, rows: int, sizes: Mapping[str, int]) -> Example:
    """Rows of zeros have no words, and so no weight in the loss."""
    padded = {"sentence_room": np.zeros((rows, sizes["sentences"]), np.int8)}
    for name, values in batch.items():
        width = sizes["words"] if name.startswith("article") else sizes["steps"]
        shape = (rows, *values.shape[1:]) if name == "headline_traits" else (rows, width)
        padded[name] = np.zeros(shape[: values.ndim], values.dtype)
        padded[name][tuple(map(slice, values.shape))] = values
    return padded


def _fixed_share(rows: np.ndarray, share: float) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[: math.ceil(share * len(rows))])


def _next_size(needed: int, most: int, shares: Sequence[float]) -> int:
    return next(size for share in shares if (size := math.ceil(share * most)) >= needed)


def _chunks(rows: np.ndarray, size: int) -> Plan:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
