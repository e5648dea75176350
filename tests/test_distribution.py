"""Several replicas, and several worker processes on loopback, take the steps of one."""

import json
import os
import socket
import subprocess
import sys

import numpy as np

import qhg

SETTINGS = {
    "preset": "tiny",
    "embedding_dim": 8,
    "hidden_dim": 6,
    "dropout": 0,
    "traits": False,
    "word2vec_epochs": 0,
    "epochs": 3,
    "checkpoint_minutes": 1e-9,
}

MIRRORED = """
import sys, keras, numpy as np, tensorflow as tf, qhg
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
corpus, found = qhg.Corpus.load(sys.argv[1]), []
batches = [next(iter(corpus.dataset("train", size))) for size in (13, 1)]
batches = [b | {"sample_weight": np.linspace(0.5, 2, len(b["style"]))} for b in batches]
spec = corpus.dataset("train").element_spec | {"sample_weight": tf.TensorSpec([None])}
for strategy in tf.distribute.get_strategy(), tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]):
    with strategy.scope():
        keras.utils.set_random_seed(0)
        model = qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=8, hidden_dim=6, dropout=0)
        model.compile(optimizer=keras.optimizers.SGD(1.0, global_clipnorm=0.1))
    steps = tf.data.Dataset.from_generator(lambda: batches, output_signature=spec)
    loss = model.fit(steps, steps_per_epoch=2, verbose=0).history["perplexity"]
    found.append(np.concatenate([np.log(loss), *map(np.ravel, model.get_weights())]))
np.save("found.npy", found)
"""
# Runs the command, and keeps what this worker holds when it ends or is about to die.
WORKER = """
import os, sys, numpy as np
from qhg.cli.main import main
from qhg.training import run
run._Run._write_board = lambda self, figures: None
usual = run._Run._save
def save(self):
    usual(self)
    np.save(sys.argv[1], np.concatenate([np.ravel(w) for w in self._model.get_weights()]))
    if sys.argv[1] == "doomed" and self._step() == 3:
        os.kill(os.getpid(), 9)
run._Run._save = save
sys.exit(main(sys.argv[2:]))
"""


def test_stock_fit_on_two_replicas_equals_one(corpus, python, tmp_path):
    finished = python("-c", MIRRORED, corpus.directory)
    assert finished.returncode == 0, finished.stderr
    one, two = np.load(tmp_path / "found.npy")
    assert np.isfinite(two).all()
    np.testing.assert_allclose(two, one, atol=1e-5)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def weights_in(directory, count):
    with np.load(directory / "checkpoint.npz") as archive:
        return [archive[name] for name in archive if name != "progress"][:count]


def test_two_workers_equal_one_although_one_is_killed(corpus, tmp_path, monkeypatch):
    # Each epoch has a batch of one row, which leaves one worker none.
    settings = SETTINGS | {"batch_size": corpus.size("train") - 1}
    cluster, started = {"worker": [free_address(), free_address()]}, []
    flags = [f"--{name}={value}" for name, value in settings.items()]
    flags += [f"--data_dir={corpus.directory}", "--model_dir=two", "--strategy=multi_worker"]

    def start(index, name):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        command = [sys.executable, "-c", WORKER, name, "train", *flags]
        started.append(
            subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TF_CONFIG": config})
        )
        return started[-1]

    try:
        chief, doomed = start(0, "chief"), start(1, "doomed")
        assert doomed.wait(300) == -9
        assert (start(1, "restarted").wait(300), chief.wait(300)) == (0, 0)
    finally:
        for process in started:
            process.kill()

    monkeypatch.setattr("qhg.training.run._Run._write_board", lambda self, figures: None)
    model = qhg.train(corpus, tmp_path / "one", **settings)
    one, two = (
        np.concatenate([*map(np.ravel, weights_in(tmp_path / name, len(model.weights)))])
        for name in ("one", "two")
    )
    np.testing.assert_array_equal(np.load(tmp_path / "restarted.npy"), two)
    np.testing.assert_allclose(two, one, atol=1e-4)
    histories = [json.loads((tmp_path / n / "history.json").read_text()) for n in ("one", "two")]
    np.testing.assert_allclose(*([e["dev_perplexity"] for e in h] for h in histories), rtol=1e-3)
