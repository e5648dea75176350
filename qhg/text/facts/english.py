"""The English cue words."""

import functools
import re

from qhg.text.english import FUNCTION_WORDS
from qhg.text.facts.english_numerals import NUMERALS
from qhg.text.facts.grammar import Cue, Grammar, Modality, Parties, Reach

_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in (
        "cut/cut win/won pay/paid buy/bought sell/sold take/took/taken give/gave/given make/made "
        "leave/left lose/lost find/found hold/held meet/met steal/stole/stolen fall/fell/fallen "
        "rise/rose/risen break/broke/broken begin/began/begun build/built send/sent spend/spent "
        "tell/told get/got go/went/gone come/came run/ran see/saw/seen know/knew/known lay/laid "
        "choose/chose/chosen write/wrote/written shoot/shot fly/flew/flown grow/grew/grown "
        "withdraw/withdrew/withdrawn hide/hid/hidden keep/kept bring/brought lead/led "
        "strike/struck flee/fled speak/spoke/spoken catch/caught beat/beaten"
    ).split()
    for form in forms.split("/")[1:]
}
_AUXILIARIES = frozenset(
    (
        "is are was were be been being has have had will would shall should can could may might "
        "must do does did to"
    ).split()
)
# In a question, a subject follows the other auxiliaries.
_BEFORE_VERB = frozenset(
    "be been being had will would can could may might must to not never".split()
)
_DETERMINERS = frozenset("a an the its his her their any this that these those".split())
_ENDING = re.compile(r"(?<=\w\w)(?:ie[sd]|y|ying|e[sd]|e)$|(?<=\w\w\w)(?:ing|(?<!s)s)$")


@functools.lru_cache(maxsize=100_000)
def _split(word: str) -> list[tuple[str, int]]:
    stem = _ENDING.sub("", _IRREGULAR.get(word, word))
    return [(re.sub(r"([a-z])\1$", r"\1", stem), len(word))]


def _is_verb(before: str, word: str, after: str) -> bool:
    if word in FUNCTION_WORDS or before in _DETERMINERS:
        return False
    by_place = before in _BEFORE_VERB or before.endswith(("n't", "ly"))
    by_place |= after in ("a", "an", "the", "its")
    return by_place or word in _IRREGULAR or word.endswith(("ed", "ing"))


