"""How Chinese writes quantities and dates."""

import re
from decimal import Decimal

from qhg.text.facts.grammar import TENTHS, Numerals

_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"〇": 0, "两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000}
_MYRIADS = {"万": 10**4, "亿": 10**8}
_UNITS = {
    spelling: spellings.split("/")[0]
    for spellings in (
        "% ‰ 个百分点/百分点 倍 折 元/块/元人民币/人民币 美元/美金 欧元 港元/港币 日元 英镑 韩元 "
        "卢布 周/个星期 天/个交易日/个工作日 小时/个小时/时/点 分钟/分 秒 岁/周岁 公里/千米/km 米 "
        "厘米/cm 毫米/mm 英里 英寸/寸 平方米/平米/平/㎡ 平方公里 亩 公顷 吨 公斤/千克/kg 斤 克 升 "
        "毫升 ℃/摄氏度 "
        "个/人/名/位/家/所/户/件/起/例/次/人次/场/辆/台/架/艘/条/项/款/座/只/套/份/张/枚/部/种"
    ).split()
    for spelling in spellings.split("/")
}
_UNITS |= dict.fromkeys(["年", "周年", "年度", "财年"], "year") | {"成": TENTHS}
_UNITS |= {"月": "month", "个月": "month", "日": "date", "号": "date"}
# 成 and 部 also open ordinary words, as in 1800万成本 and 两部门.
_UNIT = (
    "(?!成[为功立员本交绩果长熟都年人]|部[门委分]|个月球|分[别之]|人民(?!币))"
    f"(?:{'|'.join(sorted(_UNITS, key=len, reverse=True))})"
)
_SPELLED = "[零〇一二两三四五六七八九十百千]"
_NUMBER = rf"\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?|{_SPELLED}+(?:[万亿]{_SPELLED}+)*"
_SCALE = "[多余]?(?:[十百千]?[万亿]+|千(?![克米瓦卡]))"
_RISE = "增|涨|升|提高|提价|上调|调高|上浮|扩|加|翻|额外|多[出了]|高[出了]|延长|反弹|飙|贵|走高"
_FALL = "[减降跌缩亏砍裁省负滑少挫]|下调|调低|回落|蒸发|低[出了]|便宜|腰斩|损失|走低"
_CHANGE = (
    "增[加长产收资]?|[新净激猛大暴]增|[上大暴]?涨|涨价|上升|提[高升价]|[上下]调|调[高低]|上浮|"
    "扩[大容]|追加|延长|飙升|减少?|[下大]?降|降[低价]|[下大暴]?跌|下[滑挫]|缩[短小水减]|回落|"
    "[增涨降跌]幅(?:为|达到)?"
)
_ROUGHLY = "(?:了|约|近|超过?|逾|高?达|将近|大约|至少|最高|最多|人民币| )*"


def _value(number: str) -> Decimal | None:
    number = number.strip("多余").replace(",", "")
    if number[0].isdecimal():
        return Decimal(number)
    if len(number) > 2 and set(number) <= set(_DIGITS):  # A year, digit by digit.
        return Decimal("".join(str(_DIGITS[each]) for each in number))
    total = group = digit = 0
    for character in number:
        if character in _DIGITS:
            if digit:  # 两三天, 七八十人
                return None
            digit = _DIGITS[character]
        elif character in _POWERS:
            group, digit = group + (digit or 1) * _POWERS[character], 0
        elif total < _MYRIADS[character]:
            total, group, digit = (total + group + digit or 1) * _MYRIADS[character], 0, 0
        else:
            total, group, digit = total + (group + digit) * _MYRIADS[character], 0, 0
    return Decimal(total + group + digit)


_DAY = r"\d\d?|[一二三四五六七八九十]{1,3}"

NUMERALS = Numerals(
    quantity=re.compile(
        rf"(?P<sign>(?<![a-z\d%年月日万亿-])[-−](?=\d))?"
        rf"(?P<low>{_NUMBER})(?P<low_scale>{_SCALE})?"
        rf"(?:(?P<twice>{_UNIT})?(?:[-~～—–至到:/]+|(?<=\d)比)"
        rf"(?P<high>(?>{_NUMBER}))(?P<high_scale>{_SCALE})?+(?(twice)(?=[多余]?(?P=twice))))?"
        rf"[多余]?(?P<unit>{_UNIT})?"
    ),
    value=_value,
    units=_UNITS,
    # A spelled number counts only with a unit or a scale, and 一 is far more often "a".
    idioms=re.compile(
        rf"(?<![\d零〇一二两三四五六七八九十百千万亿多余.])"
        rf"(?:一(?![十百千万亿])|{_SPELLED}++(?![多余]?(?:{_UNIT}|[万亿]))|[千万]{{2}}(?=[别不要]))"
        rf"|[哪这那前几数上]{_SPELLED}+|未来[两三五]|两(?=[个人名位家款种者次])|十分(?![钟之])"
    ),
    date=re.compile(
        rf"(?P<year2>\d{{4}})[-/.](?P<month2>\d\d?)[-/.](?P<day2>\d\d?)|"
        rf"(?<!\d)(?=[\d一二三四五六七八九十]{{1,4}}[年月日号])(?:(?P<year>\d{{4}})年)?"
        rf"(?:(?P<month>{_DAY})月)?(?:(?P<day>{_DAY})[日号])?(?<=[年月日号])"
    ),
    moves=re.compile("[从由]#"),
    rise=re.compile(_RISE),
    fall=re.compile(_FALL),
    asks_change=re.compile(
        "(涨[价幅]?|增[长幅]|上升|跌幅?|下[降滑]|降[价幅]|减少|缩水)(?=了?多少|的?原因|有多)"
    ),
    by=re.compile(f"(?:{_CHANGE}){_ROUGHLY}#"),
    to=re.compile(f"(?:{_CHANGE}|升|缩)(?:[至到为破]|[^#]{{0,12}}(?:至|(?<!达)到)){_ROUGHLY}#"),
    over=re.compile(
        "(?<![不未])(?:超过?|逾|破|过|至少|最低|最少|上|高于|不低于)了?#|#(?:以上|起|多|余|\\+)"
    ),
    under=re.compile("(?:近|不[到足满]|不超过?|(?<!不)低于)#|#(?:以[下内]|内)"),
    about=re.compile("约#|#(?:左右|级)"),
    ceiling=re.compile("(?:最高|最多|至多|最长|不超过?|上限)[^#\\d]{0,5}#"),
)
