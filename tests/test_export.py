"""The SavedModel writes what Python does."""

import json

import numpy as np
import pytest
import tensorflow as tf

import qhg
from qhg.generation.export import choosing
from qhg.generation.export.spelling import Speller
from qhg.generation.extended_vocabulary import spelling_of
from qhg.generation.request import _STUTTERS
from qhg.text.facts import FactChecker
from qhg.text.languages import CHINESE, LANGUAGES

WITHOUT_QHG = """
import json, sys
sys.modules["qhg"] = sys.modules["keras"] = None
import tensorflow as tf
served, (marked, plain) = tf.saved_model.load("served"), json.load(sys.stdin)
found = [
    served.signatures["serving_default"](articles=tf.constant([*marked, " 。"]))["headlines"],
    served.generate(plain),
    served.generate(marked, "community", 2),
]
print(json.dumps([[text.decode() for text in each.numpy()] for each in found]))
"""


def test_twenty_articles_through_a_new_process(
    command, bundled, pairs, articles, python, monkeypatch
):
    texts = [*articles, "".join(articles * 3), *(pair["article"] for pair in pairs[:14])]
    sentences = [list(map(" ".join, CHINESE.segment_sentences(CHINESE.clean(t)))) for t in texts]
    given = [[gap.join(each) for each in sentences] for gap in (" <eos> ", " ")]
    assert command("export --output=served --beam_size=5")[0] == 0
    finished = python("-c", WITHOUT_QHG, input=json.dumps(given))
    assert finished.returncode == 0, finished.stderr
    monkeypatch.setattr(FactChecker, "faults", lambda *_: [])  # The graph has no fact check.
    wanted = bundled.generate(texts, rerank=False, beam_size=5)
    other = bundled.generate(texts, rerank=False, beam_size=2, style="community")
    assert len(texts) == 20 and json.loads(finished.stdout) == [[*wanted, ""], wanted, other]


def test_a_model_that_cannot_copy(paper_model, corpus, tmp_path):
    qhg.export(paper_model, tmp_path)
    served, pairs = tf.saved_model.load(tmp_path), list(corpus.pairs("dev"))
    found = served.generate(["<eos>".join(map(" ".join, pair.sentences)) for pair in pairs])
    assert [t.decode() for t in found.numpy()] == paper_model.generate([p.article for p in pairs])
    with pytest.raises(tf.errors.InvalidArgumentError, match="Unknown style"):
        served.generate(["你好"], "poem")
    for raw in (pairs[0].article, "青河地铁下月起延长运营时间末班车推迟到零点"):
        with pytest.raises(tf.errors.InvalidArgumentError, match="not segmented"):
            served.generate(["你好", raw])
    scores = served.write([" ".join(pairs[0].sentences[0]), ""], "editor", 4)["scores"].numpy()
    wanted = paper_model.candidates("".join(pairs[0].sentences[0]), 1)[0].score
    assert scores.tolist() == pytest.approx([wanted, -np.inf], abs=1e-4)


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_words_are_described_as_in_python(language):
    signs, random = list("aZé05-−$%+#.'\"|·“）？，。年人龘的①★_"), np.random.default_rng(0)
    words = ["".join(random.choice(signs, random.integers(1, 4))) for _ in range(3000)]
    words += ["北京", "公里", "吗", "the", "'s", "<eos>"]
    found = np.transpose(Speller(language).describe(tf.constant(words))).tolist()
    wanted = [[language.word_class(word), *spelling_of(word, language)] for word in words]
    assert [w for w, ours, right in zip(words, found, wanted, strict=True) if ours != right] == []


@pytest.mark.parametrize(
    ("headline", "invents"),
    [(text, False) for text in ("下跌12.5%，融资3亿", "跌-12.5%", "A-3亿", "融资3")]
    + [(text, True) for text in ("下跌12%", "融资3万", "融资-3亿", "−3亿", "融资三亿")],
)
def test_a_number_counts_as_present_only_whole(headline, invents):
    article = tf.constant("股价-12.5%，融资3亿元，B-3轮")
    assert bool(choosing._invents(tf.constant(headline), article)) == invents


@pytest.mark.parametrize(
    ("language", "text"),
    [("zh", text) for text in ("为何为何涨", "涨价，涨价了", "天天涨", "涨价和涨价", "1212")]
    + [("en", text) for text in ("the the end", "a b up to up to", "bathe the cat", "so soon")],
)
def test_stutters_are_found_as_in_python(language, text):
    in_words = language == "en"
    found = choosing._stutters(tf.constant(text), tf.constant("other"), in_words)
    assert bool(found) == bool(_STUTTERS[language].search(text))
    assert not choosing._stutters(tf.constant(text), tf.constant(text), in_words)
