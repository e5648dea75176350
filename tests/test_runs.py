"""Training runs survive stops, faults and mistakes."""

import contextlib
import errno
import json
import signal

import filelock
import numpy as np
import pytest

import qhg
from qhg.training import callbacks, checkpoint, factory

SETTINGS = {
    "preset": "tiny",
    "embedding_dim": 8,
    "hidden_dim": 8,
    "epochs": 4,
    "word2vec_epochs": 1,
}


@pytest.fixture(autouse=True)
def no_sample_headlines(monkeypatch):
    """Tracing the search takes seconds in every run, and other tests cover it."""
    monkeypatch.setattr(
        "qhg.training.run._Run._sample_headlines", lambda self, pairs: [""] * len(pairs)
    )


@pytest.fixture(autouse=True)
def signals_as_in_a_terminal():
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    for number, handler in usual.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_ignored_signal_does_not_stop_a_run(number):
    signal.signal(number, signal.SIG_IGN)
    request = callbacks.StopRequest()
    with request.listening():
        signal.raise_signal(number)
    assert request.signal is None


@contextlib.contextmanager
def sharing(models):
    """Runs of one learning rate get the same model, reset to its first state, and trace it once."""
    new_model, compile_model = factory.new_model, factory.compile_model

    def shared_model(corpus, settings):
        if settings.learning_rate not in models:
            models[settings.learning_rate] = new_model(corpus, settings), []
        return models[settings.learning_rate][0]

    def compile_or_reset(model, settings, steps):
        _, first_state = models[settings.learning_rate]
        if not first_state:
            compile_model(model, settings, steps)
            first_state += [(v, v.numpy()) for v in model.variables + model.optimizer.variables]
        for variable, value in first_state:
            variable.assign(value)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(factory, "new_model", shared_model)
        patch.setattr(factory, "compile_model", compile_or_reset)
        yield


@pytest.fixture(scope="module")
def models():
    return {}


@pytest.fixture
def traced_once(models):
    with sharing(models):
        yield


def stored(directory):
    with np.load(directory / "checkpoint.npz") as archive:
        return [archive[name] for name in archive if name != "progress"]


def after_steps(monkeypatch, steps, action):
    """Calls `action(logs)` once, as the given step of the next run ends."""
    usual, done = callbacks.ProgressCallback.on_train_batch_end, []

    def on_train_batch_end(self, batch, logs):
        done.append(batch)
        if len(done) == steps:
            action(logs)
        usual(self, batch, logs)

    monkeypatch.setattr(callbacks.ProgressCallback, "on_train_batch_end", on_train_batch_end)


def test_a_run_stopped_in_every_way_ends_as_an_unbroken_one(
    corpus, tmp_path, monkeypatch, models, traced_once
):
    unbroken, broken = tmp_path / "unbroken", tmp_path / "broken"
    qhg.train(corpus, unbroken, **SETTINGS)

    def fill_disk(path, *arrays, **named):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        after_steps(patch, 2, lambda logs: signal.raise_signal(signal.SIGINT))
        qhg.train(corpus, broken, **SETTINGS)
    assert checkpoint.read_progress(broken / "checkpoint.npz").batch == 2
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        after_steps(patch, 3, lambda logs: patch.setattr(np, "savez", fill_disk))
        qhg.train(corpus, broken, checkpoint_minutes=1e-9, **SETTINGS)
    with monkeypatch.context() as patch, pytest.raises(qhg.InputError, match="The loss became nan"):
        after_steps(patch, 2, lambda logs: logs.update(loss=np.nan))
        qhg.train(corpus, broken, **SETTINGS)
    qhg.train(corpus, broken, max_minutes=1e-9, **SETTINGS)
    del models[0.005]  # The last run gets a new model, which has only the checkpoint to go on.
    qhg.train(corpus, broken, **SETTINGS)

    for ours, expected in zip(stored(broken), stored(unbroken), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)
    assert not list(broken.glob(".partial*"))


