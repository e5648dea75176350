"""How English writes quantities and dates."""

import re
from decimal import Decimal

from qhg.text.facts.grammar import Numerals

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_MONTHS = (
    "january february march april may june july august september october november december"
).split()
_SCALES = {"dozen": 12, "hundred": 100} | {
    spelling: 1000**power
    for power, spellings in enumerate(
        ["thousand k", "million mln m", "billion bln bn", "trillion tn"], start=1
    )
    for spelling in spellings.split()
}
_VALUES = (
    _SCALES
    | {word: value for value, word in enumerate(_SMALL, start=1)}
    | {word: 10 * value for value, word in enumerate(_TENS, start=2)}
    | {name[:end]: value for value, name in enumerate(_MONTHS, start=1) for end in (3, 4, 9)}
)
_UNITS = {
    spelling + plural: spellings.split("/")[0]
    for spellings in (
        "%/percent/pct/per cent,point/percentage point,$/dollar/dlr,£/pound/stg,€/euro,yen,yuan,"
        "cent/ct,year,month,week,day,hour,minute,second,mile,km/kilometre/kilometer,metre/meter,"
        "foot/feet,ton/tonne,kg/kilogram,acre,hectare,barrel,people/worker/job/employee/staff"
    ).split(",")
    for spelling in spellings.split("/")
    for plural in ("", "s")
}
_UNIT = "|".join(map(re.escape, sorted(set(_UNITS) - set("$£€"), key=len, reverse=True)))
_NUMBER = (
    r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|"
    rf"\b(?:(?:{'|'.join(_TENS)})(?:-(?:{'|'.join(_SMALL[:9])}))?|{'|'.join(_SMALL)})\b"
)
_SCALE = rf"[ -]?(?:{'|'.join(_SCALES)})\b"
_MONTH = rf"\b(?:{'|'.join(_MONTHS)}|jan|feb|aug|sept?|oct|nov|dec)\b"
_RISE = (
    r"\b(?:ris(?:e|es|en|ing)|rose|rais\w+|increas\w+|gr[eo]w\w*|gain\w*|jump\w*|climb\w*|surg\w+|"
    r"soar\w*|up(?! to)|add(?:s|ed|ing)?|boost\w*|hik\w+|expand\w*|extend\w*|lift\w*)\b"
)
_FALL = (
    r"\b(?:f[ae]ll\w*|drop\w*|declin\w+|decreas\w+|cut\w*|reduc\w+|down|plung\w+|slump\w*|"
    r"slid\w*|slip\w*|shr[aiu]nk\w*|lower\w*|slash\w*|los[est]\w*|tumbl\w+|s[aiu]nk\w*|dip\w*)\b"
)
# These take an amount of change without "by". To raise $5m is to collect it.
_MOVE = (
    r"\b(?:ris(?:e|es|en|ing)|rose|gr[eo]w[sn]?|f[ae]ll\w*|(?:is|are|was|were) (?:up|down)|"
    r"(?:increas|decreas|declin|jump|climb|surg|soar|plung|slump|tumbl|drop)\w*|shr[aiu]nks?)"
)
_ROUGHLY = "(?:(?:about|around|nearly|almost|more than|some|up to|at least|an?|another) )*"


def _value(number: str) -> Decimal:
    if number[0].isdecimal():
        return Decimal(number.replace(",", ""))
    return Decimal(sum(_VALUES[word] for word in number.replace("-", " ").split()))


NUMERALS = Numerals(
    quantity=re.compile(
        rf"(?P<pair>between )?(?P<sign>(?<![\w%-])[-−](?=[$£€]?\d))?"
        rf"(?P<currency>[$£€])?(?P<low>{_NUMBER})(?P<low_scale>{_SCALE})?"
        r"(?:(?P<share>%)?(?: ?[-–~] ?|[:/]| to |(?(pair) and |(?!)))[$£€]?"
        rf"(?P<high>(?>{_NUMBER}))(?P<high_scale>{_SCALE})?+(?(share)(?=%)))?"
        rf"(?:[ -]?(?P<unit>{_UNIT})(?![a-z]))?"
    ),
    value=_value,
    units=_UNITS,
    idioms=re.compile(rf"\b(?<!-)(?:one|two)\b(?!{_SCALE}| (?:{_UNIT})\b)"),
    date=re.compile(
        rf"(?:\b(?P<day2>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\.?"
        r"(?: (?P<day>\d\d?)(?:st|nd|rd|th)?\b(?![,.]\d))?(?:,? (?P<year>\d{4})\b)?"
    ),
    moves=re.compile(r"(?<!rang. )(?<!ranging )(?<!ranges )(?<!ranged )\bfrom #"),
    rise=re.compile(rf"{_RISE}|\b(?:more|extra|higher|additional|another)\b(?! than)"),
    fall=re.compile(rf"{_FALL}|\b(?:fewer|less|off|minus)\b(?! than)"),
    asks_change=re.compile(r"\b(?:why|how much) did [^,?]+ (rise|grow|fall|drop)\?"),
    by=re.compile(rf"(?:(?:{_RISE}|{_FALL})(?: of|(?: \S+){{0,3}} by)|{_MOVE}) {_ROUGHLY}#"),
    to=re.compile(rf"(?:{_RISE}|{_FALL})(?: \S+){{0,4}} (?<!up )to {_ROUGHLY}#"),
    over=re.compile(
        r"\b(?:over|(?<!no )more than|at least|above|top\w*|exceed\w*) #|#(?:\+|-plus| or more)"
    ),
    under=re.compile(r"\b(?:nearly|almost|under|less than|fewer than|below) #"),
    about=re.compile(r"\b(?:about|around|roughly|some) #"),
    ceiling=re.compile(r"\b(?:up to|as (?:much|many) as|at most|no more than|maximum of) #"),
)
