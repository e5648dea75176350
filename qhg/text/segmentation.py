"""Chinese word segmentation with jieba, keeping numbers and names whole."""

import functools
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from qhg.text.folding import HAN
from qhg.text.punctuation import is_punctuation
from qhg.text.sentences import split_sentences

SEGMENTER = "jieba"

_LETTER = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
# What jieba would cut apart: -12.5%, 1,200万, 3:0, GPT-4o, C++. A hyphen after a digit is a range.
_WHOLE_WORD = re.compile(
    rf"(\d\d?(?=\.[{_LETTER}]{{2}})|"  # A list's number is no part of the name after it.
    rf"(?:(?<![{_LETTER}\d%年月日万亿-])[-−](?=\d))?"
    rf"(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|[{_LETTER}\d]+)"
    rf"(?:[-.&'][{_LETTER}\d]+|(?<=\d)[:/~]\d+)*"
    r"(?:(?<=\d)(?:[%‰]|[多余]?[百千]?[万亿]+|千(?![克米瓦卡]))|\+{1,2}(?!\w))?)",
    re.ASCII,
)
# jieba takes time quadratic in a run of unknown characters. No real sentence is this long.
_LONGEST_RUN = 2000
_NAME_DOTS = "·•・"
_HAN_WORD = re.compile(f"[{HAN}]+")
_ENDS_LATIN = re.compile(rf"[{_LETTER}0-9%+]$")
_STARTS_LATIN = re.compile(rf"-?[{_LETTER}0-9]")
# Characters that spell foreign names by sound; jieba often cuts such a name in the middle.
TRANSLITERATING = frozenset(
    "阿埃艾爱安昂奥巴拜班保鲍贝本比彼宾波伯博布查达戴丹道德登迪蒂丁杜顿多厄恩尔法菲费芬弗夫福盖冈戈格根古"
    "哈海汉豪赫亨华霍基吉加贾杰金卡凯坎康考柯科克肯库奎拉莱兰朗劳勒雷蕾里丽利莉林琳卢鲁伦罗洛马玛迈麦曼梅"
    "蒙米密摩莫默姆穆纳娜奈南内尼妮宁纽努诺欧帕潘佩彭皮珀普奇齐乔切琼瑞萨塞赛桑瑟森沙莎尚施史舒斯丝思松苏"
    "索塔泰坦汤唐特提廷图托瓦旺威薇韦维温文沃乌西希夏谢辛休逊雅亚扬耶伊因尤约泽扎詹兹佐隆曼茨"
)


@functools.cache
def _dictionary() -> tuple[Any, dict[str, str]]:
    """jieba's tokenizer and tags, from one reading of its dictionary.

    That is quicker than jieba's own cache, and writes nothing to a folder that users share.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # jieba imports the deprecated pkg_resources.
        import jieba
    tokenizer = jieba.Tokenizer()
    with tokenizer.get_dict_file() as dictionary:
        fields = dictionary.read().decode("utf-8").split()
    words, counts = fields[0::3], list(map(int, fields[1::3]))
    tokenizer.FREQ = {word[:end]: 0 for word in words for end in range(1, len(word))}
    tokenizer.FREQ.update(zip(words, counts, strict=True))
    tokenizer.total, tokenizer.initialized = sum(counts), True
    return tokenizer, dict(zip(words, fields[2::3], strict=True))


def dictionary_tags() -> dict[str, str]:
    """The part-of-speech tag of each word in jieba's dictionary."""
    return _dictionary()[1]


def dictionary_words(text: str) -> list[str]:
    """jieba's words with no guess at unknown ones, for a few characters."""
    return list(_dictionary()[0].cut(text, HMM=False))


def jieba_words(text: str) -> list[str]:
    """Plain jieba, less the white space that it emits as tokens."""
    cut = _dictionary()[0].cut
    pieces = (text[at : at + _LONGEST_RUN] for at in range(0, len(text), _LONGEST_RUN))
    return [word for piece in pieces for word in cut(piece) if not word.isspace()]


def segment(text: str) -> list[str]:
    """Returns the words of cleaned text, spelled as the text spells them."""
    words: list[str] = []
    for index, piece in enumerate(_WHOLE_WORD.split(text)):
        words += [piece] if index % 2 else _join_dotted_names(jieba_words(piece))
    return _join_repeats(words)


def _join_repeats(words: list[str]) -> list[str]:
    """jieba cuts 会不会 and 能不能 in two, and likewise a name that doubles a rare character."""
    joined: list[str] = []
    for word in words:
        doubles = len(word) == 1 and joined[-1:] == [word] and _HAN_WORD.match(word)
        if doubles or joined and word == "不" + joined[-1]:
            word = joined.pop() + word
        joined.append(word)
    return joined


def _join_dotted_names(words: list[str]) -> list[str]:
    if not any(word in _NAME_DOTS for word in words):
        return words
    joined: list[str] = []
    for word in words:
        if joined and _HAN_WORD.fullmatch(word) and _continues_name(joined, word):
            word = joined.pop() + word
            if word[0] in _NAME_DOTS:
                word = joined.pop() + word
                while joined and TRANSLITERATING.issuperset(joined[-1] + word[0]):
                    word = joined.pop() + word
        joined.append(word)
    return joined


def _continues_name(before: list[str], word: str) -> bool:
    if before[-1] in _NAME_DOTS:
        return len(before) > 1 and bool(_HAN_WORD.match(before[-2]))
    dotted = any(dot in before[-1] for dot in _NAME_DOTS)
    return dotted and TRANSLITERATING.issuperset(before[-1][-1] + word)


def needs_space(left: str, right: str) -> bool:
    """Latin words that touch are one token, so two in a row had a space between them."""
    return bool(_STARTS_LATIN.match(right) and _ENDS_LATIN.search(left))


def join_words(words: Sequence[str], spaced: Callable[[str, str], bool] = needs_space) -> str:
    """The inverse of `segment`."""
    return "".join(
        " " + word if index and spaced(words[index - 1], word) else word
        for index, word in enumerate(words)
    )


def segment_sentences(text: str) -> list[list[str]]:
    """Returns the sentences of cleaned text as lists of words."""
    sentences = map(segment, split_sentences(text))
    return [words for words in sentences if not all(map(is_punctuation, words))]
