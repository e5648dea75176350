"""How Chinese names people and bodies."""

import re
from collections.abc import Sequence

from qhg.text.facts.grammar import Parties
from qhg.text.segmentation import dictionary_tags
from qhg.text.word_classes import NAMES, NOUNS, WordClass, word_class

_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余杜叶程魏苏吕"
    "丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵武钱戴"
)
# The characters that usually spell foreign names.
_SOUNDS = frozenset(
    "阿埃艾奥巴贝比波伯布茨达德蒂迪多恩尔菲费夫弗福戈格哈赫霍基吉杰卡凯科克库拉莱兰勒雷里利莉列"
    "琳卢鲁伦罗洛马玛曼梅蒙米莫姆娜纳内妮尼涅诺帕佩皮普奇乔切萨塞桑瑟森什斯索塔泰坦特提托娃瓦"
    "维沃乌西希谢娅亚耶伊扎兹佐"
)
# jieba's dictionary lists these as names, or they are Latin words that name nothing.
_NOT_NAMES = frozenset(
    "上市 城市 扎堆 扎根 波及 多国 四国 东西 普及 长大 离京 王座 高喊 中国 ai app ipo".split()
)
_ENDINGS = frozenset(
    (
        "公司 集团 科技 银行 航空 汽车 地铁 大学 学院 中学 小学 医院 电子 电器 能源 药业 制药 "
        "证券 保险 基金 资本 地产 置业 物流 快递 食品 乳业 传媒 影业 矿业 煤矿 化工 钢铁 电力 "
        "实业 股份 控股 酒店 超市 物业 公交 俱乐部"
    ).split()
)
_TRADES = frozenset("教育 体育 文化 健身 咖啡 视频 网络 游戏 出行 航运 机械 生物 旅游 餐饮".split())
_PARTY = re.compile(
    "(?:[^地东西南北上下前后远配立平处官双]方|[^布格全开结僵骗]局|.[厅队者师商某]|[^裁动全]员|"
    "[法检医剧务]院|[工协员事联学金]会|[市居村农网股]民|[用商住客租储]户|[乘顾游旅租]客|"
    "[男女妻儿]子|[父母]亲|[男女网]友|[原被]告|[事市县校局部家]长|总[统理裁]|[务出]所|"
    "政府|企业|学校|学生|医生|业主|房东|[民交]警|丈夫|女儿|司机|员工|工人|先生|女士|经理|商家|"
    "[选歌]手|专家|教练|管理层|部门|机构|[责始言资]人)$"
)


def _is_name(word: str) -> bool:
    kind = word_class(word)
    person = kind is WordClass.PERSON and word[0] in _SURNAMES
    proper = person or kind in (WordClass.PLACE, WordClass.LATIN)
    return proper and len(word) > 1 and word not in _NOT_NAMES


def _is_person(word: str) -> bool:
    unknown = word_class(word) in (WordClass.PERSON, WordClass.UNLISTED)
    return unknown and len(word) in (2, 3) and word[0] in _SURNAMES


def _may_be_name(word: str) -> bool:
    listed = word_class(word) in (WordClass.PERSON, WordClass.OTHER_NAME) and len(word) > 2
    return listed or _is_name(word) or _is_person(word)


def _is_agent(words: Sequence[str]) -> bool:
    """A person, or a name with the word for its trade: 泰禾农牧."""
    last = words[-1]
    if _is_person(last) or len(words) > 1 and _is_person(words[-2] + last):
        return True
    coined = word_class(words[0]) in (WordClass.PERSON, WordClass.UNLISTED) or last in _TRADES
    foreign = word_class(last) is WordClass.PERSON and len(last) > 2
    return foreign or coined and [len(word) for word in words] == [2, 2]


