"""The Chinese cue words."""

import functools
import re

from qhg.text.facts.chinese_numerals import NUMERALS
from qhg.text.facts.chinese_parties import PARTIES
from qhg.text.facts.grammar import Cue, Grammar, Modality, Reach
from qhg.text.facts.rumours import refutes_its_opening
from qhg.text.word_classes import WordClass, word_class

_UNIT = re.compile(r"[a-z\d][!-~]*|.", re.DOTALL)
_AUXILIARIES = frozenset("将 将会 会 要 已 已经 即将 正在 拟 可能 全面 正式 大幅 全部 再次".split())
_CONTRASTS = "但 但是 却 然而 不过 对此 目前 随后 引发 让 令 实际上 事实上 记者 经".split()
# jieba's dictionary lists these as something else.
_VERBS = frozenset(
    "同意 涨价 降价 裁员 上市 罢工 辞职 道歉 获批 获刑 融资 胜诉 败诉 退市 起火 盈利 暂停".split()
)


@functools.lru_cache(maxsize=100_000)
def _split(word: str) -> list[tuple[str, int]]:
    return [(unit, len(unit)) for unit in _UNIT.findall(word)]


def _is_verb(before: str, word: str, after: str) -> bool:
    listed = word in _VERBS or word_class(word) in (WordClass.VERB, WordClass.IDIOM)
    listed |= len(word) == 4 and word_class(word[:2]) is WordClass.VERB  # 发生爆炸
    return listed or after == "了" or before in _AUXILIARIES


