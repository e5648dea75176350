"""The model as a Keras model: its loss, padding, memorising, saving and fine-tuning."""

import json

import keras
import numpy as np
import numpy_paper
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import qhg
from qhg.data.encoding import ExampleEncoder
from qhg.data.pairs import Pair
from qhg.data.traits import Traits
from qhg.models.daseq2seq import PaperDASeq2Seq
from qhg.ops.keras_internals import FusedAdam
from qhg.text.vocabulary import EOD_ID, EOS_ID


def small(corpus, **settings):
    return qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=6, hidden_dim=5, dropout=0, **settings)


def batch_of(model, *pairs):
    encoder = ExampleEncoder(model.vocabulary, model.max_words)
    read = [Pair.from_text(pair["article"], pair["headline"], "editor") for pair in pairs]
    return encoder.batch([encoder.pair(pair) for pair in read])


def loss_of(model, batch, training=False):
    batch = tf.nest.map_structure(tf.constant, batch)
    return model.compute_loss(batch, y_pred=model(batch, training=training))


@pytest.mark.parametrize("gate_loss", ["full", "literal"])
def test_equation_20_through_the_whole_model(corpus, pairs, gate_loss):
    model, random = small(corpus, gate_loss=gate_loss), np.random.default_rng(0)
    model.set_weights([random.normal(0, 0.5, weight.shape) for weight in model.get_weights()])
    batch, table = batch_of(model, *pairs[:3]), model.embedding.table.numpy()
    word_terms, gate_terms = [], []
    for article, headline in zip(batch["article"], batch["headline"], strict=True):
        article, headline = article[article > 0], headline[headline > 0]
        sentences = np.split(table[article], np.flatnonzero(article == EOS_ID)[:-1] + 1)
        _, states, _ = numpy_paper.encode(model.encoder, sentences)
        kernel = model.sentence_attention.kernel.numpy()
        scores = numpy_paper.distributed_scores(states, kernel, "normalized")
        start, _ = numpy_paper.pool(states, scores)
        steps = numpy_paper.decode(model.decoder, table[[EOD_ID, *headline[:-1]]], start, states)
        for word, (_, tau, output) in zip(headline, steps, strict=True):
            q = word in model.vocabulary.question_ids
            word_terms.append(-np.log(output[list(model.output_words.word_ids).index(word)]))
            gate_terms.append(-q * np.log(tau) - (gate_loss == "full") * (1 - q) * np.log(1 - tau))

    assert_allclose(loss_of(model, batch), np.mean(word_terms) + np.mean(gate_terms), rtol=1e-4)
    logged = model.get_metrics_result()
    assert_allclose(logged["perplexity"], np.exp(np.mean(word_terms)), rtol=1e-3)
    assert_allclose(logged["gate_loss"], np.mean(gate_terms), rtol=1e-4)


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("bias", [50.0, -50.0])
def test_a_saturated_gate_keeps_loss_and_gradients_finite(corpus, pairs, bias, copy):
    model = small(corpus, copy=copy)
    model.decoder.gate_bias.assign(np.full(model.decoder.gate_bias.shape, bias))
    with tf.GradientTape() as tape:
        loss = loss_of(model, batch_of(model, pairs[0]), training=True)
    assert 5 < loss < 1000
    assert all(np.isfinite(each).all() for each in tape.gradient(loss, model.trainable_weights))


def test_without_additions_it_is_the_papers_class(corpus, pairs):
    model, paper = small(corpus), PaperDASeq2Seq(corpus.vocabulary, embedding_dim=6, hidden_dim=5)
    paper.set_weights(model.get_weights())
    assert [type(layer) for layer in model.layers] == [type(layer) for layer in paper.layers]
    assert_allclose(*(loss_of(each, batch_of(model, *pairs[:2])) for each in (model, paper)))
    assert (paper.encoder.eos_id, paper.encoder.eod_id) == (EOS_ID, EOD_ID)


