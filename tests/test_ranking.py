"""The ranker's features, its confidence, and the choice of candidates that differ."""

import numpy as np
import pytest
import scipy.special
from keras import ops

import qhg
from experiments.bundled import preferences
from experiments.bundled.measuring import Judged, measured
from qhg.data.encoding import ExampleEncoder
from qhg.data.traits import Traits
from qhg.generation import selection
from qhg.text.facts import FactChecker, Fault, FaultKind
from qhg.text.question_words import QUESTION_TYPES, question_type
from qhg.text.segmentation import segment

ARTICLE = "近日，青河地铁宣布延长运营时间。地铁公司没有提高票价的计划，市民满意。天气很好。"
WHOLE = "青河地铁宣布延长运营时间，为什么？"
FLAWS = {
    "cuts_after": "青河地铁宣布延长，为什么？",
    "cuts_before": "宣布延长运营时间，为什么？",
    "skips": "青河地铁延长运营时间，为什么？",
    "leaves_clause": "地铁公司满意，为什么？",
    "leaves_sentence": "青河地铁没有提高票价，为什么？",
    "goes_back": "延长运营时间青河地铁，为什么？",
    "repeats": "青河地铁宣布延长运营时间，为什么延长？",
}


def candidate(text, score=0.0):
    words = segment(text)
    return qhg.Candidate(text, score, [], words, [0.0] * (len(words) + 1), Traits())


def test_each_kind_of_flaw_is_seen_and_likelihoods_are_the_models_own(copy_model, pairs):
    headlines = [WHOLE, *FLAWS.values()]
    judged = {ARTICLE: [Judged(segment(text), "good") for text in headlines]}
    # A longer article and headline beside them must change nothing.
    judged[pairs[0]["article"]] = [Judged(segment(pairs[0]["article"])[:20], "off")]
    (pools,) = measured(copy_model, judged, "editor")
    features = {name: values[0] for name, values in pools.measures.features.items()}
    for place, name in enumerate(FLAWS, start=1):
        assert (features[name][0], features[name][place]) == (0, 1), name
    batch = copy_model.preprocessor([ARTICLE] * len(headlines), headlines, style="editor")
    # The search takes no word to be less likely than this.
    wanted = np.maximum(copy_model(batch)["log_likelihood"], np.log(1e-12)).sum(axis=1)
    assert features["log_probability"] == pytest.approx(wanted, rel=1e-3)


def test_the_preference_loss_compares_each_articles_good_and_bad_headlines(copy_model, pairs):
    learner = preferences.Learner.from_config(copy_model.get_config())
    learner.set_weights(copy_model.get_weights())
    encoder = ExampleEncoder(copy_model.vocabulary, copy_model.max_words)
    verdicts = {WHOLE: "good", FLAWS["skips"]: "false", FLAWS["repeats"]: "broken"}
    judged = [Judged(segment(text), verdict) for text, verdict in verdicts.items()]
    groups = [
        preferences.taught_group(encoder, pairs[0]["article"], "editor", [pairs[0]["headline"]]),
        preferences.judged_group(encoder, ARTICLE, judged),
    ]
    batch = {name: ops.array(each) for name, each in preferences.batch_of(encoder, groups).items()}
    outputs = copy_model(batch)
    imitation = copy_model.compute_loss(batch, None, outputs, np.array([1, 1, 0, 0]))
    _, good, *bad = 0.4 * outputs["log_likelihood"].numpy().sum(axis=1)
    wanted = imitation + 2 * np.mean([2, 1] * np.logaddexp(0, bad - good))
    np.testing.assert_allclose(learner.compute_loss(batch, None, learner(batch)), wanted, 1e-4)


def test_checking_no_further_than_needed_changes_no_candidate(copy_model, pairs):
    articles = [pair["article"] for pair in pairs[:4]]
    many = copy_model.candidates(articles, 50, style="editor")
    assert copy_model.generate(articles, style="editor") == [found[0].text for found in many]


@pytest.mark.parametrize(
    ("headline", "wanted"),
    [
        ("地铁为何延长运营？", "Why"),
        ("谁说的不重要，票价究竟怎么定？", "How"),
        ("票价会涨吗？", "Whether"),
        ("票价要涨？", "Whether"),
        ("哪些线路延长？", "Which"),
        ("哪些项目获奖？", "Which"),
        ("客流规模有多大？", "How much"),
        ("几乎任何人都能坐？", "Whether"),
    ],
)
def test_a_questions_type_is_that_of_its_last_question_word(headline, wanted):
    assert QUESTION_TYPES[question_type(segment(headline))] == wanted


def test_confidence_is_the_logistic_of_the_weighed_features(copy_model, pairs):
    settings, article = copy_model.generator.ranker.settings, pairs[0]["article"]
    for each in copy_model.candidates(article, 1, style="editor"):
        weighed = (weight * each.features[name] for name, weight in settings["weights"].items())
        log_odds = settings["bias"] + sum(weighed)
        wanted = log_odds, scipy.special.expit(log_odds)
        assert (each.score, each.confidence) == pytest.approx(wanted, abs=1e-4)
    assert copy_model.candidates(article, 1, style="statement")[0].confidence is None


def test_other_questions_come_before_one_question_reworded():
    texts = [
        "青河地铁为何延长运营时间？",
        "青河地铁下月起为何要延长运营？",
        "青河地铁为何延长运营时间呢？",
        "青河地铁延长运营，哪些人受益？",
        "夜间客流为何一年涨三成？",
    ]
    pool = [candidate(text, -place) for place, text in enumerate(texts)]
    chosen = [each.text for each in selection.best_distinct(pool, 3, diverse=True)]
    assert chosen == [texts[0], texts[3], texts[4]]
    assert selection.best_distinct(pool, 3, diverse=False) == pool[:3]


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
