"""Finding an article's whole clauses, and measuring how a headline was cut from it."""

import math

import pytest

import qhg
from qhg.data.traits import Traits
from qhg.decoding.aims import Aim
from qhg.decoding.article import Article
from qhg.decoding.brief import Brief
from qhg.decoding.quotations import Quote, find_quotations
from qhg.text.segmentation import segment

ARTICLE = (
    "近日，青河地铁宣布延长运营时间。地铁公司没有提高票价的计划。\n"
    "01 那么，青河地铁为什么要开到零点？他问：“地铁票价会不会上涨？”天气真的很好吗？"
)


@pytest.fixture
def brief(bundled):
    return Brief(Article.from_text(ARTICLE), bundled.vocabulary, qhg.Controls(rerank=True), 500)


def quoted(brief, kind):
    return ["".join(quotation.words) for quotation in brief.quotations if quotation.kind == kind]


def test_quotations_are_whole_clauses_without_their_lead_in(brief):
    assert quoted(brief, Quote.QUESTION)[0] == "青河地铁为什么要开到零点？"
    assert quoted(brief, Quote.LEAD) == [
        "青河地铁宣布延长运营时间，",
        "地铁公司没有提高票价的计划，",
    ]


@pytest.mark.parametrize(
    "lead_in", ["1.", "12、", "二、", "03 ", "【导读】", "那么，", "那么问题来了，", "以及"]
)
@pytest.mark.parametrize("question", ["Metro为什么要开到零点？", "青河地铁为什么要开到零点？"])
def test_no_lead_in_is_quoted(lead_in, question):
    found = find_quotations([segment(lead_in + question)], {"零点": 1.0})
    assert {"".join(quotation.words) for quotation in found} == {question}


@pytest.mark.parametrize("kind", [Quote.QUESTION, Quote.LEAD])
def test_a_quoting_search_begins_with_a_quotation(bundled, brief, kind):
    (pool,) = bundled.writer.pools([brief], [Aim(1, 1, 1, 1, 0, 0, kind)], beams=4, batch_size=1)
    assert pool and all(each.text.startswith(tuple(quoted(brief, kind))) for each in pool)


@pytest.mark.parametrize(
    ("headline", "feature"),
    [
        ("青河地铁宣布延长，为什么？", "cut_ends"),
        ("地铁公司没有提高吗？", "cut_question"),
        ("天气宣布延长运营时间，为什么？", "far_jumps"),
        ("地铁公司提高票价的计划，为什么？", "dropped_negations"),
        ("青河地铁宣布延长运营时间？", "questions_a_stated_fact"),
        ("青河地铁宣布延长运营时间吗？", "questions_a_stated_fact"),
        ("青河地铁，还是末班车？", "half_a_choice"),
        ("青河地铁发生事故，有哪些亮点？", "cheers_bad_news"),
    ],
)
def test_each_kind_of_flaw_is_seen(brief, headline, feature):
    def candidate(text):
        words = segment(text)
        return qhg.Candidate(text, 0, [], words, [0.0] * (len(words) + 1), Traits())

    flawed, whole = brief.measure(
        [candidate(headline), candidate("青河地铁宣布延长运营时间，为什么？")], chances=[]
    )
    assert (flawed[feature], whole[feature]) == (1, 0)


def test_only_a_turn_from_a_word_that_the_model_is_sure_of_counts_against_a_candidate(brief):
    chances = {
        ("独家", "：", "地铁", "？"): [0.99, 0.99, 0.5, 0.5, 0.99],
        ("独家", "：", "票价", "？"): [0.99, 0.99, 0.4, 0.5, 0.99],
        ("独家", "地铁", "？"): [0.99, 0.01, 0.5, 0.99],
        ("地铁", "？"): [0.01, 0.5, 0.99],
    }
    candidates = [
        qhg.Candidate("".join(words), 0, [], list(words), list(map(math.log, each)), Traits())
        for words, each in chances.items()
    ]
    measured = brief.measure(candidates, chances=[])
    assert [row["overrules_the_model"] for row in measured] == [False, False, True, True]
