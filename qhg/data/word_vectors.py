"""word2vec vectors that start a model's embeddings (section 5.2)."""

import functools
import os
from collections.abc import Iterator

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from qhg.data.corpus import Corpus
from qhg.errors import InputError
from qhg.files import PathLike, atomic_path
from qhg.text.vocabulary import MARKERS, UNK_ID, Vocabulary

# word2vec's vectors grow with a word's frequency; one common scale keeps GRU gates unsaturated.
_ROOT_MEAN_SQUARE = 0.4


class _TrainingText:
    """Each training article and headline in the vocabulary's spelling; gensim rereads it."""

    def __init__(self, corpus: Corpus) -> None:
        vocabulary = corpus.vocabulary
        word_id = functools.cache(vocabulary.word_id)
        self._words = np.array(vocabulary.words, dtype=object)
        self._texts = [
            np.array([word_id(word) for words in part for word in words], dtype=np.int32)
            for pair in corpus.pairs("train")
            for part in (pair.sentences, [pair.headline_words])
        ]

    def __iter__(self) -> Iterator[list[str]]:
        return (self._words[word_ids].tolist() for word_ids in self._texts)


def train_word2vec(
    corpus: Corpus, dim: int, *, epochs: int = 5, seed: int = 0, workers: int = 1
) -> KeyedVectors:
    """Trains on the training split alone. The result is repeatable only with one worker."""
    text = _TrainingText(corpus)
    return Word2Vec(
        text, vector_size=dim, min_count=1, epochs=epochs, seed=seed, workers=workers
    ).wv


def save_word_vectors(vectors: KeyedVectors, path: PathLike) -> None:
    with atomic_path(path) as scratch:
        vectors.save_word2vec_format(str(scratch), binary=True)


def load_word_vectors(path: PathLike) -> KeyedVectors:
    """Reads word2vec's binary format from a `.bin` file, and its text format from any other."""
    try:
        # gensim would fetch a name that looks like a URL; an absolute path never does.
        local = os.path.abspath(path)
        return KeyedVectors.load_word2vec_format(local, binary=local.endswith(".bin"))
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a word2vec file: {error}") from error


def embedding_matrix(
    vectors: KeyedVectors, vocabulary: Vocabulary, initial: np.ndarray
) -> np.ndarray:
    """Returns `initial` [vocabulary, dim] with the row of each word in `vectors` replaced."""
    if vectors.vector_size != initial.shape[1]:
        raise InputError(
            f"The word vectors have {vectors.vector_size} dimensions, but the model's "
            f"embedding_dim is {initial.shape[1]}."
        )
    word_ids = [
        word_id
        for word_id, word in enumerate(vocabulary.words)
        if word in vectors and (word_id >= len(MARKERS) or word_id == UNK_ID)
    ]
    if not word_ids:
        raise InputError("The word vectors hold none of the vocabulary's words.")
    rows = vectors[[vocabulary.words[word_id] for word_id in word_ids]]
    rows = rows - rows.mean(axis=0)
    scale = np.sqrt(np.mean(rows**2, axis=1, keepdims=True))
    matrix = initial.copy()
    matrix[word_ids] = _ROOT_MEAN_SQUARE * rows / np.maximum(scale, 1e-8)
    return matrix
