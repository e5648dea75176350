"""A split's encoded examples on disk, so that training holds only their lengths in memory.

TFRecord would not do: batching by length needs random access, and JAX training has no TensorFlow.
"""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

import filelock
import more_itertools
import numpy as np

from qhg.data.encoding import Example, ExampleEncoder
from qhg.data.pairs import Pair
from qhg.data.traits import Traits
from qhg.files import atomic_path
from qhg.text.vocabulary import EOS_ID

FORMAT_VERSION = 2

_PAIRS_PER_SHARD = 20_000
_INDEX_FILE = "index.npy"
_ROW = np.dtype(
    [("offset", "<i8"), ("words", "<i4"), ("steps", "<i4"), ("sentences", "<i4"), ("style", "<i4")]
)
_BY_WORD = ("article", "article_copy_ids", "article_counts", "article_classes")
_BY_STEP = ("headline", "headline_copy_ids")


class Shards:
    """Files of int32 records, any of which can be read alone.

    Attributes:
        index: each example's `words`, `steps`, `sentences` (its `<eos>` marks) and `style`.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self.index = np.load(directory / _INDEX_FILE)

    @classmethod
    def temporary(cls, pairs: Iterable[Pair], encoder: ExampleEncoder) -> Self:
        directory = Path(tempfile.mkdtemp(prefix="qhg-"))
        try:
            _write(directory, map(encoder.pair, pairs))
        except BaseException:
            shutil.rmtree(directory)
            raise
        shards = cls(directory)
        weakref.finalize(shards, shutil.rmtree, directory, ignore_errors=True)
        return shards

    @classmethod
    def cached(
        cls, directory: Path, pairs: Callable[[], Iterable[Pair]], encoder: ExampleEncoder
    ) -> Self:
        """Encodes into `directory` unless an earlier run did. The index is written last."""
        directory.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(directory / ".lock"):
            if not (directory / _INDEX_FILE).exists():
                _write(directory, map(encoder.pair, pairs()))
        return cls(directory)

    def __getitem__(self, row: int) -> Example:
        offset, words, steps, _, style = self.index[row].tolist()
        sizes = [words] * len(_BY_WORD) + [steps] * len(_BY_STEP)
        path = _shard_path(self._directory, row // _PAIRS_PER_SHARD)
        record = np.fromfile(path, "<i4", sum(sizes) + len(Traits._fields), offset=offset)
        *parts, traits = np.split(record, np.cumsum(sizes))
        example = dict(zip(_BY_WORD + _BY_STEP, parts, strict=True))
        return example | {
            "article_classes": example["article_classes"].astype(np.int8),
            "style": np.array(style, np.int32),
            "headline_traits": traits.view("<f4"),
        }


def _shard_path(directory: Path, number: int) -> Path:
    return directory / f"shard-{number:05}.bin"


def _write(directory: Path, examples: Iterable[Example]) -> None:
    index = [np.empty(0, _ROW)]
    for number, chunk in enumerate(more_itertools.ichunked(examples, _PAIRS_PER_SHARD)):
        rows = []
        with _shard_path(directory, number).open("wb") as shard:
            for example in chunk:
                article, steps = example["article"], len(example["headline"])
                sentences = np.count_nonzero(article == EOS_ID)
                rows.append((shard.tell(), len(article), steps, sentences, example["style"]))
                parts = [example[name] for name in _BY_WORD + _BY_STEP]
                traits = example["headline_traits"].view(np.int32)
                shard.write(np.concatenate([*parts, traits], dtype="<i4").tobytes())
            shard.flush()
            os.fsync(shard.fileno())
        index.append(np.array(rows, _ROW))
    with atomic_path(directory / _INDEX_FILE) as scratch:
        np.save(scratch, np.concatenate(index))
