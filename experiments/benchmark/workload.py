"""The real batches that every contender gets, in the same order, and the arithmetic they need."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qhg.data.corpus import Corpus
from qhg.data.encoding import marked_words
from qhg.data.pairs import Pair
from qhg.data.preparation import DEFAULT_VOCABULARY_SIZE
from qhg.files import write_text
from qhg.text.vocabulary import EOS_ID, Vocabulary, mask_digits

BATCH_SIZE = 64
WARM_UP_STEPS = 2
# The paper's window, which holds nearly any article whole.
MAX_WORDS = 2500

_POOL_BATCHES = 100

# The words of each article, and of each headline.
Texts = tuple[Sequence[Sequence[str]], Sequence[Sequence[str]]]


def sample_batches(corpus: Corpus, count: int) -> list[list[Pair]]:
    """Batches of articles of like length, spread evenly from short to long after the first.

    The first only traces the graph. Sorting by length suits a flat encoder best.
    """
    stride = max(corpus.size("train") // (_POOL_BATCHES * BATCH_SIZE), 1)
    pool = sorted(
        itertools.islice(corpus.pairs("train"), 0, None, stride), key=lambda p: p.article_length
    )
    places = [0, *(np.arange(count) + 0.5) / count]
    starts = (int(place * max(len(pool) - BATCH_SIZE, 0)) for place in places)
    return [pool[start : start + BATCH_SIZE] for start in starts]


def full_vocabulary(corpus: Corpus) -> Vocabulary:
    """The corpus's, filled up to the usual size with words that never occur."""
    own = corpus.vocabulary
    extra = range(len(own), DEFAULT_VOCABULARY_SIZE)
    counts: dict[str, Any] = {
        name: [*getattr(own, name), *[0] * len(extra)]
        for name in ("article_counts", "headline_counts", "novel_counts")
    }
    return dataclasses.replace(own, words=[*own.words, *(f"<{n}>" for n in extra)], **counts)


def training_batches(corpus: Corpus, start: int, count: int) -> Any:
    """Part of the first epoch of `corpus.dataset`, less the stamp of the corpus's vocabulary."""
    batches = corpus.dataset("train", BATCH_SIZE).skip(start).take(count)
    return batches.map(lambda b: {name: b[name] for name in b if not name.startswith("vocabulary")})


def words_of_pairs(batches: Sequence[Sequence[Pair]], max_words: int) -> Texts:
    pairs = list(itertools.chain(*batches))
    articles = [marked_words(pair.sentences)[:max_words] for pair in pairs]
    return articles, [pair.headline_words for pair in pairs]


def words_of_ids(batches: Any, vocabulary: Vocabulary) -> Texts:
    """The peer ends each headline itself."""
    read, words = list(batches.as_numpy_iterator()), np.array(vocabulary.words)
    articles = [words[row[row > 0]][:MAX_WORDS] for batch in read for row in batch["article"]]
    return articles, [words[row[row > 0]][:-1] for batch in read for row in batch["headline"]]


def write_for_peer(
    directory: Path, vocabulary: Vocabulary, texts: Texts, settings: Any
) -> dict[str, str]:
    """Text files of the same words and vocabulary sizes."""
    from qhg.models.output_words import OutputWords

    outputs = OutputWords(vocabulary, settings.output_size or None, copy=False).word_ids
    articles, headlines = ([" ".join(map(mask_digits, row)) for row in side] for side in texts)
    markers = ["<blank>", "<s>", "</s>"]
    contents = {
        "articles": articles,
        "headlines": headlines,
        "source_vocabulary": [*markers, *vocabulary.words[2:]],
        "target_vocabulary": [*markers, *(vocabulary.words[each] for each in outputs[4:])],
    }
    for name, content in contents.items():
        write_text(directory / name, "\n".join(content) + "\n")
    return {name: str(directory / name) for name in contents}


def useful_operations(model: Any, batch: dict[str, np.ndarray]) -> float:
    """The matrix products of one step of the paper's model, over real words only.

    A product costs two operations a weight, and its gradients twice that again.
    """
    encoder, decoder, article = model.encoder, model.decoder, batch["article"]
    outputs = model.output_words.output_ids[batch["headline"][batch["headline"] > 0]]
    questions = np.count_nonzero((outputs >= 0) & (outputs < decoder.question_size))

    def weights(layer: Any, without: Sequence[str] = ()) -> int:
        kernels = (w for w in layer.weights if w.name.endswith("kernel") and w.name not in without)
        return sum(int(np.prod(kernel.shape)) for kernel in kernels)

    uses: list[tuple[Any, Any]] = [
        (np.count_nonzero(article), 2 * weights(encoder.word_forward)),
        (np.count_nonzero(article == EOS_ID), 2 * weights(encoder.sentence_forward)),
        (len(outputs), weights(decoder, without=("generic_kernel", "question_kernel"))),
        (questions, np.prod(decoder.question_kernel.shape)),
        (len(outputs) - questions, np.prod(decoder.generic_kernel.shape)),
    ]
    return 6.0 * sum(float(times) * float(size) for times, size in uses)
