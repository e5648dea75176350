"""The critic, and the data that the bundled model learns from."""

import gzip
import json

import hypothesis
import hypothesis.strategies as st
import numpy as np
import pytest
import scipy.special

from experiments.bundled import corpus as stories
from experiments.bundled import lead_questions, spans
from qhg.generation.critic import Critic

ARTICLE = "青河地铁下月起延长运营时间，末班车推迟到零点。交通局表示，夜间客流一年增长了三成。"


def test_the_critic_equals_its_equations_on_each_headline_alone_and_reloads(tmp_path):
    draw, critic = np.random.default_rng(0), Critic(list("abcdefg"), 3, dim=4)
    lengths, steps = (5, 3), np.arange(5)
    cues = np.array([[steps < n, (steps < n) & (steps > 1), steps < n] for n in lengths])
    inputs = {
        "words": draw.integers(7, size=(1, 2, 5, 3)),
        "cues": (cues.transpose(0, 2, 1) * [1, 1, 0.5])[None],
        "article": draw.integers(7, size=(1, 6)),
        "topic": draw.random((1, 6)),
    }
    critic(inputs)
    weights = [draw.normal(size=each.shape).astype(np.float16) for each in critic.weights]
    critic.set_weights(weights)
    critic.store(tmp_path / "critic.npz")
    found = np.asarray(Critic.load(tmp_path / "critic.npz")(inputs))[0]

    table, *rest = (each.astype(float) for each in weights)
    mixer, *convolutions, topic, hidden, last = (
        (lambda x, kernel=kernel, bias=bias: x @ kernel + bias)
        for kernel, bias in zip(rest[::2], rest[1::2], strict=True)
    )
    about = np.average(table[inputs["article"][0]], axis=0, weights=inputs["topic"][0])
    for row, length in enumerate(lengths):
        vectors = table[inputs["words"][0, row, :length]].reshape(length, -1)
        states = np.tanh(mixer(np.hstack([vectors, inputs["cues"][0, row, :length]])))
        for convolution in convolutions:
            padded = np.pad(states, [(1, 1), (0, 0)])
            new = convolution(np.hstack([padded[:-2], states, padded[2:]])).clip(0)
            states = states + new
        pooled = [new[2:].max(0), new[:2].max(0), states.mean(0), np.tanh(topic(about))]
        wanted = scipy.special.log_softmax(last(hidden(np.hstack(pooled)).clip(0)))
        assert found[row] == pytest.approx(wanted, rel=1e-3, abs=1e-3)


@hypothesis.settings(max_examples=30)
@hypothesis.given(st.lists(st.sampled_from(["地铁", "延长运营", "为何", "1", ":", " ", "零"])))
def test_stored_labels_come_back_whole_and_quote_nothing(tmp_path_factory, pieces):
    path, text = tmp_path_factory.mktemp("spans") / "labels.tsv.gz", "".join(pieces)
    spans.write(path, [(ARTICLE, [text, "good"])])
    assert spans.read(path, [ARTICLE, "别的文章"]) == {ARTICLE: [[text, "good"]]}
    stored = gzip.decompress(path.read_bytes()).decode()
    assert not any(ARTICLE[at : at + 2] in stored for at in range(len(ARTICLE) - 1))


def test_an_event_goes_with_each_of_its_questions(tmp_path, monkeypatch):
    monkeypatch.setattr(lead_questions, "FILE", tmp_path / "questions.tsv.gz")
    spans.write(
        lead_questions.FILE, [(ARTICLE, ["地铁延长运营", "何时开始", "", "地铁为何延长运营"])]
    )
    wanted = ["地铁延长运营，何时开始？", "地铁为何延长运营？"]
    assert lead_questions.read([ARTICLE]) == {ARTICLE: wanted}


def test_no_dev_or_test_article_is_trained_on(tmp_path):
    rows = [{"article": f"第{n}篇", "headline": "标题", "kind": "statement"} for n in range(300)]
    files = {"plain": rows[:200], "train": rows[200:]}
    files |= {"written-train": rows[:5], "written-dev": rows[5:9], "written-test": rows[250:]}
    for name, own in files.items():
        lines = "\n".join(map(json.dumps, own))
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    training = {story.article for story in stories.training_stories(tmp_path)}
    assert training == {row["article"] for row in rows[:5] + rows[9:250]}
