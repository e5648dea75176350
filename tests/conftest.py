import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest

import qhg
from qhg.cli import runtime
from qhg.cli.main import main

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Each core has its own test process, and the models are too small to share among threads.
runtime.limit_threads(1)
runtime.collect_garbage_rarely()
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

SAMPLE = Path(__file__).parent.parent / "experiments" / "sample"
SLOW_TO_MAKE = {"bundled", "command", "copy_model", "model", "paper_model"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs all tests of the shared models, so that each is fitted and traced once."""
    for item in items:
        group = "models" if SLOW_TO_MAKE & set(item.fixturenames) else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def read_sample(name):
    return [json.loads(line) for line in (SAMPLE / name).read_text("utf-8").splitlines()]


@pytest.fixture(scope="session")
def pairs():
    return read_sample("pairs.jsonl")


@pytest.fixture(scope="session")
def articles():
    return [record["article"] for record in read_sample("articles.jsonl")]


@pytest.fixture(scope="session")
def corpus(pairs, articles, tmp_path_factory):
    """Each training article has a question and, in another style, its first clause."""
    statements = [
        pair | {"headline": pair["article"].replace("。", "，").split("，")[0], "kind": "statement"}
        for pair in pairs
    ]
    dev = [{"article": text, "headline": "这是为什么？", "kind": "editor"} for text in articles]
    return qhg.prepare(pairs + statements, dev=dev, output_dir=tmp_path_factory.mktemp("corpus"))


def fitted(corpus, **settings):
    import keras

    keras.utils.set_random_seed(0)
    model = qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=24, hidden_dim=24, dropout=0, **settings)
    model.compile(optimizer=keras.optimizers.Adam(0.01, global_clipnorm=5))
    model.fit(corpus.dataset("train").repeat().take(350), shuffle=False, verbose=0)
    return model


@pytest.fixture(scope="session")
def paper_model(corpus):
    return fitted(corpus, styles=True)


@pytest.fixture(scope="session")
def copy_model(corpus):
    return fitted(corpus, copy=True)


@pytest.fixture(params=["paper_model", "copy_model"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def bundled():
    return qhg.load()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch, request):
    """Runs a command in this process; returns its status, its output and its notes."""
    load_model = runtime.load_model
    monkeypatch.setattr(
        runtime,
        "load_model",
        lambda at: request.getfixturevalue("bundled") if at == "bundled" else load_model(at),
    )
    monkeypatch.chdir(tmp_path)
    # The command points the log at a stream that closes with this test.
    monkeypatch.setattr(logging.getLogger("qhg"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("qhg"), "propagate", True)

    def run(line):
        return main(line.split()), *capsys.readouterr()

    return run


@pytest.fixture
def python(tmp_path):
    """Runs Python in a new process, as a user would, and returns the finished process."""
    environment = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    environment["PYTHONIOENCODING"] = "ascii"  # As poor as a console gets.

    def run(*arguments, input=""):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command,
            input=input,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=environment,
        )

    return run