# The exceptions only look negative, or ask: 不断, 会不会.
_NOT = (
    "(?<!不得)(?<!能(?=不能))(?<!会(?=不会))(?<!是(?=不是))(?<!要(?=不要))(?<!有(?=没有))"
    "(?:不(?![仅但断少久错管论止只光料禁妨乏得惜愧幸法]|同(?!意)|过(?!关)|约而同|动产|锈钢)"
    "|不得(?![不已])"
    "|未(?!来|成年|免)|没(?!收|想到|错|多久)|无(?!论|疑|数|人[机车驾]|线|锡|限|比|奈))"
)
_MODAL = (
    "(?:有|能够?|会|可能|可以?|应该?|应当|该|再|曾|予以?|愿意?|要|法|办法|需要?|必|肯|敢|许|准|宜|"
    "是|打算|存在|太|(?<=无)意)*"
)
_NEGATIVE = (
    f"{_NOT}|原[定计本]|延期|改期|[非别勿莫难拒禁缺否零失停免防避撤]|取消|放弃|告别|退出|终止|推迟|暂缓|搁置|落空|落选|"
    "驳回|反对|错过|摆脱|告吹|破裂|流产|受阻|杜绝|排除|尚待|有待|迟迟|谢绝|差点|险些"
)
_HEARSAY = (
    "网传|(?<![数证依根收票论占单])据[传称说]|传闻|传言|谣传|盛传|风传|流传|疯传|坊间|网曝|外传|"
    "(?<![^，。\n])传(?![统播承递输奇媒感染来出说达给记授送])|"
    "有(?:消息|网帖|帖子|文章|视频|自媒体)(?:发[帖文])?(?:声?称|爆料|说)|"
    "(?<![^，。\n])(?:网上)?有[^，。\n]{1,5}(?:声称|宣称|爆料)"
)
# What such a source tells is no fact, whether or not the article goes on to refute it.
_POST = (
    "视频|截图|帖子?|[热网博长]文|推文|短信|语音|录音|聊天记录|启事|词条|段子|爆料|广告|传单|"
    "账号|博主|主播|自媒体|营销号|网[友民]|群里|朋友圈|[篇有][^，。\n]{0,4}文章|[则条段][^，。\n]{0,10}(?:消息|”)"
)
_TELLS = "(?:[里中上]|发[帖文]|都|还|却|则)*(?:[声宣自]?称|写[道着]|爆料|断言|说(?![明法了的]))"
_POSTED = f"(?:{_POST}){_TELLS}|(?:{_POST})[^，。\n]{{1,6}}，[称说](?![明法了的])"
# The claim comes first, and its source is named afterwards.
_RETOLD = (
    f"(?<![^，。？！”—\n])(?:这样?一?[条则段篇张份个种句类]|类似|此类)[^，。\n]{{0,10}}?(?:{_POST}|说法|消息|照片|图片|话)|"
    f"(?<![^，。？！”—\n])[^，。\n]{{0,12}}(?:{_POST}|文章)[^，。\n]{{0,3}}(?:这样|如此|这么)|"
    f"(?<=”)的?(?:{_POST}|说法)"
)
_UNTRUE = (
    "不实(?![用际惠施行现]|[信消]息|言论)|不属实|失实|子虚乌有|无中生有|无稽之谈|站不住脚|"
    "(?:[是系为属]|凭空|恶意)(?:一[条则个]|作者|网络|网[民友]|人为)?"
    "(?:谣[言传]|不实|假消息|假新闻|假的|误[传读]|虚假[信消]息|捏造|杜撰|编造|伪造|造谣|虚构|诽谤|污蔑)|"
    "[并绝]无此事|没有?这回事|捕风捉影|不真实|并不存在(?=[，。])|(?:[毫没][无有]|缺乏)(?:事实|科学|任何)?[依根]据|(?:不是|并非)(?:事实|如此)|"
    "(?:没有|[并暂]无|不存在)(?:[此这][类种一]?|相关|上述|该)(?:计划|打算|安排|情况)|(?<=[：？])假的|"
    "与(?:事实|实际)(?:情况)?(?:严重|完全|并)?不符|不符合(?:事实|实际)|"
    "不准确|(?:未经|未获|未得到|无法|尚待|有待)(?:官方)?[证核]实"
)
_QUOTED = "流传|(?<=”)的?(?:消息|照片|视频|截图|帖子|短信)"
_CANCEL = "取消|放弃|搁置|终止|叫停"
_DENY = "(?:否认|辟谣|驳斥|反驳)"
# Words that show that something told earlier is false, whatever their place in the sentence.
_DEBUNK = (
    "谣言|[造辟]谣|澄清|假(?:消息|新闻)|不实[信消]息|[误讹]传|误读|摆拍|恶搞|旧闻|纯属|查无此|"
    "移花接木|张冠李戴|断章取义|以讹传讹|(?:ai|软件|后期|剪辑)(?:合成|拼接)|"
    "(?:从未|没有|未)(?:发布|发出|下发|出台|[作做]出|说)过|(?:不要|切?勿)轻信|"
    f"{_DENY}[^，。\n]{{0,12}}(?:传[闻言]|说法|消息|报道|此事)"
)
_FORECAST = "(?:业[内界]|外界|市场|人士|专家|学者|分析师?|机构)(?:普遍|则|还)?(?:预[计测期判]|估计)"
_ALLEGED = "涉嫌|疑似|被(?:指控?|控|疑|传|[质怀]疑|举报|曝(?!光))|疑[因为遭]|涉疑"
_CLAIMS = (
    "怀疑|猜测|推测|指控|指责|控诉|(?:举报|投诉)，?称|主张(?=[该其])|担心|担忧|误以为|"
    "(?:(?:不少|很多|许多|有些?)(?:人|网友)|有观点)(?:都?[认以]为)"
)
_POSSIBLE = "(?<![不尽])可能(?!性)|或将|或已|或许|或会|或于|也许|看样子|估计|恐将|恐怕|有望|大概率"
_PLANNED = (
    "(?<![模虚草比])拟(?!定)|打算|考虑(?!到)|预计|(?<=[正还也并已])计划|"
    "酝酿|(?<![的该项一])计划(?=[于在将到明今下本年])"
)
_AIMS = (
    "力争|争取|力求|期望|设想|试图|谋求|寻求|[倡建提]议|呼吁|申请(?=[将把在])|"
    "想(?=[把在让用给靠要])"
)
_DRAFT = "草案|意见稿|[提议]案"
_IF = (
    "如果|假如|倘若|如若|假设|(?<![的主])要是|一旦|除非|否则|不然|万一|只要|只有(?=[^。\n]{2,30}才)|"
    "(?<![宛仿般])若(?![干非隐])|"
    "(?<![^，。；：\n])如(?=[未不无遇]|发现|出现)"
)
_DENIED_BEFORE = f"{_UNTRUE}|{_DENY}(?=了?(?:[，。：；称该此这]|上述|$))"
_CLAUSE = "[^，。？！：；,?!]"
_WH = "为何|为什么|为啥|缘何|何以|如何|怎么样?|怎样|凭什么|有何|什么|哪[些个里儿家]?|多少|谁"
_WHETHER = "是否|能否|会否|可否|有无|有没有|(?P<a>[是会能该要应可需值])不(?P=a)"
_WILL = "[会能要该将还]|真的|可以"


def _cue(modality: Modality, reach: Reach, pattern: str, before_verb: bool = False) -> Cue:
    return Cue(modality, reach, re.compile(pattern), before_verb)


