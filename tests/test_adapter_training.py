"""Training on a backbone: `qhg train`, `for_corpus`, and the recipe of the shipped models."""

import itertools

import keras
import numpy as np
import pytest
import scipy.special
import tiny_bert
import tiny_t5

import qhg
from experiments.pretrained import batches, critic, fitting, tuning
from qhg.generation.candidate import Candidate
from qhg.generation.request import Request
from qhg.models.choice import ADAPTER_FILES
from qhg.text.article import Article
from qhg.training import factory
from qhg.training.settings import TrainingSettings

TINY = {"zh": tiny_bert, "en": tiny_t5}
STYLES = [qhg.Style(name, 1, True, 20.0) for name in ("question", "Print")]


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    return {code: tiny.write_backbone(tmp_path_factory.mktemp(code)) for code, tiny in TINY.items()}


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    def prepared(code):
        rows = [
            {"article": " ".join([article] * 3), "headline": headline, "kind": kind}
            for (article, headline), kind in zip(
                TINY[code].PAIRS.items(), ["web", "print"], strict=True
            )
        ]
        return qhg.prepare(rows, output_dir=tmp_path_factory.mktemp("data"), language=code)

    return {code: prepared(code) for code in TINY}


def values_of(weights):
    return np.concatenate([weight.numpy().ravel() for weight in weights])


@pytest.mark.parametrize(
    ("name", "code", "kind"),
    [("zh-large", "zh", "BertHeadlineModel"), ("en", "en", "T5HeadlineModel")],
)
def test_fine_tuning_moves_the_writer_alone(
    name, code, kind, backbones, corpora, tmp_path, monkeypatch, eager_training
):
    ranker, random = {"weights": {"critic_good": 1.0}}, np.random.default_rng(0)
    start = getattr(qhg, kind)(backbones[code], rank=2, ranker=ranker)
    for weight in start.saved_weights:
        weight.assign(random.normal(0, 0.1, weight.shape))
    start.save(file := tmp_path / "shipped.keras")
    monkeypatch.setitem(ADAPTER_FILES, name, str(file))
    monkeypatch.setattr("qhg.training.run._Run._write_board", lambda self, figures: None)
    settings = {"epochs": 1, "mixed_precision": "bfloat16", "style_weights": "web=2"}
    tuned = qhg.train(corpora[code], tmp_path / "tuned", init_from=name, **settings)

    assert sorted(tuned.preprocessor.style_names) == ["print", "question", "web"]
    assert (tuned.ranker, tuned.policy) == (ranker | {"partner_candidates": 0}, "float32")
    np.testing.assert_array_equal(*(values_of(of.verdict_head.weights) for of in (tuned, start)))
    pairs = zip(tuned.trainable_weights, start.trainable_weights, strict=True)
    moves = [abs(new.numpy() - old.numpy()).max() for new, old in pairs]
    assert min(moves) > 0 and max(moves) < 0.01
    with np.load(tmp_path / "tuned" / "checkpoint.npz") as saved:
        assert tuned.frozen_weights[0].shape not in [each.shape for each in saved.values()]
    article, headline = next(iter(TINY[code].PAIRS.items()))
    web, paper = (tuned.preprocessor([article], [headline], style=s) for s in ("web", "print"))
    assert tuned(web)["log_likelihood"][0, 0] != tuned(paper)["log_likelihood"][0, 0]


def test_train_takes_a_bert_in_either_language_and_a_t5_in_english(backbones, corpora):
    def started(backbone, code, **settings):
        settings = TrainingSettings(backbone=str(backbones[backbone]), **settings).resolved()
        return factory.new_model(corpora[code], settings)

    chinese = started("zh", "zh", mixed_precision="bfloat16")
    assert (type(chinese), chinese.policy) == (qhg.BertHeadlineModel, "mixed_bfloat16")
    assert started("en", "en", max_words=64).preprocessor.max_length == 64
    with pytest.raises(qhg.InputError, match="is in Chinese, but the model is for English"):
        started("en", "zh")
    for refused in ({"hidden_dim": 8}, {"mixed_precision": "float16"}, {"init_from": "en"}):
        with pytest.raises(qhg.InputError, match="cannot be set for a model with a backbone"):
            started("zh", "zh", **refused)

    reader = started("zh", "en").preprocessor
    tokens = reader.tokenize("why will the oslo metro run?")
    article = Article.from_text(next(iter(tiny_t5.PAIRS)), None, "en")
    written = Candidate("", 0, [], reader.words(tokens), [], None)
    spelled = Request(article, qhg.Controls(), reader).in_own_spelling(written)
    assert spelled.text == "Why will the Oslo metro run?"


