"""Reads word vectors as word2vec, GloVe and gensim save them."""

import itertools
import os
import pickle
import re
from collections.abc import Container
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from qhg.errors import InputError
from qhg.files import PathLike
from qhg.io.readers.streams import open_bytes, open_text

_HEADER = re.compile(r"\d+ (\d+)\s*")
_PICKLE_OPENING = b"\x80"
_ARRAY_PARTS = {"_reconstruct", "_frombuffer", "ndarray", "dtype"}


def load_word_vectors(path: PathLike, wanted: Container[str] | None = None) -> KeyedVectors:
    """Reads word2vec's binary format from a `.bin` file; from any other, text or gensim's own.

    Args:
        wanted: the words to keep of a text file, which may list millions.
    """
    # gensim would fetch a name that looks like a URL; an absolute path never does.
    local = os.path.abspath(path)
    try:
        with open_bytes(local) as file:
            if file.read(1) == _PICKLE_OPENING:
                return _read_gensim(local)
        if local.lower().removesuffix(".gz").endswith(".bin"):
            return KeyedVectors.load_word2vec_format(local, binary=True)
        return _read_text(local, wanted)
    except InputError:
        raise
    except (ValueError, EOFError, AttributeError, TypeError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is not a word2vec, GloVe or gensim file: {error}") from error


def _read_text(path: str, wanted: Container[str] | None) -> KeyedVectors:
    """Keeps only the `wanted` rows, where gensim loads them all. A word may contain a space."""
    rows: dict[str, np.ndarray] = {}
    with open_text(path, "utf-8") as lines:
        first = next(lines, "")
        header = _HEADER.fullmatch(first)
        dim = int(header[1]) if header else first.rstrip().count(" ")
        if not dim:
            raise ValueError("its first line holds no vector")
        for number, line in enumerate(itertools.chain([first], lines), start=1):
            word, *values = line.rstrip("\r\n ").rsplit(" ", dim)
            if header and number == 1 or not line.strip():
                continue
            if len(values) != dim:
                raise ValueError(f"line {number} has {len(values)} numbers, not {dim}")
            if wanted is None or word in wanted:
                rows.setdefault(word, np.array(values, np.float32))
    return _keyed(list(rows), np.reshape(list(rows.values()), (-1, dim)))


class _Placeholder:
    """Takes the place of every class and function in a pickle but NumPy's array."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


class _ArraysOnly(pickle.Unpickler):
    """gensim's own format is a pickle, which could otherwise run any code."""

    def find_class(self, module: str, name: str) -> Any:
        is_array = module.split(".")[0] == "numpy" and name in _ARRAY_PARTS
        return super().find_class(module, name) if is_array else _Placeholder


def _read_gensim(path: str) -> KeyedVectors:
    with open_bytes(path) as file:
        stored = _ArraysOnly(file).load()
    if hasattr(stored, "wv"):
        stored, path = stored.wv, f"{path}.wv"
    # gensim puts a large matrix in a file of its own.
    vectors = stored.vectors if hasattr(stored, "vectors") else np.load(f"{path}.vectors.npy")
    return _keyed(stored.index_to_key, vectors[: len(stored.index_to_key)])


def _keyed(words: list[str], vectors: np.ndarray) -> KeyedVectors:
    keyed = KeyedVectors(vectors.shape[1])
    if words:
        keyed.add_vectors(words, vectors)
    return keyed
