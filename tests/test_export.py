"""The SavedModel writes what Python does."""

import dataclasses
import json

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

import qhg
from qhg.generation.export.choosing import invents_number
from qhg.generation.export.tokenizers import WordTokenizer
from qhg.text.facts import FactChecker
from qhg.text.languages import CHINESE, LANGUAGES
from qhg.text.tokens import Flag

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
    wanted = bundled.generate(texts, beam_size=5)
    other = bundled.generate(texts, beam_size=2, style="community")
    assert len(texts) == 20 and json.loads(finished.stdout) == [[*wanted, ""], wanted, other]


def devices_of_string_lists(directory):
    """A node with no device of its own runs where the loop or branch that holds it does."""
    saved = saved_model_pb2.SavedModel.FromString((directory / "saved_model.pb").read_bytes())
    functions = {
        each.signature.name: each for each in saved.meta_graphs[0].graph_def.library.function
    }

    def walk(name, outer):
        for node in functions[name].node_def:
            if "element_dtype" in node.attr and node.attr["element_dtype"].type == tf.string:
                yield node.device or outer
            for value in node.attr.values():
                if value.func.name:
                    yield from walk(value.func.name, node.device or outer)

    return {device for name in functions if "_write_" in name for device in walk(name, "")}


def test_a_model_that_cannot_copy(paper_model, corpus, tmp_path):
    qhg.export(paper_model, tmp_path)
    assert devices_of_string_lists(tmp_path) == {"/device:CPU:0"}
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
def test_words_are_described_as_in_python(language, corpus):
    listed = ["北京", "公里", "吗", "the", "'s", "…", "”", "①", "05", "<eos>"]
    unlisted = "-12.5% 1,200万 3:0 2031 gpt-4o c++ $5 u.s. café 犇鑫 卡尔·犇 #话题 ★".split()
    language = dataclasses.replace(language, listed_words=lambda: listed)
    preprocessor, words = qhg.Preprocessor(corpus.vocabulary), listed + unlisted
    preprocessor.language = language
    found = WordTokenizer(preprocessor).describe(tf.constant(words))
    # Only a token that the model writes unprompted needs to be known for a numeral.
    for word, text, word_id, flags in zip(
        words, *(part.numpy() for part in found[:3]), strict=True
    ):
        token = preprocessor.token(word)
        assert (text.decode(), word_id) == token[:2]
        assert flags | Flag.NUMERAL == token.flags | Flag.NUMERAL, word
    assert found.classes.numpy().tolist() == list(map(language.word_class, words))


@pytest.mark.parametrize(
    ("headline", "invents"),
    [(text, False) for text in ("下跌12.5%，融资3亿", "跌-12.5%", "A-3亿", "融资3")]
    + [(text, True) for text in ("下跌12%", "融资3万", "融资-3亿", "−3亿", "融资三亿")],
)
def test_a_number_counts_as_present_only_whole(headline, invents):
    article = tf.constant("股价-12.5%，融资3亿元，B-3轮")
    assert bool(invents_number(tf.constant(headline), article, CHINESE)) == invents
