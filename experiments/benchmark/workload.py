"""The real batches that every contender gets, in the same order, and the arithmetic they need."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qhg.data.corpus import Corpus
from qhg.data.encoding import marked_words
from qhg.data.pairs import Pair
from qhg.files import write_text
from qhg.text.vocabulary import mask_digits

BATCH_SIZE = 64

_POOL_BATCHES = 100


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


def write_for_peer(
    directory: Path, corpus: Corpus, batches: Sequence[Sequence[Pair]], settings: Any
) -> dict[str, str]:
    """Text files of the same words, window and vocabulary sizes."""
    from qhg.models.output_words import OutputWords

    vocabulary, pairs = corpus.vocabulary, list(itertools.chain(*batches))
    outputs = OutputWords(vocabulary, settings.output_size or None, copy=False).word_ids

    def lines(texts: Iterable[Sequence[str]]) -> list[str]:
        return [" ".join(map(mask_digits, words)) for words in texts]

    markers = ["<blank>", "<s>", "</s>"]
    contents = {
        "articles": lines(marked_words(pair.sentences)[: settings.max_words] for pair in pairs),
        "headlines": lines(pair.headline_words for pair in pairs),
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
    from qhg.text.vocabulary import EOS_ID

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
