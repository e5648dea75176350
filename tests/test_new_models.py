"""A model from outside the package gets `fit`, `score`, every control and export."""

import inspect
import json
import re
import string
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import ops

import qhg
from qhg.text.facts import FactChecker

PAIRS = {
    "The Oslo metro will run 3 night lines (for now).": "Why will Oslo's metro run at night?",
    "The library at McLean ends its fines for good.": "Why does McLean end fines?",
}
ARTICLES, HEADLINES = list(PAIRS), list(PAIRS.values())
LETTERS = string.ascii_letters + string.digits + "?.,'()"
PIECES = ["<pad>", "</s>", "<unk>", "▁", "▁Why", "ro", *LETTERS, *("▁" + c for c in "OMmn")]


def split(text):
    return re.findall("▁Why|▁[OMmn]|ro|.", "▁" + text.replace(" ", "▁"))


class Cache(NamedTuple):
    keys: object


class SubwordModel(qhg.HeadlineModel):
    """One layer of attention over the headline so far, with a cache that grows at each step."""

    WIDTH = 32

    def __init__(self):
        super().__init__()
        styles = [qhg.Style("question", pairs=2, asks_question=True, mean_characters=30)]
        self.preprocessor = qhg.SubwordPreprocessor(PIECES, split, "en", styles, max_length=60)
        self.embedding = keras.layers.Embedding(len(PIECES), self.WIDTH)
        self.positions = keras.layers.Embedding(256, self.WIDTH)
        self.words = keras.Sequential(
            [keras.layers.Dense(64, "relu"), keras.layers.Dense(len(PIECES), "softmax")]
        )
        self(self.preprocessor(ARTICLES, HEADLINES))

    def summarise(self, article):
        real = ops.cast(article > 0, "float32")[..., None]
        return 5 * ops.sum(self.embedding(article) * real, 1) / ops.sum(real, 1)

    def predict_next(self, latest, mean, summary):
        summaries = summary[:, None] + 0 * latest
        return self.words(ops.concatenate([latest, mean, summaries], axis=-1))

    def call(self, batch):
        steps = ops.arange(ops.shape(batch["headline"])[1])
        previous = ops.pad(batch["headline"], [(0, 0), (1, 0)])[:, :-1]
        keys = self.embedding(previous) + self.positions(steps)
        means = ops.cumsum(keys, axis=1) / ops.cast(steps[:, None] + 1, "float32")
        every = self.predict_next(keys, means, self.summarise(batch["article"]))
        own = ops.sum(every * ops.one_hot(batch["headline"], len(PIECES)), axis=-1)
        scores = ops.einsum("bsd,bpd->bsp", keys, self.embedding(batch["article"]))
        return {"log_likelihood": ops.log(own), "token_attention": ops.softmax(scores)}

    def encode(self, batch, traits):
        empty = ops.zeros((*ops.shape(traits)[:2], 0, self.WIDTH))
        return {"summary": self.summarise(batch["article"])}, Cache(empty)

    def decode_step(self, memory, state, token_ids, copy_ids):
        latest = self.embedding(token_ids) + self.positions(
            0 * token_ids + ops.shape(state.keys)[2]
        )
        keys = ops.concatenate([state.keys, latest[:, :, None]], axis=2)
        return self.predict_next(latest, ops.mean(keys, 2), memory["summary"]), None, Cache(keys)


@pytest.fixture(scope="module")
def subword_model():
    keras.utils.set_random_seed(0)
    model = SubwordModel()
    model.compile(keras.optimizers.Adam(0.02))
    batch = tf.data.Dataset.from_tensors(model.preprocessor(ARTICLES, HEADLINES))
    model.fit(batch.repeat(100), verbose=0)
    return model


def test_a_subword_model_writes_what_it_learnt_with_the_scores_of_teacher_forcing(subword_model):
    found = [best for (best,) in subword_model.candidates(ARTICLES, 1)]
    assert [each.text for each in found] == HEADLINES
    assert found[0].words[:4] == ["why", "will", "oslo", "'s"]
    assert subword_model.evaluate(ARTICLES, HEADLINES, verbose=0, return_dict=True)["loss"] < 0.1


def test_each_hypothesis_keeps_its_own_cache_as_articles_finish(subword_model):
    found = subword_model.candidates(ARTICLES * 2, 4, max_characters=[9, 40, 40, 20])
    checked = 0
    for article, candidates in zip(ARTICLES * 2, found, strict=True):
        for each in candidates:
            # Other pieces may spell the same text.
            if len(each.log_probabilities) == len(split(each.text)) + 1:
                wanted = subword_model.score(article, each.text)
                checked += np.mean(each.log_probabilities) == pytest.approx(wanted, abs=1e-4)
    assert checked >= 10


@pytest.mark.parametrize(
    ("controls", "pattern"),
    [
        ({"prefix": "How — or when"}, r"How — or when.*\?"),
        ({"must_include": ["3 night lines", "Oslo"]}, r".*Oslo.*3 night lines.*\?"),
        ({"prefix": "Is “night” ok"}, r"Is “night” ok.*\?"),
        ({"must_exclude": ["METRO"]}, r"(?!.*metro).*\?"),
        ({"max_characters": 12}, r".{1,11}\?"),
        ({"min_characters": 45}, r".{44,}\?"),
        ({"temperature": 1.0, "seed": 1}, r".+\?"),
    ],
)
def test_a_subword_model_keeps_every_control(subword_model, controls, pattern):
    assert re.fullmatch(pattern, subword_model.generate(ARTICLES[0], **controls))


