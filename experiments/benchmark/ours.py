"""Times one thing of qhg's. Each runs in a new process, so that peak memory is its own."""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import psutil
import tensorflow as tf

import qhg
from experiments.benchmark.workload import BATCH_SIZE, sample_batches, useful_operations
from qhg.data.encoding import ExampleEncoder
from qhg.layers.gru import PackedGRU
from qhg.ops.packing import find_sentences, pack
from qhg.ops.padded_gru import PaddedGRU
from qhg.text.article import Article
from qhg.training import factory
from qhg.training.settings import TrainingSettings

Job = dict[str, Any]


def _model_and_batches(job: Job) -> tuple[Any, list[Any]]:
    corpus = qhg.Corpus.load(job["data_dir"])
    settings = TrainingSettings("daseq2seq", **job["settings"]).resolved()
    model = factory.new_model(corpus, settings)
    factory.compile_model(model, settings, steps=1000)
    return model, sample_batches(corpus, job["steps"])


def _encoded(model: Any, batches: Sequence[Any]) -> list[dict[str, np.ndarray]]:
    encoder = ExampleEncoder(model.vocabulary, model.max_words)
    return [encoder.batch(list(map(encoder.pair, pairs))) for pairs in batches]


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
    model, pairs = _model_and_batches(job)
    batches, ends = _encoded(model, pairs), []
    dataset = tf.data.Dataset.from_generator(
        lambda: batches, output_signature=_open_shapes(batches[0])
    )
    clock = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: ends.append(time.perf_counter())
    )
    model.fit(dataset, steps_per_epoch=len(batches), callbacks=[clock], shuffle=False, verbose=0)
    seconds = ends[-1] - ends[0]
    found = {"articles_per_second": BATCH_SIZE * job["steps"] / seconds}
    if model.cell == "paper" and not model.sampled_words:
        found["gflops"] = sum(useful_operations(model, b) for b in batches[1:]) / seconds / 1e9
    return found


def word_encoder(job: Job) -> dict[str, float]:
    """Both directions and their gradients, packed and padded, on the same words."""
    model, pairs = _model_and_batches(job)
    articles = [batch["article"] for batch in _encoded(model, pairs)]

    def words_per_second(kind: type) -> float:
        grus = [kind(model.hidden_dim, reverse) for reverse in (False, True)]
        for gru in grus:
            gru.build((None, None, model.embedding_dim))

        @tf.function(input_signature=[_open_shapes(articles[0])], autograph=False)
        def step(word_ids: Any) -> Any:
            sentences = find_sentences(word_ids, model.encoder.eos_id, model.encoder.eod_id, None)
            packing = pack(tf.reduce_sum(sentences, axis=-1), tf.shape(word_ids)[1])
            vectors = model.embedding([tf.transpose(word_ids)])[0]
            with tf.GradientTape() as tape:
                tape.watch(vectors)
                states = [gru(vectors, packing) for gru in grus]
                loss = tf.reduce_sum(states[0] * states[1])
            return tape.gradient(loss, [vectors, [gru.trainable_weights for gru in grus]])

        return sum(map(np.count_nonzero, articles[1:])) / sum(_seconds(step, articles))

    return {"packed": words_per_second(PackedGRU), "padded": words_per_second(PaddedGRU)}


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


def latency(job: Job) -> dict[str, float]:
    """Median milliseconds from raw text, through the bundled model."""
    model, pairs = qhg.load(), list(qhg.Corpus.load(job["data_dir"]).pairs("dev"))
    articles = [pair.article for pair in pairs[:: max(len(pairs) // 30, 1)]]
    plain = _seconds(lambda text: model.generate(text, rerank=False), articles)
    usual = _seconds(model.generate, articles)
    return {"ms": 1000 * statistics.median(usual), "plain_ms": 1000 * statistics.median(plain)}


def shapes(job: Job) -> dict[str, int]:
    """XLA compiles once for each set of shapes. A test holds it to that."""
    window = TrainingSettings(**job["settings"]).resolved().max_words
    batches = qhg.Corpus.load(job["data_dir"]).dataset("train", max_words=window, fixed_shapes=True)
    return {"shapes": len({str([each.shape for each in batch.values()]) for batch in batches})}


if __name__ == "__main__":
    # The padded GRU may want more than the machine has. Let it fail alone.
    resource.setrlimit(resource.RLIMIT_DATA, (psutil.virtual_memory().available * 3 // 4, -1))
    given = json.loads(sys.argv[1])
    tasks = {task.__name__: task for task in (peak, fit, word_encoder, decode, latency, shapes)}
    result = tasks[given["task"]](given)
    peak_gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(json.dumps(result | {"peak_gib": peak_gib}))
