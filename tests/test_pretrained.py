"""What a user does with `zh-large` and `en`, on their tiny stand-ins."""

import dataclasses
import re

import numpy as np
import pytest
import tiny_bert
import tiny_t5

import qhg
from qhg.explain.attribution import Place
from qhg.generation import checking, own_ranker
from qhg.generation.search_inputs import Stage
from qhg.text.article import Article

PAIRS = {"zh": tiny_bert.PAIRS, "en": tiny_t5.PAIRS}
METRO, LIBRARY = tiny_bert.PAIRS
TRADITIONAL = "地鐵3號線下月起延長運營時間，末班車推遲到零點。"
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


def pool_of(model, text, style=None, **controls):
    article = Article.from_text(text, style, model.preprocessor.language.code)
    request = model.generator.request(article, qhg.Controls(**controls))
    return request, model.generator.pools({0: request}, 50, 1)[0]


def test_the_ranker_measures_what_teacher_forcing_and_the_critic_do(adapted, monkeypatch):
    monkeypatch.setattr(own_ranker, "_HEADLINES_IN_A_ROW", 2)
    article, headline = (each[0] for each in taught(adapted))
    request, pool = pool_of(adapted, article)
    others = [dataclasses.replace(pool[0], text=text) for text in (headline[5:], headline * 2)]
    pool += adapted.generator.own_ranker.ranked(request, [*others, *pool])
    batch = adapted.preprocessor([article] * len(pool), list(map(str, pool)))
    outputs, real = adapted._infer(batch), batch["headline"] > 0
    scores = np.asarray(outputs["log_likelihood"])
    read = {"states": outputs["critic_states"], "log_probabilities": scores, "real": real}
    opinions = adapted.verdict_head(read).numpy()
    for each, own, steps, opinion in zip(pool, scores, real, opinions, strict=True):
        log_odds = 0.5 + 0.2 * opinion[0] + own[steps].mean()
        assert each.score == pytest.approx(log_odds, abs=1e-3)
        assert each.confidence == pytest.approx(1 / (1 + np.exp(-log_odds)), abs=1e-3)
    # The others may have been found as other pieces that spell the same text.
    at = list(map(str, pool)).index(headline)
    np.testing.assert_allclose(pool[at].log_probabilities, scores[at, real[at]], atol=1e-3)


def test_a_ranker_needs_weights_for_features_that_exist_and_no_bias(large, monkeypatch):
    for ranker in ({"bias": 1.0}, {"weights": {}}, {"weights": {"partner_score": 1.0}}):
        monkeypatch.setattr(large, "ranker", ranker)
        with pytest.raises(qhg.InputError, match="needs `weights` for some of: critic_good"):
            large.generate(METRO)
    monkeypatch.setattr(large, "ranker", {"weights": {"length": 1.0}})
    (best,) = large.candidates(METRO, 1)
    assert best.score == best.features["length"]


@pytest.fixture
def partnered(large, bundled, monkeypatch):
    """Prefers what it would not write itself, so that its partner's headlines come first."""
    weights = {"mean_log_probability": -1.0, "partner_score": 0.1}
    ranker = {"weights": weights, "partner": "bundled", "partner_candidates": 3}
    monkeypatch.setattr(large, "ranker", ranker)
    monkeypatch.setattr(qhg, "load", {"bundled": bundled}.get)
    monkeypatch.setitem(vars(large.generator.own_ranker), "_partner", large.load_partner())
    return large


def test_a_partner_adds_its_best_headlines_and_its_score(partnered, bundled):
    request, theirs = pool_of(bundled, METRO)
    varied = bundled.generator.pools({0: request}, 1, 1, Stage.VARIED)[0]
    best = [
        each.text
        for found, share in ((theirs, 2), (varied, 1))
        for each in sorted(found, key=lambda each: -each.score)[:share]
    ]
    _, pool = pool_of(partnered, METRO)
    texts = list(map(str, pool))
    assert {*best, tiny_bert.PAIRS[METRO]} <= set(texts) and len(set(texts)) == len(texts) <= 4 + 3
    given = np.maximum(bundled.generator.scores_of(request, texts), -5)
    np.testing.assert_allclose([each.features["partner_score"] for each in pool], given, atol=1e-5)
    shown = partnered.explain(TRADITIONAL)
    assert shown.headline == partnered.generate(TRADITIONAL)
    assert "".join(each.word for each in shown.words) == shown.headline


@pytest.mark.parametrize(
    ("article", "controls", "pattern"),
    [
        (METRO, {"prefix": "请问，"}, "请问，.*？"),
        (LIBRARY, {"must_include": ["App续借"]}, ".*App续借.*？"),
        (METRO, {"must_exclude": ["延长"]}, "(?!.*延长).*？"),
        (METRO, {"max_characters": 10}, ".{1,9}？"),
        (METRO, {"min_characters": 18}, ".{17,}？"),
        (TRADITIONAL, {}, "[^铁号线长运营时间车迟点为么会吗]+？"),
        (TRADITIONAL, {"prefix": "末班車", "must_exclude": ["推遲"]}, "末班車(?!.*推[遲迟]).*？"),
    ],
)
def test_a_partner_keeps_the_controls_and_the_script(
    partnered, monkeypatch, article, controls, pattern
):
    monkeypatch.setattr(partnered.generator, "_search_batch", lambda *_: [[]])
    found = partnered.candidates(article, 3, **controls)
    assert found and all(re.fullmatch(pattern, each.text) for each in found)


def test_a_partner_writes_only_ranked_and_searched_questions_until_for_corpus(
    partnered, corpus, monkeypatch
):
    monkeypatch.setattr(partnered.generator, "_search_batch", lambda *_: [[]])
    request, pool = pool_of(partnered, METRO)
    assert pool
    for controls in ({"rerank": False}, {"temperature": 1.0}, {"top_p": 0.9}):
        assert not pool_of(partnered, METRO, **controls)[1]
    request.style = dataclasses.replace(request.style, asks_question=False)
    assert not partnered.generator.pools({0: request}, 1, 1)[0]

    monkeypatch.setattr(partnered, "ranker", partnered.for_corpus(corpus).ranker)
    request, pool = pool_of(partnered, METRO)
    assert not pool
    assert "partner_score" in partnered.generator.own_ranker.features(request.article, ["为何？"])


def test_scores_of_gives_found_headlines_the_rankers_own_scores(bundled):
    generator = bundled.generator
    with pytest.MonkeyPatch.context() as patch:
        # Agreement is measured among all hypotheses, so each search must have found another.
        def distinct(*inputs, search=generator._search):
            found, known = search(*inputs)
            _, first = np.unique(found.tokens[0], axis=0, return_index=True)
            found = type(found)(*(part[:, np.sort(first)] for part in found))
            return found, known._replace(log_probabilities=found.log_probabilities)

        patch.setattr(generator, "_search", distinct)
        patch.setattr(checking.FactChecker, "faults", lambda *_: [])
        request, pool = pool_of(bundled, METRO, beam_size=1)
    assert len(pool) > 1
    given = generator.scores_of(request, list(map(str, pool)))
    np.testing.assert_allclose(given, [each.score for each in pool], atol=1e-3)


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
        (TRADITIONAL, {}, "地鐵3號線為何延長運營時間？"),
        (TRADITIONAL, {"prefix": "末班車"}, "末班車.*？"),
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
