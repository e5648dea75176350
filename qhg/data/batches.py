"""tf.data batches of articles with a similar number of sentences (section 5.2)."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import tensorflow as tf

from qhg.data.encoding import Example, ExampleEncoder
from qhg.data.pairs import Pair
from qhg.errors import InputError
from qhg.text.vocabulary import EOS_ID

_SENTENCE_BUCKETS = (3, 5, 8, 12, 18, 27, 40, 60, 90)
# Sorting within pools of this many batches, not the whole split, keeps each epoch's batches new.
_BATCHES_PER_POOL = 100


class Batches:
    """A split, encoded once and then dealt into batches by seed and epoch.

    Args:
        style_weights: how many times an epoch shows a pair of each style; 1 for a style not named.
            A fraction shows that share of the pairs, drawn anew each epoch.
    """

    def __init__(
        self,
        pairs: Iterable[Pair],
        encoder: ExampleEncoder,
        batch_size: int,
        style_weights: Mapping[str, float] | None = None,
    ) -> None:
        if batch_size < 1:
            raise InputError("batch_size must be at least 1.")
        vocabulary = encoder.vocabulary
        weights = {vocabulary.style_id(name): w for name, w in (style_weights or {}).items()}
        self._encoder = encoder
        self._batch_size = batch_size
        self._examples = [
            encoder.pair(pair) for pair in pairs if weights.get(vocabulary.style_id(pair.style), 1)
        ]
        styles = np.array([example["style"] for example in self._examples])
        self._quotas = [
            (rows, math.ceil(len(rows) * weights.get(style, 1)))
            for style in np.unique(styles)
            for rows in [np.flatnonzero(styles == style)]
        ]
        if not self._quotas:
            raise InputError("The style weights leave no pairs.")
        articles = [example["article"] for example in self._examples]
        self._words = np.array([len(article) for article in articles])
        self._buckets = np.digitize([np.sum(a == EOS_ID) for a in articles], _SENTENCE_BUCKETS)

    @property
    def pairs_per_epoch(self) -> int:
        return sum(quota for _, quota in self._quotas)

    def __len__(self) -> int:
        return math.ceil(self.pairs_per_epoch / self._batch_size)

    def dataset(self, seed: int | None = None) -> tf.data.Dataset:
        """With a seed, each pass is the next epoch's shuffle; without, every pass is the same."""
        epochs = itertools.count()
        return self._from_plan(lambda: self._plan(seed, next(epochs)), len(self))

    def epoch(self, seed: int, epoch: int, start: int = 0) -> tf.data.Dataset:
        """One particular epoch from its batch `start` on, which is how a run resumes."""
        return self._from_plan(lambda: self._plan(seed, epoch)[start:], len(self) - start)

    def _plan(self, seed: int | None, epoch: int) -> list[np.ndarray]:
        """Returns the rows of each batch."""
        random = np.random.default_rng([0, 0] if seed is None else [seed, epoch])
        drawn = [np.resize(random.permutation(rows), quota) for rows, quota in self._quotas]
        order = random.permutation(np.concatenate(drawn))
        plan = []
        for pool in _chunks(order, _BATCHES_PER_POOL * self._batch_size):
            buckets = self._buckets[pool]
            # Length rises in one bucket and falls in the next, so a batch across two stays full.
            lengths = np.where(buckets % 2, -self._words[pool], self._words[pool])
            plan += _chunks(pool[np.lexsort((lengths, buckets))], self._batch_size)
        return [plan[index] for index in random.permutation(len(plan))]

    def _from_plan(self, plan: Callable[[], list[np.ndarray]], size: int) -> tf.data.Dataset:
        def batches() -> Iterator[Example]:
            for rows in plan():
                yield self._encoder.batch([self._examples[row] for row in rows])

        signature = {
            name: tf.TensorSpec([None] * array.ndim, array.dtype)
            for name, array in self._encoder.batch(self._examples[:1]).items()
        }
        dataset = tf.data.Dataset.from_generator(batches, output_signature=signature)
        return dataset.apply(tf.data.experimental.assert_cardinality(size)).prefetch(2)


def _chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
