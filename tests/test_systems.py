"""What every system of the comparison must do, and what makes each baseline itself."""

import collections
import math

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy_paper import weights_of
from scipy.special import log_softmax, softmax

import qhg
from qhg.text.article import Article
from qhg.text.vocabulary import EOD_ID, EOS_ID
from qhg.training import factory
from qhg.training.settings import MODELS, TrainingSettings


@pytest.fixture(scope="module")
def twenty(pairs, articles, tmp_path_factory):
    dev = [{"article": text, "headline": "这是为什么？"} for text in articles]
    return qhg.prepare(pairs, dev=dev, output_dir=tmp_path_factory.mktemp("twenty"))


def new_model(corpus, name, **changes):
    keras.utils.set_random_seed(0)
    sizes = {"embedding_dim": 24, "hidden_dim": 24, "dropout": 0.0}
    return factory.new_model(corpus, TrainingSettings(name, **sizes | changes).resolved())


def one_batch(corpus):
    return next(iter(corpus.dataset("train", shuffle=False)))


@pytest.mark.parametrize("name", MODELS)
def test_every_neural_system_memorises_twenty_pairs_and_survives_a_reload(name, twenty, tmp_path):
    model = new_model(twenty, name, max_words=16)
    model.compile(optimizer=keras.optimizers.Adam(0.01, beta_2=0.95, global_clipnorm=5))
    steps = twenty.dataset("train").cache().repeat().take(50)
    # At 1.01, two of the twenty headlines could still be taken for each other.
    for _ in range(12):
        if model.fit(steps, shuffle=False, verbose=0).history["perplexity"][0] < 1.004:
            break
    model.save(tmp_path / "m.keras")
    reloaded = qhg.load(tmp_path / "m.keras")

    pairs, vocabulary = list(twenty.pairs("train")), twenty.vocabulary
    found = reloaded.candidates([pair.article for pair in pairs], 1, rerank=False)
    as_ids = lambda words: [vocabulary.word_id(word) for word in words]  # noqa: E731
    assert len(pairs) == 20 and type(reloaded) is type(model)
    assert [as_ids(best.words) for (best,) in found] == [as_ids(p.headline_words) for p in pairs]
    if isinstance(model, qhg.DASeq2Seq):
        assert sum(reloaded.explain(pairs[0].article, rerank=False).importance) == pytest.approx(1)
    else:
        with pytest.raises(qhg.InputError, match="weighs no sentences"):
            reloaded.explain(pairs[0].article)


@pytest.mark.parametrize("name", ["daseq2seq_copy", "seq2seq_flat_attention"])
def test_gradients_written_by_hand_equal_automatic_ones(name, twenty, monkeypatch):
    model, batch = new_model(twenty, name, embedding_dim=7, hidden_dim=5), one_batch(twenty)
    model.set_weights([5 * weight for weight in model.get_weights()])

    def gradients():
        with tf.GradientTape() as tape:
            loss = model.compute_loss(batch, y_pred=model(batch))
        sources = [weight.value for weight in model.trainable_weights]
        found = tape.gradient(loss, sources, unconnected_gradients="zero")
        return [tf.convert_to_tensor(each) for each in found]

    by_hand = gradients()
    monkeypatch.setattr(keras.ops, "custom_gradient", lambda run: lambda *given: run(*given)[0])
    for weight, ours, automatic in zip(model.trainable_weights, by_hand, gradients(), strict=True):
        np.testing.assert_allclose(ours, automatic, atol=2e-6, rtol=1e-3, err_msg=weight.path)
    assert sum(np.abs(each).sum() for each in by_hand) > 1


def first_pair(model, corpus):
    """The article's word ids, each step's previous word, its target, and the model's log P."""
    batch = one_batch(corpus)
    article, headline = (np.trim_zeros(batch[name][0].numpy()) for name in ("article", "headline"))
    scores = model(batch)["log_likelihood"][0, : len(headline)]
    return article, [EOD_ID, *headline[:-1]], model.output_words.output_ids[headline], scores


def test_abs_follows_rush_and_others(twenty):
    model = new_model(twenty, "abs")
    model.set_weights([5 * weight for weight in model.get_weights()])
    article, previous, targets, scores = first_pair(model, twenty)
    lead = weights_of(model.embedding)["table"][article[: list(article).index(EOS_ID)]]
    smoothed = np.array([lead[max(j - 2, 0) : j + 3].sum(axis=0) / 2 for j in range(len(lead))])
    e, g = np.split(weights_of(model.context)["table"], 2, axis=1)
    hidden, query, out = map(weights_of, (model.hidden_layer, model.query_layer, model.words))

    padded, expected = [EOD_ID] * 4 + previous, []
    for step, target in enumerate(targets):
        window = padded[step : step + 5]
        h = np.tanh(e[window].ravel() @ hidden["kernel"] + hidden["bias"])
        read = softmax(lead @ (g[window].ravel() @ query["kernel"])) @ smoothed
        expected.append(log_softmax(np.hstack([h, read]) @ out["kernel"] + out["bias"])[target])
    np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_bm25_returns_the_training_headline_of_highest_lucene_score(twenty, articles):
    pairs = list(twenty.pairs("train"))
    documents = [collections.Counter(pair.headline_words) for pair in pairs]
    mean_length = np.mean([document.total() for document in documents])

    def lucene(query, document):
        def weight(word):
            holding = sum(word in each for each in documents)
            rarity = math.log(1 + (len(documents) - holding + 0.5) / (holding + 0.5))
            damping = 1.5 * (0.25 + 0.75 * document.total() / mean_length)
            return rarity * document[word] / (document[word] + damping)

        return sum(map(weight, query))

    system = qhg.baselines.BM25(twenty)
    for text in articles:
        query = sum(Article.from_text(text).sentences, [])
        scores = [lucene(query, document) for document in documents]
        np.testing.assert_allclose(system.scores(Article.from_text(text)), scores, atol=1e-4)
        assert system.generate(text) == pairs[np.argmax(scores)].headline


def test_prefix_and_the_template():
    article = "青河地铁延长运营时间。" + "末班车推迟，" * 10
    assert qhg.baselines.Prefix().generate([article]) == ["青河地铁延长运营时间。"]
    written = qhg.baselines.Template().generate(article)
    assert written.endswith("，如何看待？") and article.startswith(written[:-6])
    english = "Dr. Lee joined NASA in the U.S. last year. She left."
    assert qhg.baselines.Prefix("en").generate(english) == english[:-10]
