"""A prepared corpus: a folder of segmented splits with their vocabulary."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from qhg.data import shards
from qhg.data.encoding import ExampleEncoder
from qhg.data.pairs import Pair
from qhg.data.statistics import Statistics
from qhg.errors import InputError
from qhg.files import PathLike, check_format_version, write_json
from qhg.io.readers.streams import open_text
from qhg.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from qhg.data.batches import Dataset

FORMAT_VERSION = 2
SPLITS = ("train", "dev", "test")
MANIFEST = "corpus.json"
ENCODED = "qhg-encoded"

# Fewer are encoded again in a second or two.
_MIN_PAIRS_TO_CACHE = 1000


def split_file(split: str) -> str:
    return f"{split}.jsonl.gz"


@dataclasses.dataclass(frozen=True, repr=False)
class Corpus:
    """Made by `qhg.prepare`, reopened by `Corpus.load`. `fingerprint` is a hash of the pairs."""

    directory: Path
    vocabulary: Vocabulary
    statistics: Statistics
    fingerprint: str

    @classmethod
    def load(cls, directory: PathLike) -> Self:
        manifest_path = Path(directory) / MANIFEST
        if not manifest_path.is_file():
            raise InputError(f"{directory} has no prepared corpus. Run `qhg prepare` first.")
        try:
            manifest = json.loads(manifest_path.read_text("utf-8"))
            check_format_version(manifest, FORMAT_VERSION, f"The corpus in {directory}")
            vocabulary = Vocabulary.from_config(manifest["vocabulary"])
            statistics = Statistics(**manifest["statistics"])
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{manifest_path} is damaged. Run `qhg prepare` again.") from error
        return cls(Path(directory), vocabulary, statistics, manifest["fingerprint"])

    def write_manifest(self) -> None:
        manifest = {
            "format_version": FORMAT_VERSION,
            "fingerprint": self.fingerprint,
            "statistics": vars(self.statistics),
            "vocabulary": self.vocabulary.get_config(),
        }
        write_json(self.directory / MANIFEST, manifest)

    def __repr__(self) -> str:
        return f"Corpus({str(self.directory)!r})\n{self.statistics}"

    def size(self, split: str) -> int:
        if split not in SPLITS:
            raise InputError(f"Unknown split {split!r}. Choose from: {', '.join(SPLITS)}.")
        return self.statistics.pairs.get(split, 0)

    def pairs(self, split: str) -> Iterator[Pair]:
        if not self.size(split):
            raise InputError(f"The corpus in {self.directory} has no {split} pairs.")
        return _stored_pairs(self.directory / split_file(split))

    def encoded(self, split: str, encoder: ExampleEncoder) -> shards.Shards:
        """The split's shards, which are kept in the corpus's folder for the next run."""
        if self.size(split) < _MIN_PAIRS_TO_CACHE or not os.access(self.directory, os.W_OK):
            return shards.Shards.temporary(self.pairs(split), encoder)
        made_of = [self.fingerprint, encoder.max_words, encoder.vocabulary.get_config()]
        key = hashlib.sha256(json.dumps(made_of).encode()).hexdigest()[:12]
        directory = self.directory / ENCODED / f"v{shards.FORMAT_VERSION}-{split}-{key}"
        return shards.Shards.cached(directory, lambda: self.pairs(split), encoder)

    def dataset(
        self,
        split: str,
        batch_size: int = 64,
        *,
        vocabulary: Vocabulary | None = None,
        max_words: int | None = None,
        shuffle: bool | None = None,
        seed: int = 0,
        fixed_shapes: bool = False,
    ) -> "Dataset":
        """Returns a `tf.data.Dataset` of one epoch's batches, for `model.fit` or `model.evaluate`.

        Args:
            vocabulary: the model's, when it was built on another corpus (fine-tuning).
            max_words: cuts articles to the model's window, which fills batches better.
            shuffle: draws new batches on each pass. By default only "train" does.
            fixed_shapes: pads batches to a few shapes, as `compile(jit_compile=True)` needs.
        """
        from qhg.data.batches import Batches  # Imports Keras, which `prepare` never needs.

        encoder = ExampleEncoder(vocabulary or self.vocabulary, max_words)
        for style in self.vocabulary.style_names:
            encoder.vocabulary.style_id(style)  # Refuses a vocabulary that lacks it.
        shuffle = split == "train" if shuffle is None else shuffle
        encoded = self.encoded(split, encoder)
        batches = Batches(encoded, encoder, batch_size, fixed_shapes=fixed_shapes)
        return batches.dataset(seed if shuffle else None)


def _stored_pairs(path: Path) -> Iterator[Pair]:
    with open_text(str(path), "utf-8") as lines:
        try:
            yield from (Pair.from_record(json.loads(line)) for line in lines)
        except (json.JSONDecodeError, KeyError) as error:
            raise InputError(f"{path} is damaged. Run `qhg prepare` again.") from error