def _is_one_name(first: str, second: str) -> bool:
    """A surname and a given name, or a place and its kind: 顾|崇山, 栖霞|湾."""
    if len(first + second) == 2 and word_class(second) in NAMES:  # A coined name: 钧|陶.
        tag = dictionary_tags().get(first, "x")  # A plain word is no part of it: 对|华, 传承人|佟.
        return not first.isascii() and tag != "n" and tag[0] not in "cdfkmpruv"
    if len(first) == 1 and word_class(first) is word_class(second) is WordClass.PERSON:
        return True  # 泽|连斯基
    if len(second) == 1:
        return second in "湾县市区镇村山河湖岛路厂" and word_class(first) in NAMES
    return first in _SURNAMES and len(first + second) == 3 and word_class(second) in NAMES


def _is_one_foreign_name(first: str, second: str) -> bool:
    kinds = word_class(first), word_class(second)  # Two listed names are two: 特斯拉|马斯克.
    unknown = WordClass.UNLISTED in kinds or len(second) == 1 and kinds[1] in NOUNS
    return unknown and kinds[0] in NAMES and _SOUNDS.issuperset(first[-2:] + second[:2])


def _in_name(word: str, after: str) -> bool:
    """As 供水 is in 供水公司, and 教育 in 启航教育获评…"""
    tag = dictionary_tags().get(word)
    if after in _ENDINGS or _PARTY.search(after):
        return tag == "vn" or tag == "v" and after in ("公司", "部门", "机构", "人员")
    ends_subject = bool(after) and word_class(after) in (WordClass.VERB, WordClass.FUNCTION)
    return word in _TRADES or tag == "vn" and ends_subject


PARTIES = Parties(
    name=re.compile(
        f"(?<=《)[^《》]+(?=》)|[{_SURNAMES}](?:某|先生|女士)|法院|[俄美日韩英德乌印](?=方)|"
        r"[a-z]{2,} ?\d[\d.]*+(?![,%万亿年月日个])"  # A model's number.
    ),
    is_name=_is_name,
    is_person=_is_person,
    may_be_name=_may_be_name,
    is_agent=_is_agent,
    is_one_name=_is_one_name,
    is_one_foreign_name=_is_one_foreign_name,
    in_name=_in_name,
    endings=_ENDINGS,
    trades=_TRADES,
    party=_PARTY,
    generic=frozenset(
        (
            "公司 集团 股份 控股 企业 厂商 记者 笔者 负责人 学校 男子 女子 政府 员工 工作人员 "
            "患者 伤者 官方"
        ).split()
    ),
    pronoun=re.compile("[他她它其该这此我你]|[两二三]人|两者|双方|自己|对方|[前后]者"),
    subject_ends=frozenset(
        (
            "在 与 和 同 跟 向 对 从 把 给 为 于 按 以 因 就 被 将 已 已经 则 也 都 还 却 并 不 未 "
            "尚未 没有 是 通过 据 根据 随着 由于 因为 对于 关于 针对 正 正在 仍 曾 拟"
        ).split()
    ),
    articles=frozenset("有"),
    linkers=frozenset("的"),
    summaries=frozenset(
        (
            "情况 问题 消息 好消息 当下 事 事件 行为 现象 方式 态势 局面 情形 决定 任务 工作 活动 "
            "成绩 通知 视频 股权 股份 目标 过程 时候 同时"
        ).split()
    ),
    towards=frozenset("对 向 给 替".split()),
    passive=frozenset("被 遭 遭到".split()),
    speech=frozenset("表示 称 声称 说 回应 宣布 透露 强调 指出 认为 呼吁".split()),
    member=re.compile(
        "[^在向对与和，]{0,12}?(负责人|总[监裁]|经理|员工|高管|主管|董事|[行院校]长|委员(?!会)|教授|学生|"
        "[父母]亲|[妻儿]子|女儿|丈夫|分[公行店院校部]|子公司|支行|[院校厂]区)"
    ),
    he=re.compile("(?<![其吉])他(?![们人])"),
    she=re.compile("她"),
)
