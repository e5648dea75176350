"""Mixed precision, the sampled softmax, XLA and JAX change the speed and not the model."""

import json
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import logsumexp

import qhg
from qhg.ops.packing import pack
from qhg.ops.padded_gru import PaddedGRU
from qhg.ops.softmax import WordSampler

UNDER_JAX = """
import sys
sys.modules["tensorflow"] = None
from qhg.cli.main import main
sys.exit(main(sys.argv[1:]))
"""
PAGE_FAULTS = """
import os, resource
for name in "TF_CPU_ALLOCATOR_USE_BFC", "TF_CPU_BFC_MEM_LIMIT_IN_MB":
    del os.environ[name]
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
import tensorflow as tf, qhg
for _ in range(3):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    tf.fill([2**24], 1.0)
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


def small(corpus, **settings):
    keras.utils.set_random_seed(0)
    return qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=8, hidden_dim=6, dropout=0, **settings)


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_fits_a_padded_batch_and_searches(policy, corpus, articles):
    batch, exact = next(iter(corpus.dataset("train", 4))), small(corpus, copy=True)
    keras.config.set_dtype_policy(policy)
    try:
        model = small(corpus, copy=True)
    finally:
        keras.config.set_dtype_policy("float32")
    model.set_weights(exact.get_weights())
    assert model.decoder.compute_dtype == policy.removeprefix("mixed_")
    np.testing.assert_allclose(*(m(batch)["log_likelihood"] for m in (model, exact)), atol=0.1)
    model.compile(optimizer=keras.optimizers.Adam(0.02))
    losses = model.fit(tf.data.Dataset.from_tensors(batch), epochs=12, verbose=0).history["loss"]
    assert np.isfinite(losses).all() and losses[-1] < losses[0]
    assert np.isfinite(
        [each.score for each in model.candidates(articles[0], 2, rerank=False)]
    ).all()


@pytest.mark.skipif(sys.platform != "linux", reason="It counts Linux's page faults.")
def test_large_tensors_reuse_memory_even_if_tensorflow_was_imported_first(python):
    assert int(python("-c", PAGE_FAULTS).stdout) < 30


def test_the_samplers_estimate_of_the_softmaxs_sum_is_unbiased():
    logits, labels = np.random.default_rng(0).normal(size=100), np.array([3, 57, 57, 99], np.int32)
    sampler, estimates = WordSampler(20, 100), {}
    for _ in range(80):
        columns, corrections, places = (part.numpy() for part in sampler(labels))
        assert columns[places].tolist() == labels.tolist() and len(columns) <= 22
        estimates[tuple(columns)] = np.exp(logsumexp(logits[columns] + corrections))
    assert len(estimates) == sampler.stride
    assert np.mean(list(estimates.values())) == pytest.approx(np.exp(logits).sum(), rel=1e-5)


@pytest.mark.parametrize("reverse", [False, True])
def test_the_cudnn_cell_equals_keras_on_each_sentence_alone(reverse):
    vectors = np.random.default_rng(0).normal(size=(6, 2, 4)).astype("float32")
    sentences = [(0, 0, 2), (0, 2, 6), (1, 0, 3)]
    layer, order = PaddedGRU(3, reverse), slice(None, None, -1 if reverse else 1)
    states = layer(vectors, pack(tf.constant([[2, 4], [3, 0]]), 6)).numpy()
    assert layer.gru.reset_after
    for row, start, stop in sentences:
        alone = layer.gru(vectors[start:stop, row][None, order]).numpy()[0, order]
        np.testing.assert_allclose(states[start:stop, row], alone, atol=1e-5)


def test_any_corpus_is_padded_to_ten_shapes_at_most(tmp_path):
    random = np.random.default_rng(0)
    articles = (
        ("地铁，" * random.integers(1, 30) + "。") * random.integers(1, 20) for _ in range(150)
    )
    pairs = [(f"{n}{text}", "为何，" * (2 + n % 7)) for n, text in enumerate(articles)]
    corpus = qhg.prepare(pairs, output_dir=tmp_path, min_article_words=1)

    def shapes(**choice):
        return {str([a.shape for a in b.values()]) for b in corpus.dataset("train", 4, **choice)}

    assert len(shapes(fixed_shapes=True)) <= 10 < len(shapes())


def test_xla_takes_the_same_steps(corpus):
    def weights_after_an_epoch(jit):
        model = small(corpus, copy=True, traits=False, max_words=24)
        model.compile(optimizer=keras.optimizers.SGD(0.5), jit_compile=jit)
        model.fit(corpus.dataset("train", 16, max_words=24, fixed_shapes=jit), verbose=0)
        return model.get_weights()

    for compiled, plain in zip(*map(weights_after_an_epoch, (True, False)), strict=True):
        np.testing.assert_allclose(compiled, plain, atol=1e-4)


def test_a_run_under_jax_with_no_tensorflow_gives_a_model_for_tensorflow(corpus, python, tmp_path):
    flags = "--backend=jax --preset=tiny --epochs=2 --max_words=24 --word2vec_epochs=0".split()
    done = python(
        "-c", UNDER_JAX, "train", f"--data_dir={corpus.directory}", "--model_dir=m", *flags
    )
    assert done.returncode == 0, done.stderr
    history = json.loads((tmp_path / "m/history.json").read_text())
    assert history[1]["perplexity"] < history[0]["perplexity"]
    model = qhg.load(tmp_path / "m")
    model.compile(run_eagerly=True)
    found = model.evaluate(corpus.dataset("dev"), verbose=0, return_dict=True)["perplexity"]
    assert found == pytest.approx(min(each["dev_perplexity"] for each in history), rel=1e-3)
