"""The two critics, and the data that they are fitted to."""

import gzip
import json
import random

import keras
import numpy as np
import pytest

from experiments.bundled import corpus as stories
from experiments.bundled.corruption import Corrupter
from experiments.bundled.critic import segment_like
from qhg.generation import critic
from qhg.generation.bert import END, START, UNKNOWN, BertEncoder
from qhg.generation.patterns import PatternFinder
from qhg.text.article import Article
from qhg.text.segmentation import segment

ARTICLE = "青河地铁下月起延长运营时间，末班车推迟到零点。交通局表示，夜间客流一年增长了三成。"
SOUND = "青河地铁为何延长运营时间？"


def test_the_encoder_equals_keras_layers_on_each_text_alone():
    known, width, draw = UNKNOWN + START + END + "地铁", 128, np.random.default_rng(0).normal
    kernels = {"heads": (128, 384), "attention": (128, 128), "inner": (128, 9), "outer": (9, 128)}
    shapes = {"characters": (len(known), width), "positions": (9, width)}
    for name, shape in kernels.items():
        shapes |= {f"0.{name}.kernel": shape, f"0.{name}.bias": shape[1:]}
    for name in ("embedding", "0.attention", "0.outer"):
        shapes |= {f"{name}.scale": (width,), f"{name}.shift": (width,)}
    w = {name: draw(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}

    def dense(name, x):
        return x @ w[f"0.{name}.kernel"] + w[f"0.{name}.bias"]

    def norm(name, x):
        scale, shift = w[f"{name}.scale"], w[f"{name}.shift"]
        return keras.ops.layer_normalization(x, scale, shift, epsilon=1e-12).numpy()

    def alone(ids):
        x = norm("embedding", w["characters"][ids] + w["positions"][: len(ids)])
        heads = (part.reshape(1, -1, 2, 64) for part in np.split(dense("heads", x), 3, axis=1))
        mixed = keras.ops.dot_product_attention(*heads).numpy().reshape(-1, width)
        x = norm("0.attention", x + dense("attention", mixed))
        inner = keras.ops.gelu(dense("inner", x), approximate=False).numpy()
        return norm("0.outer", x + dense("outer", inner)).mean(axis=0)

    found = BertEncoder(known, w)(["地铁𠮷地", "铁"])
    np.testing.assert_allclose(found, [alone([1, 3, 4, 0, 3, 2]), alone([1, 4, 2])], atol=1e-3)


def test_patterns_tell_a_kept_phrase_from_a_cut_one():
    find = PatternFinder(Article.from_text(ARTICLE).sentences)
    whole, cut = find(["延长", "运营", "时间"]), find(["延长", "时间"])
    assert [each for each in whole if each.startswith("join")] == [
        each for each in whole if each.startswith("join") and "|" in each
    ]
    assert any(each.startswith("join") and each.endswith("near") for each in cut)


def test_both_critics_prefer_a_sound_headline_to_most_spoiled_ones():
    sentences = Article.from_text(ARTICLE).sentences
    spoil = Corrupter(sum(sentences, []), ["苹果新品有哪些变化？"], random.Random(0))
    texts = [SOUND, *(spoil(segment(SOUND)) for _ in range(10))]
    assert SOUND not in texts[1:] and all(text.endswith("？") for text in texts)
    for name, rows in {
        "bert_good": critic.bert_features(texts),
        "patterns_intact": critic.pattern_features(sentences, list(map(segment, texts))),
    }.items():
        assert rows[0][name] > np.median([row[name] for row in rows[1:]])


@pytest.mark.parametrize(
    ("article", "wanted"),
    [({"林翯", "翯说"}, ["林翯", "翯说", "什么", "？"]), ({"什", "么"}, segment("林翯翯说什么？"))],
)
def test_a_headline_is_cut_into_its_articles_words(article, wanted):
    assert segment_like("林翯翯说什么？", article) == wanted


def test_no_dev_or_test_article_is_trained_on(tmp_path):
    rows = [{"article": f"第{n}篇", "headline": "标题", "kind": "statement"} for n in range(300)]
    files = {"plain": rows[:200], "train": rows[200:], "judged": []}
    files |= {"written-train": rows[:5], "written-dev": rows[5:9], "written-test": rows[250:]}
    for name, own in files.items():
        lines = "\n".join(map(json.dumps, own))
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    training, held_out = (
        {story.article for story in read(tmp_path)}
        for read in (stories.training_stories, stories.held_out_stories)
    )
    assert held_out and not held_out & training
    assert training | held_out == {row["article"] for row in rows[:5] + rows[9:250]}