def _any(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


_NOT = r"not(?! only| just)|never(?!-)|cannot|\w+n't(?! just| only)|no longer"
_NEGATED = (
    rf"not, [\w ]{{1,20}}(?=,)|{_NOT}|no (?:plans?|intention) (?:to|of)|"
    r"no(?!-| \d| one| doubt| matter| sooner| (?:more|less|fewer) than| wonder| secret)|"
    r"without|"
    r"(?:almost|nearly)(?= \w+ed\b)|"
    r"(?:yet|unable|unlikely) to|rul\w+ out|(?:fail|refus|declin)\w* to"
)
_NEGATIVE = (
    rf"{_NOT}|no|none|nor|neither|nobody|nothing|without|yet to|fail\w*|refus\w+|declin\w+|"
    r"reject\w*|den(?:y|ie[sd]|ying|ial)|rul\w+ out|stop\w*|halt\w*|ban(?:s|n\w+)?|bar(?:s|red)?|"
    r"block\w*|lack\w*|avoid\w*|oppos\w+|against|drop\w*|skip\w*|miss(?:e[sd]|ing)?|delay\w*|"
    r"un(?!ion|it|iver|der|til|less)\w{4,}|resist\w*|end(?:s|ed|ing)?|hard|struggl\w+|doubt\w*|"
    r"wrong|keep\w*|prevent\w*|little|few|short|instead|almost|nearly|"
    r"inability|put off|urg\w+|pressing"
)
_UNTRUE = (
    r"false|untrue|not true|baseless|unfounded|groundless|a hoax|fake|fabricated|incorrect|"
    r"inaccurate|unconfirmed|unverified|debunked|nonsense|without foundation"
)
_DENY = r"den(?:y|ies|ied|ying)|dismiss(?:es|ed)|refute[sd]|dispute[sd]|reject(?:s|ed)"
_REPORT = r"(?:reports?|rumou?rs?|claims?|allegations?|speculation|story|suggestions?|accusations?)"
_DENIED_CLAUSE = (
    rf"(?:{_DENY})(?: \w+){{0,2}} that|den(?:ies|ied|y)(?= \w+ing| it \w| he | she | they )|"
    r"(?:not true|untrue|false) that|"
    r"no (?:evidence|proof|sign|indication)|(?:false(?:ly)?|wrongly) (?:claim|report)\w*"
)
_DENIED_BEFORE = (
    rf"(?:is|are|was|were|as|been|be|it|them|{_REPORT})(?: \w+ly)? (?:{_UNTRUE})(?! that)|"
    rf"(?:{_DENY}) (?:the|this|these|those|that) {_REPORT}(?! that| of)|"
    r"den(?:ies|ied|y) (?:it|this|that|them)(?=[.,\n]|$)"
)
_ALLEGED = (
    r"alleged(?:ly)?|reportedly|supposedly|(?:suspected|suspicion|accused|allegations?) of|"
    r"accus\w+(?: \S+){1,3} of|charged with|(?:said|believed|thought|appears?) to"
)
_HEARSAY = r"rumou?r\w*|speculation|alleg\w+|reportedly|supposedly|purported\w*|suspect\w*|accus\w+"
_NOT_THE_MONTH = "".join(rf"(?<!\b{word} )" for word in "in on of for since last until by".split())
_POSSIBLE = (
    rf"{_NOT_THE_MONTH}(?<!\d )(?<!-)may(?! \d)|might|could|possibly|probably|"
    r"(?<!more )(?<!less )(?<!most )(?<!as )likely to"
)
_PLAN = "plan(?:s|ned|ning)?"
_PLANNED = (
    rf"(?:{_PLAN}|intends?|expected|hopes?|threaten\w*) to|(?:is|are) (?:considering|weighing)"
)
_NO_CONDITION = "".join(
    rf"(?<!\b{word} )" for word in "even as ask asked asking see know wonder considering".split()
)
_SAY = r"sa(?:y|ys|id)|think\w*|believ\w+|claim\w*|expect\w*|warn\w*|fear\w*|threat\w*"
_ASKS = "is|are|was|were|do|does|did|has|have|had|will|would|can|could|should|may|might|must"

_CUES = [
    Cue(Modality.NEGATED, Reach.PREDICATE, _any(_NEGATED)),
    Cue(Modality.NEGATED, Reach.CLAUSE, _any("neither|nobody|no one|none of")),
    Cue(Modality.DENIED, Reach.PREDICATE, _any(rf"(?:{_DENY}) (?:\w+ )?{_REPORT} of")),
    Cue(Modality.DENIED, Reach.CLAUSE, _any(_DENIED_CLAUSE)),
    Cue(Modality.DENIED, Reach.BACK, _any(_DENIED_BEFORE)),
    Cue(Modality.DENIED, Reach.EARLIER, _any(f"{_DENIED_BEFORE}|hoax|fake news|no truth")),
    Cue(
        Modality.ALLEGED,
        Reach.CLAUSE,
        _any(r"rumou?r\w*|(?:speculation|alleg\w+) that|(?<=police )suspect"),
    ),
    Cue(Modality.ALLEGED, Reach.PREDICATE, _any(_ALLEGED)),
    Cue(Modality.POSSIBLE, Reach.PREDICATE, _any(_POSSIBLE)),
    Cue(Modality.POSSIBLE, Reach.CLAUSE, _any(r"(?:unclear|clear|known?|decided?|say) whether")),
    Cue(Modality.PLANNED, Reach.PREDICATE, _any(_PLANNED)),
    Cue(
        Modality.CONDITIONAL,
        Reach.AROUND,
        _any(
            rf"{_NO_CONDITION}if(?! you| any| there| \w+ want)|unless|provided that|"
            r"(?<![^\n])should(?=[^?\n]+,)"
        ),
    ),
]
_KEEPS = {
    Modality.NEGATED: _NEGATIVE,
    Modality.DENIED: rf"{_UNTRUE}|{_DENY}|denial|{_REPORT}|{_HEARSAY}|claim\w+|no",
    Modality.ALLEGED: rf"{_HEARSAY}|{_REPORT}|{_POSSIBLE}|{_DENY}|{_SAY}|charg\w+|report\w+|"
    r"(?:arrest|investigat|prob|su|indict)(?:e?d|ing)|trial",
    Modality.POSSIBLE: rf"{_POSSIBLE}|{_HEARSAY}|{_SAY}|can|would|likely|possible|potential\w*|"
    rf"risk\w*|consider\w*|{_PLAN}|if|whether",
    # Only the past tense makes a deed of a plan.
    Modality.PLANNED: rf"{_POSSIBLE}|{_SAY}|will|would|can|is|are|do|does|to|{_PLAN}|"
    r"consider\w*|weigh\w*|propos\w+",
    Modality.CONDITIONAL: rf"{_POSSIBLE}|{_SAY}|if|unless|would|should|can|condition\w*|risk\w*|"
    "without",
}

_NO_NAMES = frozenset("one many then since former meanwhile yesterday today".split())


def _may_be_name(word: str) -> bool:
    return len(word) > 1 and word.isalpha() and word not in _NO_NAMES


_PARTIES = Parties(
    # In lower case, only a title shows that a word is a name.
    name=re.compile(
        "|".join(
            rf"(?<=\b{title}{stop} )\w+"
            for title in ("mr", "mrs", "ms", "dr")
            for stop in ("", r"\.")
        )
    ),
    is_name=lambda word: False,
    is_person=lambda word: False,
    may_be_name=_may_be_name,
    is_agent=lambda words: _may_be_name(words[-1]),
    is_one_name=lambda first, second: False,
    is_one_foreign_name=lambda first, second: False,
    in_name=lambda word, after: False,
    endings=frozenset(
        (
            "company group bank airlines airways motors university college hospital energy steel "
            "foods holdings capital insurance technologies systems county inc inc. corp corp."
        ).split()
    ),
    trades=frozenset(),
    party=_any(
        "unions?|management|government|council|court|police|ministry|board|workers|employers?"
    ),
    generic=frozenset(
        (
            "company group firm carrier airline president official officials spokesman spokeswoman "
            "government administration report study inc inc. corp corp."
        ).split()
    ),
    pronoun=_any(
        "he|she|it|they|we|i|you|his|her|its|their|this|that|these|those|who|which|both|there"
    ),
    subject_ends=_AUXILIARIES
    | frozenset("said says in on at for with by from as and of if".split()),
    articles=frozenset({"a", "an", "the"}),
    linkers=frozenset(),
    summaries=frozenset(),
    towards=frozenset(),
    passive=frozenset({"by"}),
    speech=frozenset(),
    member=re.compile("(?!)"),
    he=_any("he|him|his"),
    she=_any("she|her"),
)

GRAMMAR = Grammar(
    split=_split,
    weight=2,
    is_verb=_is_verb,
    joints=frozenset(
        "but while whereas although though because after before despite since when which".split()
    ),
    contrasts=frozenset("but while whereas although though however after despite".split()),
    continuations=frozenset({"and"}),
    fillers=_AUXILIARIES
    | _DETERMINERS
    | frozenset(
        (
            "yet even ever also still just really actually fully formally officially immediately "
            "currently necessarily so very too as going able it he she they we i you them him us "
            "said say says of in on for at with by from and or soon well now about"
        ).split()
    ),
    prepositions=frozenset(),
    cues=_CUES,
    keeps={modality: _any(pattern) for modality, pattern in _KEEPS.items()},
    source=_any(rf"{_REPORT}(?: that)?|reported(?: that)?|claim\w+(?: that)?|rumou?red"),
    anaphor=re.compile(rf"\b(?:it|this|that|them|{_REPORT}|said|called)$|^\S+(?: \S+){{0,3}}$"),
    relay=re.compile(rf"^(?:the|this|that|such) {_REPORT}"),
    negator=_any(rf"{_NOT}|(?:fail|refus)\w* to"),
    question=_any(r"why|how(?: much| many| long)?|what|who|where|when"),
    open_question=re.compile(
        rf"(?:(?:^|(?<=[,:;?.] ))(?:{_ASKS})(?:n't)?|\bwhen (?:will|would|can|could|might)|"
        r"\bwhether|\bhow (?:soon|likely|close)|\b(?:odds|chances?) (?:that|of))\b"
        r"(?:(?!\b(?:after|because|since|despite|now that)\b)[^?:;])*|"
        r"^.*\b(?:is (?:it|that|this) true|true or false)"
    ),
    subjectless=re.compile("(?!)"),
    consequence=_any("will|would|won't|shall|can"),
    parties=_PARTIES,
    numerals=NUMERALS,
)
