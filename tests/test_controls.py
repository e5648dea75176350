"""The rules and controls must hold for any model, so most tests use one that is not trained."""

import re

import keras
import numpy as np
import pytest

import qhg
from qhg.generation.sampling import draw
from qhg.generation.search import unsupported_costs
from qhg.text.article import Article
from qhg.text.punctuation import is_balanced

QUOTING = "市长说：“我们（暂时）不涨价。”他推荐了《青河志》和「夜航船」，还提到【重点】项目。"


@pytest.fixture(scope="module")
def untrained(corpus):
    keras.utils.set_random_seed(1)
    return qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=8, hidden_dim=8, copy=True)


@pytest.fixture(params=["untrained", "paper_model", "bundled"])
def writer(request):
    return request.getfixturevalue(request.param)


def texts(model, articles, **controls):
    return [each.text for found in model.candidates(articles, 3, **controls) for each in found]


def test_every_candidate_is_a_whole_question(writer, articles):
    for text in texts(writer, [*articles, QUOTING, "雨"]):
        assert text.endswith("？")
        assert is_balanced(text)
        assert not re.search(r"<|[，？]{2}|([^\W\d]{2,})\1", text)


@pytest.mark.parametrize("limit", [2, 7, 15])
def test_length_limit(writer, articles, limit):
    for text in texts(writer, [articles[0], QUOTING], max_characters=limit):
        assert len(text) <= limit and text.endswith("？") and is_balanced(text)


@pytest.mark.parametrize("prefix", ["为什么", "犇鑫说", "“青河", "AI 100"])
def test_prefix(writer, articles, prefix):
    for text in texts(writer, articles[:2], prefix=prefix):
        assert text.startswith(prefix) and is_balanced(text)


@pytest.mark.parametrize("words", [["票价"], ["零点", "交通局"], ["New York", "犇鑫"]])
def test_must_include(writer, articles, words):
    for text in texts(writer, [articles[0] + "犇鑫来自New York。"], must_include=words):
        assert all(word in text for word in words)


@pytest.mark.parametrize("phrase", ["福建", "地铁起火", "Fujian", "999"])
def test_a_required_phrase_that_the_article_lacks_is_refused_by_name(untrained, articles, phrase):
    with pytest.raises(qhg.InputError, match=f"Article 2: .*does not mention '{phrase}'"):
        untrained.generate([articles[0] + phrase, articles[0]], must_include=["为何", phrase])


@pytest.mark.parametrize("least", [12, 45])
def test_least_length(writer, articles, least):
    for text in texts(writer, articles[:2], min_characters=least):
        assert len(text) >= least and text.endswith("？")


def test_a_seed_fixes_each_articles_draws_in_any_batch(untrained, articles):
    def drawn(given, seed):
        return untrained.generate(given, temperature=1.0, seed=seed, max_characters=12)

    assert drawn(articles[:3], 1)[1] == drawn(articles[1], 1) != drawn(articles[1], 2)


def test_the_narrowest_draw_is_greedy(copy_model, articles):
    narrow = copy_model.generate(articles, top_p=1e-6, rerank=False)
    assert narrow == copy_model.generate(articles, beam_size=1, rerank=False)


@pytest.mark.parametrize(("temperature", "top_p"), [(1.0, 1.0), (0.5, 1.0), (1.0, 0.7)])
def test_words_are_drawn_as_often_as_their_probabilities_say(temperature, top_p):
    probabilities, draws = np.array([0.15, 0.5, 0.05, 0.3], np.float32), 1000
    scores = np.tile(np.log(probabilities), (1, draws, 1))
    uniform = (np.arange(draws, dtype=np.float32)[None] + 0.5) / draws
    shares = (draw(scores, uniform, temperature, top_p).numpy() == 0).mean(axis=(0, 1))
    wanted = probabilities ** (1 / temperature) * ([0, 1, 0, 1] if top_p < 1 else 1)
    assert shares == pytest.approx(wanted / wanted.sum(), abs=0.002)