_CUES = [
    _cue(Modality.NEGATED, Reach.PREDICATE, f"(?:{_NOT}|并非|绝非|切勿|切莫|请勿){_MODAL}+(?!的)"),
    _cue(Modality.NEGATED, Reach.PREDICATE, "(?:拒绝|禁止|严禁|难以|放弃|暂缓)(?![的了])"),
    _cue(Modality.NEGATED, Reach.PREDICATE, "差点儿?|险些"),
    _cue(Modality.NEGATED, Reach.CLAUSE, f"(?:{_CANCEL})了?(?={_CLAUSE}{{2,20}}计划)"),
    _cue(
        Modality.NEGATED,
        Reach.BACK,
        f"的?计划[已被经]*(?:{_CANCEL})|的?可能性(?:不大|[很较极][小低])",
    ),
    _cue(Modality.NEGATED, Reach.CLAUSE, "原(?:定于?|计划于?|打算|本应)"),
    _cue(Modality.DENIED, Reach.CLAUSE, f"{_DENY}了?+(?![，。：；称])"),
    _cue(Modality.DENIED, Reach.CLAUSE, "(?:没有|无)(?:任何)?(?:证据|迹象)(?:表明|显示|证明)"),
    _cue(Modality.DENIED, Reach.BACK, _DENIED_BEFORE),
    _cue(Modality.DENIED, Reach.EARLIER, f"{_DEBUNK}|{_DENIED_BEFORE}"),
    _cue(Modality.ALLEGED, Reach.SENTENCE, _HEARSAY),
    _cue(Modality.ALLEGED, Reach.SENTENCE, _POSTED),
    _cue(Modality.ALLEGED, Reach.BACK, _RETOLD),
    _cue(Modality.ALLEGED, Reach.PREDICATE, _ALLEGED),
    _cue(Modality.ALLEGED, Reach.CLAUSE, f"(?<![被不的述项关])(?:{_CLAIMS})(?![了的人者信书])"),
    _cue(Modality.ALLEGED, Reach.BACK, "的(?:猜测|传闻|传言|谣言)"),
    _cue(Modality.POSSIBLE, Reach.PREDICATE, _POSSIBLE),
    _cue(Modality.POSSIBLE, Reach.CLAUSE, _FORECAST),
    _cue(Modality.POSSIBLE, Reach.PREDICATE, f"(?:面临|存在)(?={_CLAUSE}{{2,10}}风险)"),
    _cue(Modality.POSSIBLE, Reach.PREDICATE, "[或恐疑]", before_verb=True),
    _cue(Modality.POSSIBLE, Reach.PREDICATE, _WHETHER),
    _cue(Modality.PLANNED, Reach.PREDICATE, _PLANNED),
    _cue(Modality.PLANNED, Reach.SENTENCE, f"(?:{_DRAFT})[）)》]*还?(?:提出|规定|明确|要求)"),
    _cue(Modality.PLANNED, Reach.PREDICATE, "计划|准备|希望|有意|欲", before_verb=True),
    _cue(
        Modality.PLANNED,
        Reach.CLAUSE,
        f"(?<![的项条些点该和])(?:{_AIMS})(?![的了书人者稿到被已下])",
    ),
    _cue(Modality.PLANNED, Reach.CLAUSE, "提出(?=，?[把给将在用要对为到])"),
    _cue(Modality.CONDITIONAL, Reach.AROUND, f"(?:{_IF})(?![你您想说问要]|我们|大家)"),
    _cue(Modality.CONDITIONAL, Reach.AROUND, "(?:的话|的前提下)(?=，)"),
    _cue(
        Modality.CONDITIONAL, Reach.AROUND, "(?<![目是])的(?=，(?:将|一律|予以|应当|可以?处|处以?))"
    ),
]
_KEEPS = {
    Modality.NEGATED: _NEGATIVE,
    Modality.DENIED: f"{_UNTRUE}|{_DENY}(?!了?(?:什么|哪些))|谣言?|不实|假消息|澄清|被传|真相|说法|"
    f"质疑|爆料|帖子|(?:报道|媒体?|网站)(?:声?称|报道)|{_HEARSAY}|{_QUOTED}|{_DEBUNK}",
    Modality.ALLEGED: f"{_HEARSAY}|{_UNTRUE}|{_DENY}|[涉疑传曝称或谣]|被[指控诉]|指[控责]|爆料|"
    f"举报|投诉|可能|回应|澄清|考虑|[认以]为|(?<!怎么)说(?!了)|热搜|{_POST}|{_QUOTED}|{_CLAIMS}",
    Modality.POSSIBLE: f"{_DENY}|[或恐疑传拟若曝]|可能|也许|有望|似乎|看样子|估计|"
    "预[计测警期]|风险|担[心忧]|警告|如果|面临|认为|考虑|准备|概率",
    Modality.PLANNED: "[拟将要会想欲或能传望曝]|有意|计划|打算|考虑|预[计测期]|准备|筹划|"
    f"酝酿|目标|概率|{_DRAFT}|征求意见|{_AIMS}|提出|应",
    Modality.CONDITIONAL: f"{_IF}|可能|[或恐才]|威胁|条件|的话|情况下|前提",
}

