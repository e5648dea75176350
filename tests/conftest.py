import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import hypothesis
import numpy as np
import pytest
import tiny_bert
import tiny_t5

import qhg
from qhg.cli import runtime
from qhg.cli.main import main
from qhg.models.choice import ADAPTER_FILES

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Each core has its own test process, and the models are too small to share among threads.
runtime.limit_threads(1)
runtime.collect_garbage_rarely()
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

SAMPLE = Path(__file__).parent.parent / "experiments" / "sample"
# What `runtime.collect_garbage_rarely` does, for a process that must not import qhg first.
RARE_GARBAGE_COLLECTION = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)"
SLOW_TO_MAKE = {*"adapted bundled command copy_model english large model paper_model".split()}
FIXTURES = {"bundled": "bundled", "zh-large": "large", "en": "english"}
FIXTURES[ADAPTER_FILES["en"]] = "english"
# Longest first, so that the two test processes end together.
SLOW_GROUPS = """models test_distribution test_notebooks test_systems test_comparison test_runs
test_fast_paths test_stored_formats test_new_models test_raw_text test_adapter_training""".split()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs all tests of the shared models, so that each is fitted and traced once."""
    rank = {}
    for item in items:
        group = "models" if SLOW_TO_MAKE & set(item.fixturenames) else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
        rank[item] = [*SLOW_GROUPS, group].index(group)
    items.sort(key=rank.get)


def pytest_collection_finish():
    """Grappler takes longer than it saves in so few steps. Tests in new processes keep it."""
    if tf := sys.modules.get("tensorflow"):
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})


@pytest.fixture
def eager_training(monkeypatch):
    """For `qhg.train` runs of a few steps, which cost less than tracing one."""
    from qhg.training import factory

    def compile_eagerly(model, *arguments, compile_model=factory.compile_model):
        compile_model(model, *arguments)
        model.run_eagerly = True

    monkeypatch.setattr(factory, "compile_model", compile_eagerly)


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


def fitted_adapters(kind, tiny, folder, steps, **arguments):
    """On a tiny random backbone, a writer that knows two pairs by heart, and a random critic."""
    import keras
    import tensorflow as tf

    keras.utils.set_random_seed(0)
    ranker = {"bias": 0.5, "weights": {"critic_good": 0.2, "mean_log_probability": 1.0}}
    model = kind(tiny.write_backbone(folder), rank=8, ranker=ranker, **arguments)
    model.compile(keras.optimizers.Adam(0.01, global_clipnorm=1))
    batch = model.preprocessor(list(tiny.PAIRS), list(tiny.PAIRS.values()))
    model.fit(tf.data.Dataset.from_tensors(batch).repeat(steps), verbose=0)
    random = np.random.default_rng(0)
    for weight in model.verdict_head.weights:
        weight.assign(weight + random.normal(0, 0.1, weight.shape))
    return model


@pytest.fixture(scope="session")
def english(tmp_path_factory):
    """Stands in for `en`."""
    return fitted_adapters(qhg.T5HeadlineModel, tiny_t5, tmp_path_factory.mktemp("t5"), 100)


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """Stands in for `zh-large`. It can only copy 延长."""
    folder = tmp_path_factory.mktemp("bert")
    pieces = [piece for piece in tiny_bert.PIECES if piece not in ("延", "长")]
    return fitted_adapters(qhg.BertHeadlineModel, tiny_bert, folder, 60, output_pieces=pieces)


@pytest.fixture(params=["large", "english"])
def adapted(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch, request):
    """Runs a command in this process; returns its status, its output and its notes."""
    load_model = runtime.load_model
    monkeypatch.setattr(
        runtime,
        "load_model",
        lambda at: request.getfixturevalue(FIXTURES[at]) if at in FIXTURES else load_model(at),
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
        if arguments[0] == "-c":
            arguments = "-c", f"{RARE_GARBAGE_COLLECTION}\n{arguments[1]}", *arguments[2:]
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