def test_must_exclude_holds_within_words_and_across_them(writer, articles):
    usual = writer.generate(articles[0])
    unwanted = [usual[1], usual[2:5].strip("？") or "铁"]
    for text in texts(writer, articles[:1], must_exclude=unwanted):
        assert not any(phrase in text for phrase in unwanted)


def test_controls_work_together(writer, articles):
    controls = {
        "prefix": "为何",
        "must_include": "零点",
        "must_exclude": "地铁",
        "max_characters": 12,
    }
    for text in texts(writer, articles[:1], **controls):
        assert re.fullmatch("为何.*零点.*？", text) and len(text) <= 12 and "地铁" not in text


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ({"prefix": "为什么青河地铁", "max_characters": 5}, "No headline meets"),
        ({"must_include": ["地铁"], "must_exclude": ["铁"]}, "required, but"),
        ({"must_include": ["《青河"]}, "unmatched"),
        ({"style": "poem"}, "Choose from: editor, statement"),
        ({"beam_size": 0}, "beam_size"),
        ({"min_characters": 9, "max_characters": 8}, "min_characters"),
        ({"temperature": -1}, "temperature"),
        ({"length_penalty": 1e30}, "length_penalty"),
        ({"top_p": 0}, "top_p"),
    ],
)
def test_impossible_controls_are_named(untrained, articles, controls, message):
    with pytest.raises(qhg.InputError, match=message):
        untrained.generate(articles[0], **controls)


def test_candidates_are_distinct_strings_even_when_words_spell_the_same_text(tmp_path):
    pairs = [
        {"article": f"{'北，京，北京。' * n}", "headline": "北，京，北京？"} for n in range(4, 9)
    ]
    corpus = qhg.prepare(pairs, output_dir=tmp_path, question_words=["？"])
    assert {"北", "京", "北京"} <= set(corpus.vocabulary.words)
    model = qhg.DASeq2Seq(corpus.vocabulary, embedding_dim=4, hidden_dim=4)
    found = model.candidates("北京。", 5, max_characters=4)
    assert len({each.text for each in found}) == 5
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)


@pytest.mark.parametrize("count", [2, 5, 20])
def test_the_best_candidate_does_not_depend_on_their_number(writer, articles, count):
    found = writer.candidates(articles[1], count)
    assert len({each.text for each in found}) == count
    assert found[0].text == writer.generate(articles[1])


def test_batch_size_changes_no_headline(writer, articles):
    mixed = ["雨", articles[0] * 8, *articles]
    assert writer.generate(mixed, batch_size=1) == writer.generate(mixed, batch_size=3)


def test_no_year_but_the_articles(writer):
    article = "2021年，青河市新建了多所学校。教育局说，2021年的入学人数创下新高，今后还会继续扩建。"
    for candidate in writer.candidates(article, 20):
        assert set(re.findall(r"\d+", candidate.text)) <= {"2021"}


def test_a_word_is_charged_for_only_where_the_article_lacks_it(bundled, articles):
    generator = bundled.generator
    read = [Article([["，"]]), *map(Article.from_text, articles)]
    batch, vocabulary, tokens = generator.inputs(
        [generator.request(a, qhg.Controls()) for a in read]
    )
    costs = unsupported_costs(vocabulary, batch["article"] > 0, np.array(True)).numpy()
    everywhere, *charged = (
        {own[at].text for at in np.flatnonzero(row)} for own, row in zip(tokens, costs, strict=True)
    )
    for article, words in zip(read[1:], charged, strict=True):
        assert words == everywhere.difference(*article.sentences) < everywhere


def test_candidates_list_what_the_article_does_not_support(untrained, articles):
    for candidate in untrained.candidates(articles[0], 3, prefix="上海", must_include=["地铁"]):
        assert "上海" in candidate.unsupported
        assert not any(word in articles[0] for word in candidate.unsupported)
