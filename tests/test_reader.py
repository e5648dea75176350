"""The character reader, against a Transformer written plainly in NumPy."""

import dataclasses

import keras
import numpy as np
import pytest
import scipy.special
import tensorflow as tf

import qhg
from qhg.data.encoding import ExampleEncoder, marked_words, stack_padded
from qhg.layers.reader import CharacterReader
from qhg.serving.reading import ArticleReader
from qhg.text.characters import ARTICLE_CHARACTERS, END, SPECIAL, START, UNKNOWN, code_points, spell
from qhg.text.languages import CHINESE

KNOWN = SPECIAL + "\n地铁延长为何？。"
SIZES = {"layers": 2, "width": 8, "heads": 2, "inner": 12}


def randomized(reader):
    random = np.random.default_rng(0)
    for weight in reader.weights:
        weight.assign(random.normal(0, 0.3, weight.shape))
    return reader


@pytest.fixture(scope="module")
def reader():
    return randomized(CharacterReader(KNOWN, **SIZES))


def one_sequence(reader, article, headline):
    """Every layer's states, with article and headline end to end under UniLM's mask."""
    ends, *blocks = (
        {weight.name: weight.numpy().astype(float) for weight in each.weights}
        for each in (reader.ends, *reader.blocks)
    )

    def dense(w, name, x):
        return x @ w[f"{name}_kernel"] + w[f"{name}_bias"]

    def norm(w, name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * w[f"{name}_scale"] + w[f"{name}_shift"]

    def gelu(x):
        return x * scipy.special.ndtr(x)

    ids = [KNOWN.index(each if each in KNOWN else UNKNOWN) for each in article + headline]
    places = [*range(len(article)), *(ARTICLE_CHARACTERS + np.arange(len(headline)))]
    visible = np.tri(len(ids), dtype=bool) | (np.arange(len(ids)) < len(article))
    states = [
        norm(ends, "embedding", ends["character_table"][ids] + ends["position_table"][places])
    ]
    for w in blocks:
        x = states[-1]
        heads = (np.split(dense(w, name, x), 2, axis=1) for name in ("query", "key", "value"))
        mixed = [
            scipy.special.softmax(np.where(visible, q @ k.T / 8, -np.inf), axis=1) @ v
            for q, k, v in zip(*heads, strict=True)
        ]
        x = norm(w, "attention", x + dense(w, "attention", np.hstack(mixed)))
        states.append(norm(w, "outer", x + dense(w, "outer", gelu(dense(w, "inner", x)))))
    last = states[-1][len(article) :]
    hidden = norm(ends, "transform", gelu(dense(ends, "transform", last)))
    logits = hidden @ ends["character_table"].T + ends["character_bias"]
    targets = [*ids[len(article) + 1 :], KNOWN.index(END)]
    likelihoods = scipy.special.log_softmax(logits, axis=1)[range(len(targets)), targets]
    return states[-2], likelihoods, dense(ends, "verdict", np.hstack([last.mean(0), last[-1]]))


def test_words_and_verdicts_are_those_of_one_masked_sequence_whatever_the_padding(reader):
    articles = [["地铁", "延长", "𠮷", "。"], ["地铁"]]
    headlines = [START + "地铁为何延长？", START + "为何？"]
    texts, owners = zip(*(spell(words, CHINESE) for words in articles), strict=True)
    given = stack_padded(list(map(code_points, texts))), stack_padded(owners), np.ones((2, 5), int)
    vectors, reading = reader(*given)
    written = np.stack([stack_padded(list(map(code_points, headlines)))] * 2)
    likelihoods, verdicts = reader.judge(reading, written)
    for row, text in enumerate(texts):
        for column, headline in enumerate(headlines):
            states, scores, logits = one_sequence(reader, text, headline)
            padded = np.pad(scores, (0, written.shape[-1] - len(scores)))
            assert likelihoods[row, column].numpy() == pytest.approx(padded, abs=1e-4)
            assert verdicts[row, column].numpy() == pytest.approx(logits, abs=1e-4)
        assert vectors[row, 0].numpy() == pytest.approx(states[1:3].mean(axis=0), abs=1e-4)
    assert not vectors[0, 4:].numpy().any() and not vectors[1, 1:].numpy().any()


def test_the_text_keeps_spaces_and_sentence_ends_and_knows_its_words():
    words = marked_words([["iPhone", "17", "涨价"], ["AI"]])
    text, owners = spell(words, CHINESE)
    assert text == START + "iPhone 17涨价\nAI\n\n"
    assert owners.tolist() == [0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 5, 6, 7]
    assert {len(part) for part in spell(["地铁"] * 999, CHINESE)} == {ARTICLE_CHARACTERS}


def test_an_exported_model_spells_an_article_as_python_does(corpus):
    vocabulary = dataclasses.replace(corpus.vocabulary, characters=KNOWN)
    articles = [[["iPhone", "17", "𠮷", "。"], ["AI", "Pro"]], [["地铁"] * 200], [["雨"]]]
    encoder = ExampleEncoder(vocabulary, 180)
    wanted = encoder.batch(list(map(encoder.article, articles)))
    graph = ArticleReader(vocabulary, range(len(vocabulary)), 180, copy=True)
    texts = [" ".join(marked_words(each)[:-1]) for each in articles]
    found = graph.batch(graph.read(tf.constant(texts)))
    for name in ("characters", "character_words"):
        assert found[name].numpy().tolist() == wanted[name].tolist()


def test_training_leaves_the_reader_as_it_is_and_saving_keeps_it(corpus, tmp_path):
    vocabulary = dataclasses.replace(corpus.vocabulary, characters=KNOWN)
    sizes = {"embedding_dim": 4, "hidden_dim": 4, "reader_sizes": SIZES}
    model = qhg.DASeq2Seq(vocabulary, copy=True, question_types=True, **sizes)
    before, table = randomized(model.reader).get_weights(), model.embedding.table.numpy()
    model.compile(optimizer=keras.optimizers.SGD(0.1), run_eagerly=True)
    batches = corpus.dataset("dev", vocabulary=vocabulary, max_words=8)
    model.fit(batches, shuffle=False, verbose=0)
    model.save(tmp_path / "model.keras")
    loaded = qhg.load(tmp_path / "model.keras")
    assert all(map(np.array_equal, loaded.reader.get_weights(), before))
    assert not np.array_equal(loaded.embedding.table.numpy(), table)
    with pytest.raises(qhg.InputError, match="for_corpus"):
        qhg.DASeq2Seq(vocabulary)
