"""What a user does with `zh-large` and `en`, on their tiny stand-ins."""

import re

import numpy as np
import pytest
import tiny_bert
import tiny_t5

import qhg
from qhg.explain.attribution import Place
from qhg.generation import checking
from qhg.text.article import Article

PAIRS = {"zh": tiny_bert.PAIRS, "en": tiny_t5.PAIRS}
METRO, LIBRARY = tiny_bert.PAIRS
OSLO = next(iter(tiny_t5.PAIRS))


def taught(model):
    pairs = PAIRS[model.preprocessor.language.code]
    return list(pairs), list(pairs.values())


def test_it_writes_what_it_learnt_with_and_without_its_critic(adapted):
    articles, headlines = taught(adapted)
    for rerank in (None, False):
        best = [found[0] for found in adapted.candidates(articles, 1, rerank=rerank)]
        assert list(map(str, best)) == headlines
        assert all((each.confidence is None) == (rerank is False) for each in best)
    own, swapped = (adapted.score(articles, each) for each in (headlines, headlines[::-1]))
    assert all(own > -0.3) and all(swapped < own)


def test_the_search_measures_what_teacher_forcing_and_the_critic_do(adapted):
    articles, _ = taught(adapted)
    controls = qhg.Controls()
    read = [Article.from_text(each, None, adapted.preprocessor.language.code) for each in articles]
    requests = {row: adapted.generator.request(each, controls) for row, each in enumerate(read)}
    checked = 0
    for row, pool in adapted.generator.pools(requests, 1, 2).items():
        batch = adapted.preprocessor([articles[row]] * len(pool), list(map(str, pool)))
        scores = adapted._infer(batch)["log_likelihood"]
        logits = adapted.judge(adapted.read(batch["article"]), batch["headline"][:, None])
        chances = np.exp(logits[:, 0, 0]) / np.exp(logits[:, 0, 0]).sum(axis=1, keepdims=True)
        for each, ids, own, chance in zip(pool, batch["headline"], scores, chances, strict=True):
            # Other pieces may spell the same text, and the search keeps a floor under its scores.
            own = np.maximum(own[ids > 0], np.log(1e-12))
            if len(own) == len(found := each.log_probabilities) and np.allclose(
                own, found, 0, 1e-3
            ):
                log_odds = 0.5 + 0.2 * np.log(chance[0]) + own.mean()
                assert each.score == pytest.approx(log_odds, abs=1e-3)
                assert each.confidence == pytest.approx(1 / (1 + np.exp(-log_odds)), abs=1e-3)
                checked += 1
            else:
                assert each.text not in taught(adapted)[1]
    assert checked >= 4


def test_candidates_do_not_depend_on_their_batch_mates(adapted):
    articles, _ = taught(adapted)
    articles[1] *= 2
    together, alone = (adapted.candidates(articles, 2, batch_size=size) for size in (2, 1))
    for ours, theirs in zip(sum(together, []), sum(alone, []), strict=True):
        assert (ours.text, ours.score) == (theirs.text, pytest.approx(theirs.score, abs=1e-4))


@pytest.mark.parametrize(
    ("article", "controls", "pattern"),
    [
        (OSLO, {"prefix": "How will Peña"}, r"How will Peña.*\?"),
        (OSLO, {"must_include": ["3 night lines"]}, r".*3 night lines.*\?"),
        (OSLO, {"must_exclude": ["METRO"]}, r"(?!.*metro).*\?"),
        (OSLO, {"max_characters": 15}, r".{1,14}\?"),
        (OSLO, {"temperature": 1.0, "seed": 1}, r".+\?"),
        (METRO, {"prefix": "请问，"}, "请问，.*？"),
        (LIBRARY, {"must_include": ["App续借"]}, ".*App续借.*？"),
        (METRO, {"must_exclude": ["延长"]}, "(?!.*延长).*？"),
        (METRO, {"max_characters": 8}, ".{1,7}？"),
        (METRO, {"min_characters": 18, "length_penalty": 0.5}, ".{17,}？"),
        (METRO, {"top_p": 0.9, "seed": 1}, ".+？"),
        (METRO, {"beam_size": 1}, "地铁3号线为何延长运营时间？"),
        ("地鐵3號線下月起延長運營時間，末班車推遲到零點。", {}, "地鐵3號線為何延長運營時間？"),
        ("地鐵3號線下月起延長運營時間，末班車推遲到零點。", {"prefix": "末班車"}, "末班車.*？"),
    ],
)
def test_it_keeps_the_controls_and_the_script(english, large, article, controls, pattern):
    model = english if article == OSLO else large
    assert re.fullmatch(pattern, model.generate(article, **controls))


def test_a_headline_that_changes_a_fact_is_not_returned(large, monkeypatch):
    check, usual = checking.FactChecker.faults, tiny_bert.PAIRS[METRO]
    monkeypatch.setattr(
        checking.FactChecker,
        "faults",
        lambda self, text: check(self, text.replace("3", "4") if text == usual else text),
    )
    assert usual not in map(str, large.candidates(METRO, 3))


def test_bert_shows_its_gate_and_its_sources(large):
    article = "末班車推遲到零點。地鐵3號線下月起延長運營時間。"
    shown = large.explain(article, "地鐵為何延長運營時間，龘？")
    words = {each.word: each for each in shown.words}
    assert (words["為何"].side, words["為何"].source) == ("question", None)
    assert (words["延長"].side, words["龘"].side) == ("copy", "given")
    assert words["延長"].source == Place(1, shown.sentences[1].index("延長"))
    assert all(sum(each.gate.values()) == pytest.approx(1, abs=1e-5) for each in shown.words)
    np.testing.assert_allclose(shown.attention.sum(axis=1), 1, atol=1e-5)


def test_a_step_that_attends_to_no_word_favours_no_sentence(english, monkeypatch):
    def to_the_end(batch):
        steps, positions = batch["headline"].shape[1], batch["article"].shape[1]
        return {"token_attention": np.eye(positions)[None, [-1] * steps]}

    assert english.explain(f"{OSLO} It is new.", "Why?").importance.sum() == pytest.approx(1)
    monkeypatch.setitem(english.__dict__, "_infer", to_the_end)
    assert english.explain(f"{OSLO} It is new.", "Why?").importance.tolist() == [0.5, 0.5]


def test_it_refuses_what_it_cannot_do(adapted, corpus, tmp_path):
    foreign = OSLO if adapted.preprocessor.language.code == "zh" else METRO
    for action, message in [
        (lambda: qhg.export(adapted, tmp_path / "out"), "cannot be exported.*qhg serve"),
        (lambda: adapted.generate(foreign), "is not in"),
        (lambda: adapted(next(iter(corpus.dataset("train")))), "reads pieces"),
    ]:
        with pytest.raises(qhg.InputError, match=message):
            action()