def test_a_subword_models_headlines_pass_the_whole_fact_check(subword_model):
    denied = ARTICLES[0].replace("will", "will not")
    checker = FactChecker(denied.lower(), subword_model.preprocessor.language)
    assert checker.faults(HEADLINES[0])
    assert not any(checker.faults(each.text) for each in subword_model.candidates(denied))


def test_a_subword_model_is_explained_by_words_and_sentences(subword_model):
    article = f"Fines end. {ARTICLES[0]} More follows. And more."
    explanation = subword_model.explain(article, "Why will Oslo's metro close?")
    assert [each.word for each in explanation.words] == "why will Oslo 's metro close ?".split()
    assert [each.word for each in explanation.words if each.unsupported] == ["close"]
    assert explanation.is_cut and explanation.sentences[1][:3] == ["The", "Oslo", "metro"]
    np.testing.assert_allclose(explanation.attention @ [1, 1, 1], np.ones(7), rtol=1e-5)
    assert "Oslo" in explanation.html()


def test_a_subword_model_exports(subword_model, tmp_path):
    qhg.export(subword_model, tmp_path)
    served = tf.saved_model.load(tmp_path)
    found = served.generate([" ".join(split(each)) for each in ARTICLES])
    assert [text.decode() for text in found.numpy()] == HEADLINES


@keras.saving.register_keras_serializable("example")
class TwoAttentions(qhg.WordModel):
    """Starts the decoder from the mean of the global and the distributed article vector."""

    def __init__(self, vocabulary, **settings):
        super().__init__(vocabulary, **settings)
        vectors, width = (None, None, self.embedding_dim), 2 * self.hidden_dim
        questions, words = vocabulary.question_size, len(self.output_words)
        self.encoder = qhg.layers.HierarchicalEncoder(self.hidden_dim)
        self.global_attention = qhg.layers.GlobalSelfAttention()
        self.distributed_attention = qhg.layers.DistributedSelfAttention()
        self.decoder = qhg.layers.VocabularyGateDecoder(questions, words - questions)
        # Keras loads weights only into layers that are built.
        self.encoder.build(vectors)
        self.global_attention.build((None, None, width))
        self.distributed_attention.build((None, None, width))
        self.decoder.build(vectors, (None, width))

    def summarise(self, word_ids, training=False):
        encoded = self.encoder(*self.embed([word_ids], training), word_ids)
        states, mask = encoded["sentence_states"], encoded["sentence_mask"]
        first, _ = self.global_attention(states, encoded["summary"], mask)
        second, _ = self.distributed_attention(states, mask)
        return encoded, (first + second) / 2

    def call(self, inputs, training=False):
        batch, previous_ids = self.read_batch(inputs)
        encoded, summary = self.summarise(batch["article"], training)
        (previous,) = self.embed([previous_ids], training)
        return self.decoder(previous, self.target_ids(batch), summary, encoded, training=training)

    def auxiliary_loss(self, batch, outputs, weights):
        return keras.ops.sum(qhg.layers.gate_losses(outputs) * weights)

    def encode(self, batch, traits):
        encoded, summary = self.summarise(batch["article"])
        return encoded, self.decoder.start(summary, beams=keras.ops.shape(traits)[1])

    def decode_step(self, memory, state, token_ids, copy_ids):
        probabilities, state = self.decoder.step(state, *self.embed([token_ids]), memory)
        return probabilities, None, state


def test_the_training_notebook_shows_that_model_in_under_80_lines():
    source = inspect.getsource(TwoAttentions).strip()
    notebook = Path(__file__).parent.parent / "notebooks" / "2_training.ipynb"
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    assert source in ["".join(cell["source"]) for cell in cells]
    assert len(source.splitlines()) < 80


def test_a_model_of_the_papers_layers_fits_saves_and_generates(corpus, pairs, tmp_path):
    articles, headlines = ([pair[key] for pair in pairs[:2]] for key in ("article", "headline"))
    sizes = {"embedding_dim": 4, "hidden_dim": 4}
    model = TwoAttentions(corpus.vocabulary, dropout=0, label_smoothing=0.1, **sizes)
    model.compile("adam", run_eagerly=True)  # Two steps take less time than tracing one.
    history = model.fit(articles, headlines, epochs=2, verbose=0).history
    assert history["word_loss"][1] < history["loss"][1] - 0.1 < history["loss"][0] - 0.1
    model.save(tmp_path / "own.keras")
    loaded = qhg.load(tmp_path / "own.keras")
    for ours, theirs in zip(model.get_weights(), loaded.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    controls = {"prefix": "为何", "must_include": articles[0][:2], "must_exclude": "吗"}
    sampling = {"temperature": 1.0, "top_p": 0.9, "seed": 0}
    for more in ({"beam_size": 2, "length_penalty": 0.5}, sampling, {"rerank": True}):
        text = loaded.generate(articles[0], min_characters=8, max_characters=12, **controls, **more)
        assert re.fullmatch(f"为何[^吗]*{articles[0][:2]}[^吗]*？", text) and 8 <= len(text) <= 12
