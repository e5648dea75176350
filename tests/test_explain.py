import base64
import io
import re
import warnings

import lxml.html
import numpy as np
import pytest
from fontTools.ttLib import TTFont
from matplotlib.image import imread

HOSTILE = "青河地铁网页的`<script>`标签涨价了，票价是$\\frac$和$5。市民说“太贵”😀。"


def test_each_word_has_a_side_and_each_copy_its_source(bundled, articles):
    explanation = bundled.explain(articles[0], prefix="为什么")
    assert explanation.headline == bundled.generate(articles[0], prefix="为什么")
    assert {"copy", "question"} <= {origin.side for origin in explanation.words}
    for origin in explanation.words:
        assert sum(origin.gate.values()) == pytest.approx(1, abs=1e-4)
        assert (origin.side == "copy") == (origin.source is not None)
        if origin.source:
            assert explanation.sentences[origin.source.sentence][origin.source.word] == origin.word
    assert explanation.attention.shape == (len(explanation.words), len(explanation.sentences))
    np.testing.assert_allclose(
        [explanation.importance.sum(), *explanation.attention.sum(axis=1)], 1, atol=1e-4
    )


@pytest.mark.parametrize("extra", range(-3, 2))
def test_the_window_may_end_anywhere_in_a_sentence(bundled, extra):
    explanation = bundled.explain(
        "地铁，" * (bundled.max_words // 2 - 2) + "好，"[: extra % 2] + "。涨价，" * (extra + 4)
    )
    assert len(explanation.sentences) == len(explanation.importance)
    assert sum(map(len, explanation.sentences)) <= bundled.max_words


def test_a_required_word_that_the_model_cannot_write_is_marked_as_given(bundled, articles):
    first = bundled.explain(articles[0], prefix="Zyxw").words[0]
    assert (first.side, first.unsupported) == ("given", True)


def test_the_page_escapes_the_article_and_carries_its_own_glyphs(bundled):
    explanation = bundled.explain(HOSTILE)
    page = lxml.html.fromstring(explanation.html())
    assert not page.xpath("//script | //*[@src or @href]")
    assert "<script>" in page.text_content()
    font = base64.b64decode(re.search("base64,([^)]+)", explanation._repr_html_())[1])
    assert set(map(ord, "青河地铁涨价β")) <= set(TTFont(io.BytesIO(font)).getBestCmap())


def test_the_picture_lacks_no_glyph(bundled, tmp_path):
    explanation = bundled.explain(HOSTILE)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message="Glyph")
        explanation.save(tmp_path / "a.png")
    assert imread(tmp_path / "a.png").std() > 0


def test_english_sentences_are_shown_in_their_own_letter_case(english):
    article = "The metro will run at night. Night lines start in May, and the metro may grow."
    shown = english.explain(article, headline="Why will the metro run?").sentences
    assert [words[0] for words in shown] == ["The", "Night"] and "may" in shown[1]