@pytest.fixture(scope="module")
def finished(corpus, tmp_path_factory, models):
    directory = tmp_path_factory.mktemp("run")
    with sharing(models):
        qhg.train(corpus, directory, learning_rate=0.2, **SETTINGS)
    return directory


def test_the_model_of_lowest_dev_perplexity_is_kept(corpus, finished):
    history = [
        epoch["dev_perplexity"] for epoch in json.loads((finished / "history.json").read_text())
    ]
    model = qhg.load(finished)
    model.compile(run_eagerly=True)
    kept = model.evaluate(corpus.dataset("dev"), verbose=0, return_dict=True)["perplexity"]
    assert kept == pytest.approx(min(history), rel=1e-3)
    assert len(history) == 4 and min(history) < history[-1]


def test_patience_stops_a_run_and_rouge_is_logged(
    corpus, finished, tmp_path, monkeypatch, traced_once
):
    def history(directory):
        return json.loads((directory / "history.json").read_text())

    asked = []
    monkeypatch.setattr(
        "qhg.training.run._Run._sample_headlines",
        lambda self, pairs: asked.append(len(pairs)) or [pairs[0].headline, ""],
    )
    curve = [epoch["dev_perplexity"] for epoch in history(finished)]
    first_rise = next(n for n in range(1, len(curve)) if curve[n] >= curve[n - 1]) + 1
    assert first_rise < len(curve)
    for _ in range(2):  # The same command does not train on.
        qhg.train(corpus, tmp_path, learning_rate=0.2, patience=1, rouge_pairs=2, **SETTINGS)
    assert asked == [2] * first_rise
    assert [epoch["dev_rouge2"] for epoch in history(tmp_path)] == [50] * first_rise


def test_patience_counts_whole_epochs_since_the_best():
    curve = {1: 9.0, 2: 5.0, 2.5: 1.0, 3: 5.0, 4: 6.0}
    history = [{"epoch": epoch, "dev_perplexity": value} for epoch, value in curve.items()]
    assert checkpoint.Progress("", {}, history=history).epochs_since_best() == 2


def test_resuming_with_other_flags_or_another_corpus_is_refused(corpus, finished, pairs, tmp_path):
    with pytest.raises(qhg.InputError, match="learning_rate was 0.2 and is now 0.005"):
        qhg.train(corpus, finished, **SETTINGS)
    with pytest.raises(qhg.InputError, match="is not the one it started with"):
        qhg.train(qhg.prepare(pairs, output_dir=tmp_path), finished, learning_rate=0.2, **SETTINGS)


@pytest.mark.parametrize("label", [{}, {"kind": "rare"}])
def test_dev_pairs_of_a_style_that_training_lacks_count_as_the_default(pairs, label, tmp_path):
    dev = [{"article": pair["article"], "headline": pair["headline"]} for pair in pairs[:2]]
    odd, plain = (
        qhg.prepare(pairs[2:], dev=[pair | kind for pair in dev], output_dir=tmp_path / name)
        for name, kind in (("odd", label), ("plain", {"kind": "editor"}))
    )
    np.testing.assert_equal(*(list(c.dataset("dev").as_numpy_iterator()) for c in (odd, plain)))


def test_a_second_trainer_is_refused(corpus, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(qhg.InputError, match="Another run"):
        qhg.train(corpus, tmp_path, **SETTINGS)


def test_fine_tuning_the_bundled_model_adds_a_style(pairs, tmp_path):
    newsroom = qhg.prepare(
        [pair | {"kind": "ours"} for pair in pairs], output_dir=tmp_path / "data"
    )
    model = qhg.train(newsroom, tmp_path / "model", init_from="bundled", epochs=2)
    assert model.vocabulary.default_style == "ours"
    assert {"editor", "community"} < set(model.vocabulary.style_names)
    first, second = json.loads((tmp_path / "model" / "history.json").read_text())
    assert second["perplexity"] < first["perplexity"] < 100
    with pytest.raises(qhg.InputError, match="hidden_dim cannot be set with init_from"):
        qhg.train(newsroom, tmp_path / "other", init_from="bundled", hidden_dim=8)
