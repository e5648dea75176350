"""What Chinese words tell of a sentence's shape, for text whose marks do not say."""

import itertools
import re

from qhg.text.segmentation import dictionary_tags, dictionary_words

_NEVER_LAST = frozenset(
    "不 未 没 没有 无 非 别 的 将 会 能 可 要 应 是 为 有 达 达到 约 近 超 超过 第 每 该 这 其 "
    "可能 不会 不能 不是 不得 不再 尚未 并未 涉嫌 否认 表示 称 说 "
    "认为 宣布 包括 成为 进行 予以".split()
)
_NEVER_FIRST = frozenset(
    "的 了 着 过 们 吗 呢 等 及 以及 和 或 起 后 时 万 亿 元 万元 亿元 年 月 日 号 人次 "
    "将 将于 会 不会 已 已经 是 也 则 还 称 说 表示 宣布 尚未 并未 未 达到".split()
)
# jieba's tags for prepositions, conjunctions and adverbs.
_LEADING_TAGS, _ADVERB = frozenset({"p", "c"}), "d"
_OPENER = re.compile(
    r"[近此][日期前后外次]|[日目]前|据|根据|对此|另外|不过|然而|当然|由于|如果|随着|虽然|尽管|记者|我们|"
    r"因此|所以|但是|首先|其次|截至|当地时间|北京时间|\d{1,2} ?月 ?\d{1,2} ?日，"
)
_TIME = re.compile(r"[今昨明本下][日天晚周月年]起?|近日|日前")
_UNIT = re.compile(" ?[多余万亿元人名个家户辆台件吨米次条座所套份只例]")
_CONTEXT = 6


def runs_on(left: str, right: str) -> bool:
    """Whether a break between these falls inside a word, or where no sentence can end."""
    end, start = left[-_CONTEXT:], right[:_CONTEXT]
    ends = itertools.accumulate(map(len, dictionary_words(end + start)))
    cuts_word = len(end) not in ends and not (end[-1] + start[0]).isascii()
    return cuts_word or cannot_end(left) or dictionary_words(start)[0] in _NEVER_FIRST


def cannot_end(text: str) -> bool:
    is_emphatic = text.endswith("的") and "是" in text[-20:]  # 好产品是磨出来的
    last = dictionary_words(text[-_CONTEXT:])[-1]
    tag = dictionary_tags().get(last)
    return (
        (last in _NEVER_LAST and not is_emphatic)
        or tag in _LEADING_TAGS
        or (tag == _ADVERB and len(last) == 1)
    )


def opens_sentence(text: str) -> bool:
    return bool(_OPENER.match(text))


def opens_with_predicate(text: str) -> bool:
    """Whether `text` lacks its subject, as 今日宣布… and 冲上热搜 do."""
    if time := _TIME.match(text):
        text = text[time.end() :]
    first = next(iter(dictionary_words(text[:_CONTEXT])), "")
    return (
        first in _NEVER_FIRST or first == "话题" or dictionary_tags().get(first) in {"v", _ADVERB}
    )


def counts(before: str, after: str) -> bool:
    """Whether a number between these follows a verb and has a unit, as in 裁掉…名."""
    last = "".join(dictionary_words(before.rstrip())[-1:])
    return dictionary_tags().get(last, "").startswith(("v", "d", "p")) and bool(_UNIT.match(after))
