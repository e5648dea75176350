"""Times one thing of qhg's. Each runs in a new process, so that peak memory is its own."""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import psutil
import tensorflow as tf

import qhg
from experiments.benchmark import workload
from experiments.benchmark.workload import BATCH_SIZE, WARM_UP_STEPS, sample_batches
from qhg.layers import gru
from qhg.ops.packing import find_sentences
from qhg.ops.padded_gru import PaddedGRU
from qhg.ops.ragged import unpack
from qhg.text.article import Article
from qhg.text.vocabulary import EOD_ID, EOS_ID
from qhg.training.settings import TrainingSettings

Job = dict[str, Any]


def _model(corpus: qhg.Corpus, job: Job) -> Any:
    settings = TrainingSettings("daseq2seq", max_words=workload.MAX_WORDS, **job["settings"])
    arguments = settings.resolved().model_arguments()
    if settings.mixed_precision:
        arguments["dtype"] = f"mixed_{settings.mixed_precision}"
    return qhg.DASeq2Seq(workload.full_vocabulary(corpus), **arguments)


def _articles(corpus: qhg.Corpus, count: int) -> list[np.ndarray]:
    return [batch["article"].numpy() for batch in workload.training_batches(corpus, 0, count)]


def _sentence_lengths(word_ids: Any) -> Any:
    return tf.reduce_sum(find_sentences(word_ids, EOS_ID, EOD_ID, None), axis=-1)


def _seconds(action: Callable[[Any], Any], inputs: Sequence[Any]) -> list[float]:
    """Of each input but the first, which warms up."""
    ends = [(action(each), time.perf_counter())[1] for each in inputs]
    return np.diff(ends).tolist()


def _open_shapes(arrays: Any) -> Any:
    return tf.nest.map_structure(lambda a: tf.TensorSpec([None] * a.ndim, a.dtype), arrays)


def peak(job: Job) -> dict[str, float]:
    matrix = tf.random.normal((3072, 3072))
    best = min(_seconds(lambda _: tf.matmul(matrix, matrix), range(8)))
    return {"gflops": 2 * 3072**3 / best / 1e9}


def fit(job: Job) -> dict[str, float]:
    """As a user would: Keras's Adam, `corpus.dataset`, and the whole of one call."""
    corpus = qhg.Corpus.load(job["data_dir"])
    model = _model(corpus, job)
    model.compile("adam")
    warm_up = workload.training_batches(corpus, 0, WARM_UP_STEPS)
    timed = workload.training_batches(corpus, WARM_UP_STEPS, job["steps"])
    (seconds,) = _seconds(lambda batches: model.fit(batches, verbose=0), [warm_up, timed])
    found = {"articles_per_second": BATCH_SIZE * job["steps"] / seconds}
    if model.cell == "paper" and not model.sampled_words:
        # A second pass over `timed` would be the next epoch's.
        again = workload.training_batches(corpus, WARM_UP_STEPS, job["steps"]).as_numpy_iterator()
        found["gflops"] = sum(workload.useful_operations(model, b) for b in again) / seconds / 1e9
    return found


def word_encoder(job: Job) -> dict[str, float]:
    """Both directions and their gradients, packed and padded, on the same words."""
    corpus = qhg.Corpus.load(job["data_dir"])
    model, articles = _model(corpus, job), _articles(corpus, job["steps"] + 1)

    def words_per_second(kind: type) -> float:
        forward, backward = (kind(model.hidden_dim, reverse) for reverse in (False, True))
        for layer in (forward, backward):
            layer.build((None, None, model.embedding_dim))

        @tf.function(input_signature=[_open_shapes(articles[0])], autograph=False)
        def step(word_ids: Any) -> Any:
            vectors = model.embedding([tf.transpose(word_ids)])[0]
            with tf.GradientTape() as tape:
                tape.watch(vectors)
                states, _ = gru.bidirectional(
                    forward, backward, vectors, _sentence_lengths(word_ids)
                )
                loss = tf.reduce_sum(states * states)
            return tape.gradient(loss, [vectors, forward.weights, backward.weights])

        return sum(map(np.count_nonzero, articles[1:])) / sum(_seconds(step, articles))

    return {"packed": words_per_second(gru.PackedGRU), "padded": words_per_second(PaddedGRU)}


def encoder_steps(job: Job) -> dict[str, float]:
    """Means over batches of the word encoder's sequential steps. A test counts the loop's own."""
    rows = []
    for word_ids in _articles(qhg.Corpus.load(job["data_dir"]), job["steps"]):
        lengths = _sentence_lengths(tf.constant(word_ids))
        sizes = unpack(lengths, word_ids.shape[1]).sizes
        rows.append(
            (len(sizes), np.max(lengths), word_ids.shape[1], np.sum(sizes) / np.sum(lengths))
        )
    steps, longest, fixed, cells = np.array(rows, float).T
    return {
        "steps": steps.mean(),
        "longest_sentence": longest.mean(),
        "worst_ratio": (steps / longest).max(),
        "steps_as_whole_rows": fixed.mean(),
        "cells_per_word": cells.mean(),
    }


def decode(job: Job) -> dict[str, float]:
    """From segmented words to text, with the trained model's rules. Gives the steps it took."""
    model = qhg.load(job["model_dir"])
    pairs = sample_batches(qhg.Corpus.load(job["data_dir"]), job["steps"])
    controls, longest = qhg.Controls(beam_size=job["beam_size"], rerank=False), []

    def write(batch: Sequence[Any]) -> None:
        found = model.generator.write(
            [Article(p.sentences) for p in batch], 1, controls, BATCH_SIZE
        )
        longest.append(max(len(best.log_probabilities) for (best,) in found))

    seconds = sum(_seconds(write, [pairs[0], *pairs]))
    return {
        "articles_per_second": BATCH_SIZE * len(pairs) / seconds,
        "words": statistics.fmean(longest[1:]),
    }


def shapes(job: Job) -> dict[str, int]:
    """XLA compiles once for each set of shapes. A test holds it to that."""
    window = TrainingSettings(**job["settings"]).resolved().max_words
    batches = qhg.Corpus.load(job["data_dir"]).dataset("train", max_words=window, fixed_shapes=True)
    return {"shapes": len({str([each.shape for each in batch.values()]) for batch in batches})}


if __name__ == "__main__":
    # The padded GRU may want more than the machine has. Let it fail alone.
    resource.setrlimit(resource.RLIMIT_DATA, (psutil.virtual_memory().available * 3 // 4, -1))
    given = json.loads(sys.argv[1])
    known = (peak, fit, word_encoder, encoder_steps, decode, shapes)
    tasks = {task.__name__: task for task in known}
    result = tasks[given["task"]](given)
    peak_gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(json.dumps(result | {"peak_gib": peak_gib}))