GRAMMAR = Grammar(
    split=_split,
    weight=1,
    is_verb=_is_verb,
    joints=frozenset("但 但是 却 而 而是 后 之后 然而 不过".split()),
    contrasts=frozenset(_CONTRASTS),
    continuations=frozenset("并 并且 且 又 还 同时 甚至 继而 进而".split()),
    fillers=frozenset(
        (
            "的 了 着 过 是 有 会 将 要 能 再 被 也 都 还 就 已 已经 很 太 更 最 得 地 所 任何 "
            "完全 正式 真正 直接 进行 作出 做出 予以 得到 进一步 立即 马上 及时 明显 实际 随意 "
            "轻易 一直 一定 那么 这么 称 表示 说 认为 消息 说法 传闻 传言 回应 是否 继续 出现 发生 "
            "澄清 辟谣 的话 同比 环比 原本 依法 大力"
        ).split()
    ),
    prepositions=frozenset(
        "在 与 和 同 跟 向 对 从 把 给 为 于 按 按照 以 因 因为 由 系 就 对此 通过".split()
    ),
    cues=_CUES,
    keeps={modality: re.compile(pattern) for modality, pattern in _KEEPS.items()},
    source=re.compile(
        f"{_HEARSAY}|(?:消息|报道|媒体?|文章|视频|帖子?)(?:声?称|说|指出?|显示)|爆料|声称|传出|"
        "(?:对于|针对|关于|就)(?=[^，。]+(?:一事|说法|消息|传[闻言]))"
    ),
    anaphor=re.compile(
        "[该此这]|上述|相关|有关|网传[消信内]|^.{0,12}(?:回应|表示|称|予以|发文|公开|出面|声明).{0,8}$|^.{0,5}$"
    ),
    relay=re.compile(
        "^[^，]*(?:这样|这[条则一]|类似|此类)的?.{0,2}(?:[消信]息|短信|说法|视频|帖子|通知)"
    ),
    negator=re.compile(f"{_NOT}{_MODAL}|拒绝"),
    question=re.compile(
        f"(?:有何|有什么|有哪些|有多|(?:什么|哪些|怎样的?|何种))(?:影响|变化|不同|意义|作用|问题|风险)|{_WH}|{_WHETHER}|何时|[吗呢]"
    ),
    open_question=re.compile(
        f"(?:{_WHETHER}|何时(?!{_CLAUSE}*的？)|什么时候|多久|才能){_CLAUSE}*"
        # 甲表示…，是否属实 doubts the claim, but takes for granted that 甲 made it.
        "|(?<![^。？！])(?:(?!(?<!媒体|网友|消息)(?:表示|提醒|指出|强调))[^。？！])*"
        "(?:是真的|是真是假|真相(?:是什么|如何)|属实|可信|当真|确有其事|真的假的)"
        # 吗 asks from the modal verb on, or about a whole clause unless it only asks for a verdict.
        f"|(?:{_WILL}){_CLAUSE}*[吗么]？"
        f"|(?<!{_CLAUSE})(?:(?!{_WILL}){_CLAUSE})*"
        "(?<!合理|值得|划算|合法|公平|重要|有用)(?<![好对值])吗"
        # A bare question mark doubts a statement only when another question follows.
        f"|(?<!{_CLAUSE})(?:(?!{_WH}){_CLAUSE})*？(?=.)"
    ),
    subjectless=re.compile(
        "(?:为何|为什么|如何|怎样|却)(?!回应)|"
        "将?..了?(?:多少|哪些|什么)(?<![有是]多少|[有是]哪些|[有是]什么)"
    ),
    consequence=re.compile("[将会就则才可即便须](?!发现)|只[能得好]|需要|应当"),
    parties=PARTIES,
    numerals=NUMERALS,
    refutes_its_opening=refutes_its_opening,
)
