"""A few steps of training and a search on made-up data, which any device should repeat."""

import functools
import tempfile
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np

import qhg
from qhg.data.batches import Batches
from qhg.data.encoding import ExampleEncoder
from qhg.data.pairs import Pair
from qhg.data.preparation import DEFAULT_VOCABULARY_SIZE
from qhg.text.article import Article
from qhg.text.styles import UNLABELLED_STYLE, Style
from qhg.text.vocabulary import MARKERS, Vocabulary
from qhg.training import factory
from qhg.training.device_paths import DevicePath, Outcome
from qhg.training.settings import TrainingSettings

_STEPS = 4
_SEARCHED_ARTICLES = 8
# Keras starts so high that it may skip the first steps.
_LOSS_SCALE = 128.0
_QUESTION_WORDS = ("为何", "如何")
_FIRST_CHARACTER, _CHARACTERS = ord("一") + 1000, 300


def run_trial(path: DevicePath, preset: str) -> Outcome:
    given: dict[str, Any] = {"preset": preset, "dropout": 0.0, "traits": False, "cell": path.cell}
    settings = TrainingSettings(**given).resolved()
    assert settings.batch_size
    keras.utils.set_random_seed(0)
    if path.deterministic:
        factory.require_determinism()
    vocabulary = _vocabulary(settings.output_size or DEFAULT_VOCABULARY_SIZE)
    pairs = _pairs(vocabulary, settings.batch_size)
    policy = f"mixed_{path.precision}" if path.precision else "float32"
    model = qhg.DASeq2Seq(vocabulary, **settings.model_arguments(), dtype=policy)
    # Each back end has its own random numbers.
    random = np.random.default_rng(0)
    model.set_weights([random.uniform(-0.05, 0.05, weight.shape) for weight in model.weights])
    outcome = _train(model, pairs, path)
    if path.backend != "tensorflow":
        return outcome
    return outcome._replace(**_search(model, pairs[:_SEARCHED_ARTICLES], path))


def _vocabulary(size: int) -> Vocabulary:
    made_up = (
        "".join(chr(_FIRST_CHARACTER + each) for each in divmod(number, _CHARACTERS))
        for number in range(size)
    )
    words = [*MARKERS, *_QUESTION_WORDS, "？", "。", *made_up]
    counts, style = [1] * len(words), Style(UNLABELLED_STYLE, 1, False, 20.0)
    return Vocabulary(words, len(_QUESTION_WORDS), counts, counts, counts, [style], style.name, {})


def _pairs(vocabulary: Vocabulary, count: int) -> list[Pair]:
    """About as long as news: twelve sentences of 26 words."""
    random, words = np.random.default_rng(0), np.array(vocabulary.words[vocabulary.ids["。"] + 1 :])

    def pair() -> Pair:
        sentences = [[*random.choice(words, n).tolist(), "。"] for n in random.integers(5, 46, 12)]
        headline = ["为何", *sentences[0][:5], *random.choice(words, 8).tolist(), "？"]
        return Pair("", "", vocabulary.default_style, sentences, headline)

    return [pair() for _ in range(count)]


def _train(model: Any, pairs: list[Pair], path: DevicePath) -> Outcome:
    adam = optimizer = keras.optimizers.Adam(global_clipnorm=5.0)
    if path.precision == "float16":
        optimizer = keras.optimizers.LossScaleOptimizer(adam, _LOSS_SCALE)
    model.compile(optimizer, jit_compile=path.jit_compile or "auto")
    encoder = ExampleEncoder(model.vocabulary, model.max_words)
    batches = Batches(pairs, encoder, len(pairs), fixed_shapes=path.jit_compile)
    ends: list[float] = []
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    history = model.fit(batches.dataset(), epochs=_STEPS, callbacks=[clock], verbose=0).history
    moments = (each.numpy() for each in adam.variables if each.name.endswith("momentum"))
    return Outcome(
        losses=history["loss"],
        gradients=[float(np.linalg.norm(each)) for each in moments],
        training_rate=len(pairs) / float(np.median(np.diff(ends))),
    )


def _search(model: Any, pairs: list[Pair], path: DevicePath) -> dict[str, Any]:
    """Scores are compared, since rounding may swap two headlines that nearly tie."""
    if path.exported:
        search = functools.partial(_exported_scores, _exported(model))
    else:
        search = functools.partial(_scores, model)
    search(pairs)
    start = time.perf_counter()
    scores = search(pairs)
    return {"scores": scores, "decoding_rate": len(pairs) / (time.perf_counter() - start)}


def _scores(model: Any, pairs: list[Pair]) -> list[float]:
    articles = [Article(pair.sentences) for pair in pairs]
    written = model.generator.write(articles, 1, qhg.Controls(rerank=False), len(articles))
    return [found[0].score if found else -np.inf for found in written]


def _exported(model: Any) -> Any:
    import tensorflow as tf

    with tempfile.TemporaryDirectory() as scratch:
        qhg.export(model, scratch)
        if b"CudnnRNN" in Path(scratch, "saved_model.pb").read_bytes():
            raise RuntimeError("The SavedModel holds a cuDNN kernel, which no CPU can run.")
        return tf.saved_model.load(scratch)


def _exported_scores(served: Any, pairs: list[Pair]) -> list[float]:
    articles = [" <eos> ".join(map(" ".join, pair.sentences)) for pair in pairs]
    return served.write(articles, UNLABELLED_STYLE, 4)["scores"].numpy().tolist()
