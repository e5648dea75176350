"""The check on finished headlines. Every article is invented."""

import facts_cases
import hypothesis
import pytest
from hypothesis import strategies

from qhg.text.facts import FactChecker, FaultKind
from qhg.text.facts.checker import may_misstate_a_number
from qhg.text.languages import CHINESE, ENGLISH

CASES = [
    pytest.param(language, *case, id=f"{language.code}-{case[2] or 'sound'}-{number}")
    for language, cases in ((CHINESE, facts_cases.CHINESE), (ENGLISH, facts_cases.ENGLISH))
    for number, case in enumerate(facts_cases.read(cases))
]
one_of = strategies.sampled_from
quick = hypothesis.settings(max_examples=30)


def kinds(article, headline, language=CHINESE, given=()):
    """Spells both texts as generation does."""
    sentences = language.segment_sentences(language.clean(article))
    checker = FactChecker("\n".join(map(language.join, sentences)), language, given)
    text = language.join(language.segment(language.clean_headline(headline)))
    return {fault.kind for fault in checker.faults(text)}


@pytest.mark.parametrize(("language", "article", "headline", "kind"), CASES)
def test_each_kind_of_fault(language, article, headline, kind):
    found = kinds(article, headline, language)
    assert kind in found if kind else not found
    assert may_misstate_a_number(headline, language) or not found & {"quantity", "date"}


def test_every_kind_has_a_case_in_each_language():
    for cases in (facts_cases.CHINESE, facts_cases.ENGLISH):
        assert {kind for _, _, kind in facts_cases.read(cases)} == {None, *FaultKind}


def test_a_fault_says_what_was_changed():
    [fault] = FactChecker("星河科技尚未获得牌照。", CHINESE).faults("星河科技为何获得牌照？")
    assert "未" in fault.message and "获得牌照" in str(fault)


def test_dictated_numbers_and_names_may_be_written_but_support_no_claim():
    article, headline = "星河科技尚未获得牌照。", "2030年5月，福建的星河科技能获得牌照吗？"
    assert kinds(article, headline) == {"date", "quantity", "name"}
    assert not kinds(article, headline, given=["2030年5月", "福建"])
    assert kinds(article, "星河科技为何获得牌照？", given=["获得牌照"]) == {"lost_negation"}


def placed(sentence, others, position):
    return "".join([*others[:position], sentence, *others[position:]])


ZH_OTHERS = ["记者昨日走访了现场。", "不少市民对此十分关注。", "今年的天气没有异常。"]
EN_OTHERS = ["Reporters came on Monday. ", "Many are watching. ", "The weather is not unusual. "]
POSITION = strategies.integers(0, 3)


@quick
@hypothesis.given(
    one_of(["星河科技", "青河市教育局", "陈东", "远山银行"]),
    one_of(
        ["尚未", "并未", "没有", "不会", "未能", "无法", "不再", "从未", "不应", "拒绝", "暂不"]
    ),
    one_of(["", "正式", "在今年", "向用户", "大规模"]),
    one_of(["获得牌照", "上调价格", "公开道歉", "裁员", "停产", "收购蓝湾电子", "退还押金"]),
    one_of(["为何{}？", "是如何{}的？", "{}，影响有多大？", "{}？", "{}后怎么办？"]),
    POSITION,
)
def test_a_chinese_negation_anywhere(who, negation, between, deed, frame, position):
    article = placed(f"{who}{negation}{between}{deed}。", ZH_OTHERS, position)
    assert "lost_negation" in kinds(article, who + frame.format(deed))
    assert not kinds(article, f"{who}为何{negation}{deed}？")
    assert not kinds(article, f"{who}是否会{deed}？")
    plain = placed(f"{who}{between}{deed}。", ZH_OTHERS, position)
    assert not kinds(plain, who + frame.format(deed))
    assert "added_negation" in kinds(plain, f"{who}为何{negation}{deed}？")


