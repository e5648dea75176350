import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qhg.data.pairs import Pair
from qhg.decoding.article import Article
from qhg.errors import InputError
from qhg.text.cleaning import clean
from qhg.text.language import is_traditional
from qhg.text.question_words import default_question_words
from qhg.text.segmentation import _dictionary, join_words, segment
from qhg.text.sentences import split_sentences
from qhg.text.vocabulary import mask_digits

AWKWARD = st.lists(
    st.text(max_size=8)
    | st.sampled_from(
        "。 ？ “ ” 《 》 · - 1.5% <p> </b> <!-- <![ <script> &amp; &#0; \ud83d \n 北京 臺灣".split(
            " "
        )
    ),
    max_size=12,
).map("".join)
FIRST, SECOND = "青河地铁2号线下月起延长运营时间。", "交通局说，iPhone 17用户增长了12.5%。"
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@given(AWKWARD)
def test_any_text_is_segmented_into_words_that_store(text):
    pair = Pair.from_text(text, text, "editor")
    words = [word for sentence in [*pair.sentences, pair.headline_words] for word in sentence]
    assert all(word.split() == [word] for word in words)
    assert pair.to_json().encode()


@given(AWKWARD)
def test_splitting_into_sentences_loses_no_character(text):
    assert "".join(split_sentences(text)) == text


@given(AWKWARD)
def test_segmenting_loses_only_white_space(text):
    assert "".join(segment(clean(text))) == "".join(clean(text).split())


def test_closing_quotes_and_titles_stay_with_their_sentence():
    sentences = ["他说：“不涨价。”", "她读过《谁来买单？》这本书！", "是吗？"]
    assert split_sentences("".join(sentences)) == sentences


@pytest.mark.parametrize(
    "pasted",
    [
        f"<html><head><title>首页</title><style>p {{}}</style></head><body><p>{FIRST}</p>"
        f"<script>alert('广告')</script><div><b>{SECOND}</b></div><!-- 注释 --></body></html>",
        FIRST + "<br/>" + SECOND.replace("%", "&#37;").replace(" ", "&nbsp;"),
        f"\ufeff\u3000\u3000{FIRST}\r\n\r\n\u3000\u3000{SECOND}\r\n",
        "\u200b".join(FIRST + SECOND),
        (FIRST + SECOND).translate(FULL_WIDTH),
        " ".join(segment(FIRST + SECOND)),
        FIRST + "<Paragraph>" + SECOND,
        "青河地鐵2號線下月起延長運營時間。交通局說，iPhone 17用戶增長了12.5%。",
        "<div>" * 5000 + FIRST + SECOND,
    ],
)
def test_pasted_text_reads_as_the_clean_text(pasted):
    assert Article.from_text(pasted).sentences == Article.from_text(FIRST + SECOND).sentences


@pytest.mark.parametrize("text", ["若a<b且b>c", "List<String>类型", "AT&T公司"])
def test_angle_brackets_that_are_not_markup_stay(text):
    assert clean(text) == clean(html.escape(text)) == text


@pytest.mark.parametrize("word", ["-12.5%", "卡尔·马克思", "1,200万", "GPT-4o", "3:0", "会不会"])
def test_numbers_and_names_stay_whole(word):
    assert word in segment(f"据说{word}，是的")


def test_words_join_back_with_the_spaces_of_latin_names():
    text = "iPhone 17在New York开售"
    assert join_words(segment(text)) == text


def test_digits_are_masked():
    assert [mask_digits(word) for word in ("2021", "-12.5%", "5G")] == ["#", "-#%", "#G"]


def test_the_commonest_question_words_survive_segmentation():
    for headline in ("地铁为什么涨价", "票价会不会涨", "如何看待涨价", "涨价了吗", "该不该涨价"):
        assert set(default_question_words()) & set(segment(headline))


def test_simplified_text_that_quotes_a_traditional_name_is_not_converted():
    assert not is_traditional("这家书店的招牌上写着臺灣两个字，顾客们觉得很有意思。")


@pytest.mark.parametrize(
    "text",
    [
        "The city raised ferry fares again on Monday.",
        "東京の地下鉄は来月から運行時間を延長すると発表しました。",
        "서울 지하철은 다음 달부터 운행 시간을 연장한다고 발표했다.",
    ],
)
def test_another_language_is_refused(text):
    with pytest.raises(InputError, match="not in Chinese"):
        Article.from_text(text)


def test_the_dictionary_is_read_as_jieba_reads_it():
    ours, _ = _dictionary()
    assert (ours.FREQ, ours.total) == ours.gen_pfdict(ours.get_dict_file())