def test_a_corpus_adds_the_pieces_that_it_cannot_copy_and_keeps_each_styles_vector(
    backbones, corpora
):
    start = qhg.BertHeadlineModel(backbones["zh"], STYLES, rank=1, depth=1, output_pieces=["新"])
    start.style_embedding.table.assign(np.repeat([[1], [2]], tiny_bert.WIDTH, axis=1))
    for corpus in (corpora["zh"], corpora["zh"].vocabulary):
        tuned = start.for_corpus(corpus)
        assert {"新", "为"} <= set(tuned.output_pieces) and "地" not in tuned.output_pieces
        vectors = tuned.style_embedding.table.numpy()[:, 0]
        by_name = dict(zip(tuned.preprocessor.style_names, vectors, strict=True))
        assert by_name == {"question": 1, "print": 2, "web": 1}
    assert start.copy(styles=STYLES[::-1]).style_embedding.table.numpy()[:, 0].tolist() == [2, 1]
    with pytest.raises(qhg.InputError, match="is in English, but the model is for Chinese"):
        start.for_corpus(corpora["en"])


def test_the_recipes_fit_goes_on_after_a_stop(tmp_path, monkeypatch):
    class Line(keras.Model):
        def __init__(self):
            super().__init__()
            self.slope, self.built = self.add_weight((), "zeros"), True

        def call(self, batch):
            return self.slope * batch["x"]

        def compute_loss(self, x, y, y_pred, sample_weight):
            return keras.ops.sum((y_pred - 1) ** 2)

    def fitted(state):
        fitting.fit(line := Line(), steps, [], 1.0, tmp_path / state)
        return float(line.slope)

    def stopping(some, dataset=fitting.dataset_of):
        if next(calls):
            raise KeyboardInterrupt
        return dataset(some)

    steps, calls = [{"x": np.float32([each])} for each in (1, -2, 3, 4)], itertools.count()
    monkeypatch.setattr(fitting, "_STEPS_BETWEEN_SAVES", 2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting, "dataset_of", stopping)
        fitted("stopped.npz")
    whole = fitted("whole.npz")
    steps[:2] = [{"x": np.float32([np.nan])}] * 2  # These must not be read again.
    assert fitted("stopped.npz") == whole != 0


def test_the_recipes_critic_reads_once_learns_its_verdicts_and_leaves_the_writer(
    backbones, tmp_path, monkeypatch
):
    model = qhg.BertHeadlineModel(backbones["zh"], rank=2, depth=1)
    ranker, writer = model.generator.own_ranker, values_of(model.trainable_weights)
    article, headline = next(iter(tiny_bert.PAIRS.items()))
    rows = [[headline, "good"], ["图书馆为何取消运营？", "false"], ["地铁到到何吗？", "broken"]]
    first, short = critic.readings(model, {article: rows, article[:9]: rows[2:]}, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(ranker, "read", None)
        (again,) = critic.readings(model, {article: rows}, tmp_path)
    np.testing.assert_equal(again, first)

    monkeypatch.setattr(critic, "_RATE", 0.02)
    critic.train(model, [first, short] * 32)
    features = ranker.features(batches.article_of(model, article), [text for text, _ in rows])
    chances = np.exp([features[f"critic_{verdict}"] for _, verdict in rows])
    assert all(chances.diagonal() > 0.8)
    np.testing.assert_array_equal(values_of(model.trainable_weights), writer)


def test_the_verdicts_loss_equals_its_equations():
    opinions = scipy.special.log_softmax(np.random.default_rng(0).normal(size=(6, 4)), axis=1)
    verdicts, articles = np.array([0, 1, 2, -1, 0, 3]), np.array([0, 0, 0, 0, 1, 1])
    odds = scipy.special.logit(np.exp(opinions[:, 0]))
    pairs = np.logaddexp(0, odds[[1, 2, 5]] - odds[[0, 0, 4]]) * [2, 1, 1]
    wanted = pairs.mean() - opinions[[0, 1, 2, 4, 5], [0, 1, 2, 0, 3]].mean()
    found = critic.loss(opinions.astype(np.float32), verdicts, articles)
    assert float(found) == pytest.approx(wanted, rel=1e-5)


def test_tuning_teaches_the_writer_and_the_critic_which_headline_is_good(
    backbones, tmp_path, monkeypatch
):
    writer = qhg.BertHeadlineModel(backbones["zh"], rank=2, depth=1)
    before, ((article, good), (other, taught)) = values_of(writer.weights), tiny_bert.PAIRS.items()
    rows = [[good, "good"], ["地铁3号线为何取消？", "false"], ["地铁吗？", "broken"]]
    judged = {article + "。" * more: rows[: 2 + more % 2] for more in range(40)}
    monkeypatch.setattr(tuning, "_ARTICLES_IN_A_BATCH", 1)
    monkeypatch.setattr(tuning, "_RATE", 0.03)
    tuned = tuning.train(writer, judged, {other: [taught]}, tmp_path / "state.npz")

    read = batches.article_of(tuned, article), [text for text, _ in rows]
    features = tuned.generator.own_ranker.features(*read)
    assert features["log_probability"].argmax() == features["critic_good"].argmax() == 0
    assert type(tuned) is qhg.BertHeadlineModel
    np.testing.assert_array_equal(values_of(writer.weights), before)
