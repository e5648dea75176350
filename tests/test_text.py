import html

import opencc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qhg.data.pairs import Pair
from qhg.errors import InputError
from qhg.evaluation.metrics import evaluate
from qhg.text.article import Article
from qhg.text.cleaning import clean
from qhg.text.question_words import default_question_words
from qhg.text.segmentation import _dictionary, join_words, segment
from qhg.text.sentences import split_sentences
from qhg.text.traditional import is_traditional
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


LEAD = "青河地铁2号线下月起延长运营时间，末班车不会推迟发车。"
BODY = "交通局表示，日均客流已经达到120万人次，市民对“夜班车”很满意。"
NEWS = LEAD + BODY


def read(text):
    return ["".join(words) for words in Article.from_text(text).sentences]


QUANTITIES = st.one_of(
    st.integers(1000, 10**10).map("裁员{:,}人".format),
    st.integers(1000, 10**6).map("新建{:,}个车位".format),
    st.builds("比分{}:{}获胜".format, st.integers(0, 130), st.integers(0, 130)),
    st.builds("于{}:{:02}发车".format, st.integers(0, 23), st.integers(0, 59)),
    st.builds("约{}/{}的人".format, st.integers(1, 9), st.integers(2, 99)),
    st.builds("罚款{}~{}万元".format, st.integers(1, 9), st.integers(10, 99)),
    st.floats(1000, 10**6).map("亏损{:,.2f}元".format),
)


@given(QUANTITIES, st.sampled_from(["", "青河公司", LEAD]), st.booleans())
def test_a_number_typed_in_full_width_stays_one_number(quantity, before, only_marks):
    wide = {code: to for code, to in FULL_WIDTH.items() if not (only_marks and chr(code).isdigit())}
    assert clean(f"{before}{quantity.translate(wide)}。") == f"{before}{quantity}。"


@pytest.mark.parametrize(
    "text",
    ["新款Pods 3，600多块。", "他排名第3，200人参赛。", "小米14，399元起。", "方案1：3月起涨价。"],
)
def test_a_clause_mark_between_two_numbers_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("marked", "wanted"),
    [
        ("售价<del>5999</del>4999元", "售价4999元"),
        ('售价<span style="text-decoration: line-through">5999</span>4999元', "售价4999元"),
        ("售价~~5999~~4999元", "售价4999元"),
        ("售价<b>5999</b><b>4999</b>元", "售价5999 4999元"),
        ("售价**5999**4999元", "售价5999 4999元"),
        ("约5×10<sup>4</sup>个，增长5<sup>[1]</sup>倍", "约5×10⁴个，增长5倍"),
        ("<span>202</span><span>5年</span>减排CO<sub>2</sub>", "2025年减排CO2"),
    ],
)
def test_markup_joins_no_numbers_and_struck_out_text_goes(marked, wanted):
    assert clean(marked) == wanted


@pytest.mark.parametrize(
    "pasted",
    [
        f"本报讯（记者 张三）{NEWS}",
        f"本报讯{NEWS}（完）",
        f"青河晚报讯　记者张三　李四　{NEWS}",
        f"新华社北京3月5日电（记者王小明、李华）{NEWS}",
        f"青新网青河3月5日电 (实习记者 欧阳小明){NEWS}",
        f"【青河时报综合报道】{NEWS}（来源：青河发布）",
        f"青河之家 3 月 5 日消息，{NEWS}责任编辑：李四",
        f"本报记者 张三 青河报道\n{NEWS}\n编辑｜李四",
        f"作者：张三\n来源：青河日报\n2021-03-05 10:00\n{NEWS}",
        f"3月4日，游客在公园观赏樱花。（图片来源：某图库）\n{NEWS}",
        f"{LEAD}\n3月4日，乘客在站台候车。新华社记者 张三 摄\n{BODY}",
        f"乘客在站台候车。新华社发（张三 摄）\n本报讯 记者 买买提·艾力 {NEWS}（据新华社）",
        f"{LEAD}\n图为地铁站台\n{BODY}",
        "青河晚報訊（記者 張三）" + opencc.OpenCC("s2hk").convert(NEWS),
        html.escape(html.escape(f"<p>{LEAD}</p><p>{BODY}</p>")).replace("“", "&amp;ldquo;"),
        f"{LEAD}_x000D_\n{BODY}",
        NEWS.replace("时间", "时间https://example.com/notice?p1=7"),
        NEWS.replace("交通局", "交通局（www.example.com）"),
        f"![图](https://example.com/a_(1).png)\n**{LEAD}**\n> {BODY}",
        NEWS.replace("交通局", "[交通局](https://example.com)"),
        f"#夜班车来了#{LEAD}[doge]{BODY}[笑哭]🎉 #青河#",
        NEWS.replace("交通局", "@交通局 ").replace("末班车", "#末班车#"),
        NEWS.replace("。", "."),
    ],
)
def test_what_is_not_news_is_not_read(pasted):
    assert read(pasted) == [LEAD, BODY] == read(clean(pasted))
    assert Pair.from_text(pasted, "标题", "editor").sentences == Article.from_text(NEWS).sentences