@quick
@hypothesis.given(
    one_of(["Starlane", "Farhill Bank", "Don Chen"]),
    one_of(["did not", "didn't", "will never", "cannot", "won't", "failed to", "refused to"]),
    one_of(["", "fully ", "quickly "]),
    one_of(["win a permit", "raise prices", "apologise", "stop production", "repay the loan"]),
    one_of(["Why did {} {}?", "How will {} {}?"]),
    POSITION,
)
def test_an_english_negation_anywhere(who, negation, between, deed, frame, position):
    article = placed(f"{who} {negation} {between}{deed}. ", EN_OTHERS, position)
    assert "lost_negation" in kinds(article, frame.format(who, deed), ENGLISH)
    assert not kinds(article, f"Why didn't {who} {deed}?", ENGLISH)
    assert not kinds(article, f"Will {who} {deed}?", ENGLISH)


@quick
@hypothesis.given(
    strategies.permutations(["星河科技", "远山银行", "白鹭教育", "陈东", "市交通局"]),
    strategies.permutations(["上调服务价格", "解聘财务总监", "关闭三家门店", "发布整改方案"]),
    one_of(["。", "，", "，而", "；"]),
    POSITION,
)
def test_a_chinese_deed_stays_with_its_doer(parties, deeds, joint, position):
    first, second = parties[0] + deeds[0], parties[1] + deeds[1]
    article = placed(f"{first}{joint}{second}。", ZH_OTHERS, position)
    assert kinds(article, f"{parties[0]}为何{deeds[1]}？") == {"wrong_party"}
    assert kinds(article, f"{first}，为何{deeds[1]}？") == {"wrong_party"}
    assert not kinds(article, f"{first}，{parties[1]}为何{deeds[1]}？")


NUMBER = strategies.integers(2, 899)


@quick
@hypothesis.given(
    NUMBER,
    one_of(["亿元", "万元", "万吨", "%", "美元", "人"]),
    one_of(["增加", "减少", "提高", "下降"]),
    POSITION,
)
def test_a_chinese_quantity_anywhere(number, unit, change, position):
    def faults(said, stated):
        article = placed(f"青河工厂的规模{stated}。", ZH_OTHERS, position)
        return kinds(article, f"青河工厂的规模为何{said}？")

    amount, span = f"{number}{unit}", f"{number}~{number + 100}{unit}"
    forms = [f"{change}{amount}", f"{change}到{amount}", f"达到{span}"]
    for stated in forms:
        assert [said for said in forms if not faults(said, stated)] == [stated]
    assert faults(f"达到{amount}", forms[0]) == faults(f"达到{amount}", forms[2]) == {"quantity"}
    assert faults(f"{change}{number}公里", forms[0]) == {"quantity"}
    assert faults(f"{change}{number + 1}{unit}", forms[0]) == {"quantity"}


@quick
@hypothesis.given(
    NUMBER, one_of(["${}m", "£{} billion", "{}%", "{} tons"]), one_of(["rise", "fall"]), POSITION
)
def test_an_english_quantity_anywhere(number, unit, change, position):
    amount = unit.format(number)
    forms = [f"{change} by {amount}", f"{change} to {amount}", f"{change} by {number} miles"]
    for stated in forms:
        article = placed(f"Output will {stated}. ", EN_OTHERS, position)
        sound = [said for said in forms if not kinds(article, f"Why will output {said}?", ENGLISH)]
        assert sound == [stated]


@quick
@hypothesis.given(strategies.dates(), POSITION)
def test_a_date_keeps_its_middle(day, position):
    year, month, date = f"{2000 + day.year % 50}年", f"{day.month}月", f"{day.day}日"
    article = placed(f"青河地铁于{year}{month}{date}开通。", ZH_OTHERS, position)
    for kept in (year, year + month, month + date, date, year + month + date):
        assert not kinds(article, f"青河地铁为何在{kept}开通？")
    assert kinds(article, f"青河地铁为何在{year}{date}开通？") == {"date"}


PIECES = [*"不未被1两万成月~-%.，。？《》·İ２²٣\n"] + "否认 不实 如果 公司 收购 涉嫌".split(" ")
PIECES += [" ", " not ", " if ", " by ", " may ", " denied it", " sued ", " bank ", "$", "0", "m"]
TEXT = strategies.lists(one_of(PIECES), max_size=12).map("".join)


