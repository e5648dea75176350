import nltk
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

import qhg
from qhg.evaluation.metrics import headline_statistics


def rouge_f(references, predictions, unit="char"):
    scores = qhg.evaluate(references, predictions, unit=unit)
    return [round(scores[name]["f"], 2) for name in ("rouge1", "rouge2", "rougeL")]


def test_rouge_by_character():
    assert rouge_f(["今天下雨"], ["今天下雨"]) == [100, 100, 100]
    assert rouge_f(["今天下雨"], ["今天下雪"]) == [75, 66.67, 75]


@pytest.mark.parametrize(("prediction", "expected"), [("", 0), ("。", 0), ("今天下雨", 100)])
@pytest.mark.parametrize("unit", ["char", "word"])
def test_empty_predictions_score_nothing(prediction, expected, unit):
    assert rouge_f(["今天下雨"], [prediction], unit)[0] == expected


def test_characters_ignore_case_width_and_punctuation_but_words_keep_punctuation():
    assert rouge_f(["AI来了？"], ["ａｉ，来了"])[0] == 100
    assert rouge_f(["地铁涨价？"], ["地铁涨价"], "word")[0] == 80


def test_rouge_equals_the_library_on_text_that_its_own_tokenizer_keeps():
    reference, prediction = "fares rise again in may", "fares in may rise"
    expected = RougeScorer(["rouge2", "rougeL"]).score(reference, prediction)
    scores = qhg.evaluate([reference], [prediction])
    for name, score in expected.items():
        assert list(scores[name].values()) == pytest.approx(
            [100 * score.recall, 100 * score.precision, 100 * score.fmeasure]
        )


def test_bleu_of_short_predictions_equals_sacrebleu():
    references, predictions = (
        ["青河地铁为何要开到零点", "咖啡还会涨价吗"],
        ["青河地铁开到零点", "咖啡涨价"],
    )
    scores = qhg.evaluate(references, predictions, unit="char")
    for order in (1, 2, 3):
        direct = sacrebleu.BLEU(tokenize="zh", max_ngram_order=order)
        assert scores[f"bleu{order}"] == pytest.approx(
            direct.corpus_score(predictions, [references]).score
        )
    assert "tok:none" in scores["signature"]


def test_unequal_counts_are_both_given():
    with pytest.raises(qhg.InputError, match="2 references but 3 predictions"):
        qhg.evaluate(["甲", "乙"], ["甲", "乙", "丙"])


def test_meteor_needs_no_wordnet(monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    monkeypatch.setattr(nltk, "download", lambda *_: pytest.fail("tried to download"))
    assert (
        round(qhg.evaluate(["青河地铁涨价"], ["青河地铁涨价"], unit="char")["meteor"], 2) == 99.77
    )
    assert qhg.evaluate(["青河地铁涨价"], ["咖啡"], unit="char")["meteor"] == 0


def test_stock_share_counts_the_five_commonest_last_clauses():
    headlines = [f"第{n}条，如何看待？" for n in range(4)] + [f"第{n}条" for n in range(6)]
    assert headline_statistics(headlines) == {
        "questions": 40,
        "distinct": 100,
        "stock_share": 80,
        "mean_characters": 5.4,
    }