def test_a_longer_neighbour_changes_nothing(model, pairs):
    longer = {"article": pairs[1]["article"] * 6, "headline": pairs[1]["headline"] * 2}
    alone, beside = model(batch_of(model, pairs[0])), model(batch_of(model, pairs[0], longer))
    steps, sentences = alone["attention"].shape[1:]
    likelihoods = np.exp(beside["log_likelihood"][0, :steps])
    assert_allclose(likelihoods, np.exp(alone["log_likelihood"][0]), atol=1e-5)
    assert not np.any(beside["attention"][0, :, sentences:])
    assert not np.any(beside["importance"][0, sentences:])


def test_a_one_sentence_article_has_all_the_weight(model):
    explanation = model.explain("青河地铁下月起延长运营时间。")
    assert explanation.importance.tolist() == [1.0]
    assert explanation.headline.endswith("？")


def test_free_decoding_returns_all_twenty_training_headlines(model, pairs):
    written = model.generate([pair["article"] for pair in pairs], rerank=False)
    assert written == [pair["headline"] for pair in pairs]


def test_the_style_chooses_between_an_articles_headlines(copy_model, pairs):
    written = copy_model.generate(
        [pairs[0]["article"]] * 2, style=["editor", "statement"], rerank=False
    )
    assert written == [pairs[0]["headline"], "青河地铁下月起延长运营时间"]


def test_target_padding_does_not_move_the_loss(model, pairs):
    batch = batch_of(model, {"article": pairs[0]["article"], "headline": pairs[1]["headline"]})
    steps = batch["headline"].shape[1]
    padded = batch | {
        n: np.pad(batch[n], [(0, 0), (0, steps)]) for n in ("headline", "headline_copy_ids")
    }
    assert_allclose(loss_of(model, padded), loss_of(model, batch), rtol=1e-5)


def test_step_by_step_probabilities_equal_teacher_forced_ones(model, articles):
    for candidate in model.candidates(articles[0], 3):
        sentences = Pair.from_text(articles[0], "", "").sentences
        encoder = ExampleEncoder(model.vocabulary)
        example = encoder.pair(Pair("", "", "editor", sentences, candidate.words))
        forced = model(encoder.batch([example | {"aimed_traits": candidate.traits.scaled()}]))
        assert_allclose(forced["log_likelihood"][0], candidate.log_probabilities, atol=1e-4)


def test_written_and_copied_probabilities_sum_to_one(copy_model, pairs):
    batch = tf.nest.map_structure(tf.constant, batch_of(copy_model, *pairs[:2]))
    memory, state = copy_model.encode(batch, tf.constant(np.tile(Traits().scaled(), (2, 1, 1))))
    words, copied, _ = copy_model.decode_step(
        memory, state, tf.fill((2, 1), EOD_ID), tf.fill((2, 1), 0)
    )
    assert_allclose(np.sum(words, axis=-1) + np.sum(copied, axis=-1), 1, atol=1e-5)
    assert not np.any(copied[:, 0][batch["article_copy_ids"] == 0])


RELOAD = """
import json, sys, qhg, keras
model = keras.saving.load_model("m.keras")
headlines = model.generate(json.loads(sys.stdin.read()))
model.fit(qhg.Corpus.load(sys.argv[1]).dataset("train", batch_size=16), verbose=0)
print(json.dumps([headlines, int(model.optimizer.iterations)]))
"""


def test_a_saved_model_loads_and_fits_on_in_a_new_process(
    copy_model, corpus, articles, python, tmp_path
):
    copy_model.save(tmp_path / "m.keras")
    finished = python("-c", RELOAD, corpus.directory, input=json.dumps(articles))
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout) == [copy_model.generate(articles), 350 + 3]


def test_import_defines_no_flag_and_loads_no_tensorflow(python):
    program = """
import importlib, sys
sys.argv += ["-f", "kernel.json"]
from absl import flags
import qhg
importlib.reload(qhg)
qhg.prepare, qhg.evaluate, qhg.Corpus, qhg.Controls
for command in "prepare train generate evaluate explain export abtest ratings_sheet".split():
    importlib.reload(importlib.import_module("qhg.cli." + command))
definers = [name for name in flags.FLAGS.flags_by_module_dict() if "qhg" in name]
print(definers, "tensorflow" in sys.modules)
"""
    finished = python("-c", program)
    assert (finished.stdout, finished.stderr) == ("[] False\n", "")


