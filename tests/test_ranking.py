"""The ranker's features, its confidence, and the choice of candidates that differ."""

import math

import pytest

import qhg
from qhg.data.traits import Traits
from qhg.generation import ranking
from qhg.generation.features import FeatureExtractor
from qhg.text.article import Article
from qhg.text.facts import FactChecker, Fault, FaultKind
from qhg.text.question_words import QUESTION_TYPES, question_type
from qhg.text.segmentation import segment
from qhg.text.support import Support
from qhg.text.vocabulary import Style

ARTICLE = "近日，青河地铁宣布延长运营时间。地铁公司没有提高票价的计划。天气很好。"
ASKING = Style("editor", 1, True, 20)


def candidate(text, score=0.0):
    words = segment(text)
    return qhg.Candidate(text, score, [], words, [0.0] * (len(words) + 1), Traits())


@pytest.mark.parametrize(
    ("headline", "feature"),
    [
        ("青河地铁宣布延长，为什么？", "cut_ends"),
        ("地铁公司没有提高吗？", "cut_question"),
        ("天气宣布延长运营时间，为什么？", "far_jumps"),
        ("地铁公司提高票价的计划，为什么？", "skips"),
        ("青河地铁宣布延长运营时间？", "no_question_word"),
        ("青河地铁宣布延长运营时间吗？", "questions_a_stated_fact"),
        ("青河地铁“夜航”，为什么？", "new_quotations"),
    ],
)
def test_each_kind_of_flaw_is_seen(corpus, headline, feature):
    sentences = Article.from_text(ARTICLE).sentences
    extract = FeatureExtractor(sentences, [], Support(sentences), ASKING, corpus.vocabulary)
    flawed, whole = extract([candidate(headline), candidate("青河地铁宣布延长运营时间，为什么？")])
    assert (flawed[feature], whole[feature]) == (1, 0)


@pytest.mark.parametrize(
    ("headline", "wanted"),
    [
        ("地铁为何延长运营？", "Why"),
        ("谁说的不重要，票价究竟怎么定？", "How"),
        ("票价会涨吗？", "Whether"),
        ("票价要涨？", "Whether"),
        ("哪些线路延长？", "Which"),
    ],
)
def test_a_questions_type_is_that_of_its_last_question_word(headline, wanted):
    assert QUESTION_TYPES[question_type(segment(headline))] == wanted


def test_confidence_is_the_logistic_of_the_weighed_features():
    ranker = ranking.Ranker(-1.0, {"length": 2.0, "absent": 9.0})
    given = [candidate("为何？")], [{"length": 0.75, "unweighed": 5}]
    (scored,) = ranker.rescore(*given, ASKING)
    assert (scored.score, scored.confidence) == pytest.approx((0.5, 1 / (1 + math.exp(-0.5))))
    assert scored.features == given[1][0]
    assert ranker.rescore(*given, Style("statement", 1, False, 20))[0].confidence is None


def test_other_questions_come_before_one_question_reworded():
    texts = [
        "青河地铁为何延长运营时间？",
        "青河地铁下月起为何要延长运营？",
        "青河地铁为何延长运营时间呢？",
        "青河地铁延长运营，哪些人受益？",
        "夜间客流为何一年涨三成？",
    ]
    pool = [candidate(text, -place) for place, text in enumerate(texts)]
    chosen = [each.text for each in ranking.best_distinct(pool, 3, diverse=True)]
    assert chosen == [texts[0], texts[3], texts[4]]
    assert ranking.best_distinct(pool, 3, diverse=False) == pool[:3]


@pytest.mark.parametrize("rerank", [True, False])
def test_a_headline_that_changes_a_fact_is_never_returned(copy_model, pairs, monkeypatch, rerank):
    article = pairs[0]["article"]
    usual = copy_model.generate(article, rerank=rerank)
    fault = [Fault(FaultKind.LOST_NEGATION, "")]
    checker = FactChecker
    monkeypatch.setattr(checker, "faults", lambda _, text: fault * (text == usual))
    assert usual not in map(str, copy_model.candidates(article, 3, rerank=rerank))
    monkeypatch.setattr(checker, "faults", lambda _, text: fault)
    with pytest.raises(qhg.InputError, match="changes one of the article's facts"):
        copy_model.generate(article, rerank=rerank)
