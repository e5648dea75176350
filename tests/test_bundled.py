"""What the shipped weights must do."""

import pickle
import re
from importlib import resources

import pandas as pd
import pytest

from qhg.text.question_words import question_type
from qhg.text.sentences import last_clause
from qhg.text.traditional import simplified

NAMES = (
    "卡尔·马克思基金会说，iPhone 17在New York的销量增速为-12.5%。"
    "iPhone 17在New York卖得不好，卡尔·马克思基金会认为原因是价格太高。"
)


def test_it_fits_in_50_megabytes_and_has_its_card():
    folder = resources.files("qhg.pretrained")
    assert sum(len(each.read_bytes()) for each in folder.iterdir() if each.is_file()) <= 50_000_000
    assert "no licence" in (folder / "MODEL_CARD.md").read_text("utf-8")


def test_styles(bundled, articles):
    assert sorted(bundled.vocabulary.style_names) == [
        "community",
        "editor",
        "question",
        "statement",
    ]
    assert bundled.generate(articles) == bundled.generate(articles, style="question")
    assert not any("？" in text for text in bundled.generate(articles, style="statement"))


def test_five_candidates_ask_at_least_three_questions_and_have_a_confidence(bundled, articles):
    for found in bundled.candidates(articles[:3], 5):
        assert len({last_clause(each.text) for each in found}) >= 3
        assert len({question_type(each.words) for each in found}) >= 2
        confidences = [each.confidence for each in found]
        assert confidences == sorted(confidences, reverse=True) and 0 < confidences[-1] < 1


def test_headlines_name_their_articles_subject(bundled, articles):
    for subject, headline in zip(
        ["地铁", "云驰", "夜校", "苹果", "AI|人工智能"], bundled.generate(articles), strict=True
    ):
        assert re.search(subject, headline)


@pytest.mark.parametrize(
    ("part", "whole"),
    [
        ("12.5", "-12.5%"),
        ("卡尔", "卡尔·马克思"),
        ("iPhone17", None),
        ("iPhone", "iPhone 17"),
        ("York", "New York"),
    ],
)
def test_names_and_numbers_are_copied_as_the_article_spells_them(bundled, part, whole):
    found = bundled.candidates([NAMES] * 2, 20, style=["editor", "community"])
    texts = [each.text for candidates in found for each in candidates if part in each.text]
    assert any(whole in text for text in texts) if whole else not texts


def test_the_default_style_reads_the_lead_alone_and_says_so(bundled, articles, caplog):
    lead = "".join(articles[:3])
    with caplog.at_level("INFO", "qhg"):
        first, second = bundled.candidates([lead + "犇鑫" * 9, lead + "骉淼" * 9], 1)
    assert first == second and "cut to the first 150 words" in caplog.text


def test_a_name_may_double_a_character(bundled):
    article = "青河汽水创始人林翯翯宣布进军固态电池。林翯翯说，固态电池的市场很大。"
    texts = [each.text for each in bundled.candidates(article, 20) if "林翯" in each.text]
    assert any("林翯翯" in text for text in texts)


def test_a_traditional_article_gets_a_traditional_headline(bundled):
    article = "青河地鐵下月起延長運營時間，末班車推遲到零點。交通局表示，夜間客流一年增長了三成。"
    headline = bundled.generate(article, prefix="為什麼")
    assert headline.startswith("為什麼") and "地鐵" in headline
    assert simplified(headline) == bundled.generate(simplified(article), prefix="为什么")


@pytest.mark.parametrize("rerank", [True, False])
def test_candidates_are_plain_data(bundled, articles, rerank):
    found = bundled.candidates(articles[0], 2, rerank=rerank)
    assert pd.DataFrame(found).text.tolist() == [each.text for each in found]
    assert pickle.loads(pickle.dumps(found)) == found


def test_batches_side_by_side_give_what_each_article_does_alone(bundled, articles):
    many = [article[:size] for article in articles[:4] for size in (60, 90, 130, 180, 400)]
    alone = list(map(bundled.generate, many))
    assert bundled.generate(many) == bundled.generate(many, batch_size=3) == alone