@pytest.mark.parametrize(
    "settings",
    [
        {"self_attention": "global", "vocabulary_gate": False},
        {"self_attention": None, "copy": True},
    ],
)
def test_stock_fit_traces_once_and_logs_every_figure(corpus, settings, monkeypatch):
    model, traces = small(corpus, **settings), []
    train_step = model.train_step
    monkeypatch.setattr(model, "train_step", lambda data: traces.append(1) or train_step(data))
    model.compile(optimizer=keras.optimizers.Adam(0.02))
    train, dev = corpus.dataset("train", batch_size=7), corpus.dataset("dev")
    history = model.fit(train, validation_data=dev, epochs=3, verbose=0).history
    assert len(traces) == 1
    assert {"word_loss", "gate_loss", "perplexity", "val_gate_accuracy"} <= set(history)
    assert history["loss"][-1] < history["loss"][0]


def test_the_embeddings_gradient_is_dense_so_that_clipping_sees_its_norm(corpus, pairs):
    model = small(corpus)
    with tf.GradientTape() as tape:
        loss = loss_of(model, batch_of(model, *pairs[:2]))
    assert isinstance(tape.gradient(loss, model.embedding.table), tf.Tensor)


def test_fused_adam_equals_keras_adam():
    gradients = np.random.default_rng(0).normal(0, 3, (5, 4, 3)).astype(np.float32)
    ends = []
    for optimizer in (kind(0.01, global_clipnorm=5) for kind in (FusedAdam, keras.optimizers.Adam)):
        weight = keras.Variable(np.ones((4, 3), np.float32))
        for gradient in gradients:
            optimizer.apply([tf.constant(gradient)], [weight])
        ends.append(weight.numpy())
    assert_allclose(*ends, atol=1e-6)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [("Adam", {"global_clipnorm": 5}), ("Adam", {"amsgrad": True}), ("AdamW", {}), ("Nadam", {})],
)
def test_compile_fuses_a_stock_adam_and_changes_nothing_else(corpus, kind, settings, sparse):
    ours, stock = (getattr(keras.optimizers, kind)(0.01, name="a", **settings) for _ in range(2))
    model, ends = small(corpus), []
    model.compile(ours)
    assert model.optimizer is ours
    assert (ours.update_step.__func__ is FusedAdam.update_step) == (kind != "Nadam")
    assert keras.optimizers.serialize(ours) == keras.optimizers.serialize(stock)
    for optimizer in (ours, stock):
        weight = keras.Variable(np.ones((4, 3), np.float32))
        for values in np.random.default_rng(0).normal(0, 3, (3, 4, 3)).astype(np.float32):
            rows = tf.IndexedSlices(
                tf.constant(values), tf.constant([0, 2, 2, 3]), tf.shape(values)
            )
            optimizer.apply([rows if sparse else rows.values], [weight])
        ends.append(np.hstack([np.ravel(each) for each in (weight, *optimizer.variables)]))
    assert_allclose(*ends, rtol=1e-4, atol=1e-6)


def test_fine_tuning_starts_from_the_same_headlines_and_learns_a_new_style(
    copy_model, pairs, tmp_path
):
    column = [pair | {"headline": "快问：" + pair["headline"], "kind": "quick"} for pair in pairs]
    newsroom = qhg.prepare(column[:18], dev=column[18:], output_dir=tmp_path)
    with pytest.raises(qhg.InputError, match="for_corpus"):
        copy_model(next(iter(newsroom.dataset("train"))))

    model, article = copy_model.for_corpus(newsroom), pairs[0]["article"]
    assert model.generate(article, rerank=False) == pairs[0]["headline"]
    model.compile(optimizer=keras.optimizers.Adam(0.01))
    batches = newsroom.dataset("train", vocabulary=model.vocabulary)
    model.fit(batches.repeat().take(200), shuffle=False, verbose=0)
    assert model.generate(article, style="quick").startswith("快问：")