@pytest.mark.parametrize(
    "text",
    [
        "据新华社报道，青河地铁延长运营。",
        "记者从交通局获悉，青河地铁延长运营。",
        "记者张三、李四在事故中受伤。",
        "网传消息：青河地铁涨价。",
        "3月5日电影《青河》上映。",
        "家中突然断电，邻居闻讯，赶来帮忙。",
        "青河地铁（记者注：指2号线）延长运营。",
        "这部影片在青河拍摄。\n市民很期待。",
        "谷歌表示，网页的<title>标签会影响搜索排名。站长很关心。",
        "他在<script>里写了<!--和<div>标签。站长很关心。",
        "网页的<a>标签要写在<title>和</title>之外。",
        "他用C#和F#写了.NET程序。",
        "记者张三",
    ],
)
def test_news_that_resembles_a_credit_or_markup_stays(text):
    assert clean(text) == text


def test_a_tag_that_a_page_mentions_hides_nothing():
    text = "网页的<title>标签会影响排名。"
    assert clean(f"<title>首页</title><p>{text}</p>") == clean(html.escape(text)) == text


@given(st.integers(8, 60), st.sampled_from(["\n", "\r\n", "_x000D_\n", "<br>"]))
def test_text_wrapped_at_any_width_reads_as_unwrapped(width, line_end):
    text = NEWS * 3
    lines = [text[at : at + width] for at in range(0, len(text), width)]
    assert read(line_end.join(lines)) == read(text)


@given(st.integers(len(LEAD), len(NEWS) + len(LEAD) - 1))
def test_one_break_anywhere_after_the_first_sentence_changes_nothing(at):
    text = NEWS + LEAD
    assert read(f"{text[:at]}\n{text[at:]}") == read(text)


@pytest.mark.parametrize(
    "left", ["末班车不", "末班", "末班车不会推迟，", "末班车不会推迟，客流达到1"]
)
def test_a_break_in_the_first_sentence_is_known_by_its_words(left):
    text = "末班车不会推迟，客流达到120万人次。"
    assert read(text.replace(left, f"{left}\n")) == [text]


@pytest.mark.parametrize("subhead", ["运营时间调整", "客流回升，夜班车受欢迎", "一、新的安排"])
def test_subheads_and_paragraphs_end_sentences(subhead):
    assert read(f"{subhead}\n{LEAD}\n{subhead}\n{BODY}") == [subhead, LEAD, subhead, BODY]
    assert read(f"{NEWS[:-1]}\n\n{LEAD}") == [LEAD, BODY[:-1], LEAD]


@pytest.mark.parametrize(
    "line",
    [
        "客流回升，夜班车受欢迎",
        "02 票价不变，服务更好",
        "3、票价：起步两元，十公里以上每五公里加一元",
        "班次：工作日每八分钟一班，周末每十分钟一班",
        f"{LEAD}（节假日另行通知）",
        f"{LEAD}下面是新的时刻表▼",
    ],
)
@pytest.mark.parametrize(
    "following", ["谈到这次调整，不少乘客都说很方便，回家不必再打车。", "其实，这项安排早有先例。"]
)
def test_a_line_with_no_stop_is_not_joined_to_a_new_sentence(line, following):
    text = f"{LEAD}\n{line}\n{following}{BODY}"
    assert clean(text).count("\n") == 2


def test_paragraphs_whose_writer_omits_their_last_stops_stay_apart():
    text = f"{NEWS[:-1]}\n{LEAD * 4}{BODY[:-1]}\n{LEAD}"
    assert clean(text) == text


@pytest.mark.parametrize("item", ["1、", "02 ", "提醒："])
def test_a_list_item_may_be_wrapped_too(item):
    assert clean(f"{item}末班车不\n会推迟。") == clean(f"{item}末班车不会推迟。")


@pytest.mark.parametrize(
    "sentences",
    [
        ["他喊了一声“快跑！”，众人撤离。"],
        ["市民追问“何时通车？”的声音不断。"],
        ["“快跑！快跑！”他喊道。", "众人撤离。"],
        ["“何时通车？”成为热门话题。"],
        ["这个方案（真的吗？）已经通过。"],
        ["市民问：“何时通车？”", "交通局没有回答。"],
    ],
)
def test_a_quotation_inside_a_sentence_does_not_end_it(sentences):
    assert read("".join(sentences)) == sentences


def test_a_narrow_dot_is_a_full_stop_but_not_in_a_name_or_a_list():
    assert read("延长运营.末班车推迟到零点.") == ["延长运营。", "末班车推迟到零点。"]
    assert read("一.比尔.盖茨捐了1.5亿元.") == ["一.比尔·盖茨捐了1.5亿元。"]


def test_the_forms_of_hong_kong_and_taiwan_read_and_score_as_simplified():
    assert read("衞生署呼籲市民留意。") == read("衛生署呼籲市民留意。") == ["卫生署呼吁市民留意。"]
    scores = evaluate(["衞生署為何顯著加價？"], ["卫生署为何显著加价？"])
    assert scores["rouge1"]["f"] == scores["rougeL"]["f"] == 100
