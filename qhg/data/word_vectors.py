"""word2vec vectors that start a model's embeddings (section 5.2)."""

import functools
import itertools
import os
import tempfile

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from qhg.data.corpus import Corpus
from qhg.errors import InputError
from qhg.files import PathLike, atomic_path
from qhg.text.vocabulary import MARKERS, UNK_ID, Vocabulary

# word2vec's vectors grow with a word's frequency; one common scale keeps GRU gates unsaturated.
_ROOT_MEAN_SQUARE = 0.4


def train_word2vec(
    corpus: Corpus, dim: int, *, epochs: int = 5, seed: int = 0, workers: int = 1
) -> KeyedVectors:
    """Trains on the training split alone. The result is repeatable only with one worker."""
    vocabulary = corpus.vocabulary
    spell = functools.lru_cache(200_000)(lambda word: vocabulary.words[vocabulary.word_id(word)])
    with tempfile.TemporaryDirectory(prefix="qhg-") as scratch:
        path = os.path.join(scratch, "text")
        with open(path, "w", encoding="utf-8", newline="\n") as text:
            for pair in corpus.pairs("train"):
                for words in (itertools.chain(*pair.sentences), pair.headline_words):
                    print(" ".join(map(spell, words)), file=text)
        settings = {"epochs": epochs, "seed": seed, "workers": workers}
        return Word2Vec(corpus_file=path, vector_size=dim, min_count=1, **settings).wv


def save_word_vectors(vectors: KeyedVectors, path: PathLike) -> None:
    with atomic_path(path) as scratch:
        vectors.save_word2vec_format(str(scratch), binary=True)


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
        raise InputError("The word vectors contain none of the vocabulary's words.")
    rows = vectors[[vocabulary.words[word_id] for word_id in word_ids]]
    rows = rows - rows.mean(axis=0)
    scale = np.sqrt(np.mean(rows**2, axis=1, keepdims=True))
    matrix = initial.copy()
    matrix[word_ids] = _ROOT_MEAN_SQUARE * rows / np.maximum(scale, 1e-8)
    return matrix
