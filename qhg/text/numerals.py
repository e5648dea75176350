"""Keeps a number whole when it was typed with full-width marks: １，２００, ３：０ and １／４."""

import re

from qhg.text import grammar
from qhg.text.folding import HAN, folded

_JOINERS = str.maketrans("／⁄∕～〜∶＆", "///~~:&")
_JOINER = re.compile(r"(?<=\d)[／⁄∕～〜∶](?=\d)|(?<=[A-Za-z])＆(?=[A-Za-z])")

_THOUSANDS = re.compile(r"(?<![\d.．,])\d{1,3}(?:[，﹐\u2009\u202f]\d{3}(?!\d))+")
_AFTER_NAME = re.compile(r"(?:[A-Za-zＡ-Ｚａ-ｚ][ \u3000-]?|[第*×/:：])$")
# The last characters of the words that lead up to an amount: 约, 超过, 裁员, 投资, 售价…
_BEFORE_AMOUNT = re.compile(
    r"(?:^|(?<!华)为|(?<!一)加|[\n，。；、约近超过达至到是有共计逾于了仅需的员资款金额价值费入出收付"
    r"增长减少降涨跌损利赔偿罚捐售产募聘供放置成积量数亡伤散移纳待报建设$¥￥€£]) ?$"
)
_BEFORE_UNIT = re.compile(rf"\+? ?[{HAN}]|\.\d")
_RATIO = re.compile(r"(?<![A-Za-z\d.])\d+(?:\.\d+)?(?:：\d+(?:\.\d+)?)+")
# 方案1：3月起… and 2024：100家… have a true colon.
_AFTER_LABEL = re.compile(
    r"(?:第|图|方案|问题|原因|理由|步骤|案例|选项|附件|要点|亮点|阶段|[a-z] )$"
)
_YEAR = re.compile(r"(?:19|20)\d\d：")
_COUNTED = re.compile("[年月个家款种岁元名人%]|日(?!本)")


def narrowed(text: str) -> str:
    """Folds full-width letters and digits, and the marks inside a number: １，２００ and ３：０."""
    text = folded(_THOUSANDS.sub(_thousands, text))
    return _RATIO.sub(_ratio, _JOINER.sub(lambda mark: mark[0].translate(_JOINERS), text))


def _before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 4, 0) : match.start()]


def _thousands(match: re.Match[str]) -> str:
    """A wide comma between digits may also end a clause, as in "Pods 3，600多块"."""
    groups = re.split(r"\D", match[0])
    before, after = _before(match), match.string[match.end() : match.end() + 3]
    if any(int(group[0]) == 0 for group in groups[1:]):
        is_one = not after.startswith("-")  # Only a dialling code opens with a zero.
    elif _AFTER_NAME.search(before):
        is_one = False
    elif not match[0][0].isascii() or "，" not in match[0]:
        is_one = True
    else:
        is_amount = len(groups) > 2 or _BEFORE_AMOUNT.search(before)
        is_one = bool(is_amount and _BEFORE_UNIT.match(after)) or grammar.counts(before, after)
    return ",".join(groups) if is_one else match[0]


def _ratio(match: re.Match[str]) -> str:
    is_colon = (
        _AFTER_LABEL.search(_before(match))
        or _YEAR.match(match[0])
        or _COUNTED.match(match.string, match.end())
    )
    is_time = re.fullmatch(r"\d\d?：0\d", match[0])
    return match[0] if is_colon and not is_time else match[0].replace("：", ":")