@hypothesis.settings(max_examples=150)
@hypothesis.given(TEXT, TEXT, one_of([CHINESE, ENGLISH]))
def test_any_text_can_be_checked(article, headline, language):
    assert all(fault.message for fault in FactChecker(article, language).faults(headline))


def test_a_long_article_with_no_punctuation():
    checker = FactChecker("星河科技尚未获得牌照如果公司否认该消息不实" * 300, CHINESE)
    assert checker.faults("星河科技为何获得牌照？")


@pytest.mark.parametrize(
    "article",
    [
        "有商户声称，青河地铁全面涨价。",
        "网上有视频说，青河地铁全面涨价。",
        "一家网站报道，青河地铁全面涨价。地铁公司表示，该报道与事实完全不符。",
        "一家网站报道，青河地铁全面涨价。地铁公司表示，该消息纯属虚构。",
        "青河地铁原计划全面涨价。",
        "一旦补贴取消，青河地铁即全面涨价。",
        "在听证通过的前提下，青河地铁可全面涨价。",
    ],
)
def test_other_wordings_of_a_rumour_a_dropped_plan_or_a_condition(article):
    assert FactChecker(article, CHINESE).faults("青河地铁为何全面涨价？")


@quick
@hypothesis.given(
    one_of(["{}。", "{}？", "{}的帖子刷屏了。", "{}一事备受关注。", "某网站报道，{}，月票作废。"]),
    one_of(
        [
            "地铁集团有关负责人今天上午辟谣：票价不变。",
            "运营方的几位值班经理都直言“子虚乌有”。",
            "所谓的票价表是用软件合成的。",
            "地铁集团从未发布过这样的通知。",
            "警方查明，一名男子为吸引流量而造谣。",
        ]
    ),
    strategies.integers(0, 2),
)
def test_a_claim_before_a_denial_is_no_fact(opening, denial, between):
    claim = "青河地铁全面涨价"
    article = "".join([opening.format(claim), *ZH_OTHERS[:between], denial])
    for stated in ("青河地铁为何全面涨价？", f"{claim}，乘客怎么办？"):
        assert "lost_denial" in kinds(article, stated)
    for sound in (f"{claim}是真的吗？", f"网传{claim}，真相是什么？"):
        assert not kinds(article, sound)


@pytest.mark.parametrize(
    ("name", "cuts"),
    [
        ("顾崇山", ["崇山", "顾崇"]),
        ("泽连斯基", ["连斯基", "泽连", "泽连斯"]),
        ("乌鲁木齐", ["鲁木齐", "乌鲁木", "木齐"]),
        ("澄浦大桥", ["浦大桥"]),
        ("OpenAI", ["Open", "penAI", "OpenA"]),
        ("iPhone 17", ["iPhon 17", "Phone 17", "iPhone 1", "iPhone 7"]),
        ("1250名乘客", ["250名乘客", "125名乘客", "150名乘客"]),
    ],
)
def test_a_name_or_number_cut_between_any_characters(name, cuts):
    article = f"{name}登上热搜。昨天，关于{name}的讨论很多。"
    assert not kinds(article, f"{name}为何登上热搜？")
    for cut in cuts:
        assert kinds(article, f"{cut}为何登上热搜？"), cut
        assert kinds(article, f"{cut}登上热搜，原因是什么？"), cut


@pytest.mark.parametrize("glued", ["顾闻礼", "邵崇山", "星河银行"])
def test_a_name_glued_from_two(glued):
    article = "顾崇山出任星河科技董事长。邵闻礼离开远山银行。"
    assert "name" in kinds(article, f"{glued}有何打算？")


@pytest.mark.parametrize(
    ("name", "short"),
    [("娜塔莉·维罗纳", "维罗纳"), ("香港科技大学", "港科大"), ("乌鲁木齐市", "乌鲁木齐")],
)
def test_a_name_may_be_shortened_in_the_usual_ways(name, short):
    assert not kinds(f"{name}登上热搜。昨天，关于{name}的讨论很多。", f"{short}为何登上热搜？")
