"""Removes what posts and Markdown add to text: links, emphasis, hashtags and emoticons.

What goes leaves a space, so that the numbers on its two sides stay apart.
"""

import re

from qhg.text.folding import HAN
from qhg.text.grammar import opens_with_predicate

_URL_PART = r"[A-Za-z0-9_~:/?#@!$&*+,;=%.-]"
_URL = (
    r"(?:(?i:https?|ftp)[:：]//|(?<![A-Za-z0-9.@-])(?:www\.|"
    r"[A-Za-z0-9.-]{1,60}\.(?:com|cn|net|org|gov|edu|io|co|ly|me|tv)/(?=[A-Za-z0-9?])|"
    r"[A-Za-z0-9._+-]{1,60}@(?=[A-Za-z0-9-]{1,60}\.[a-z]{2})))"
    rf"(?:{_URL_PART}|\({_URL_PART}{{1,60}}\)|(?<=[/=])[{HAN}]{{1,20}}(?=[/&]|\.html?))*"
    r"[A-Za-z0-9_/=#)-]"
)
_LINK = re.compile(
    rf"(?:(?:网页|原文|详情|视频)?(?:链接|网址)[:：] ?)?"
    rf"(?:[(（<【\[] ?{_URL} ?[)）>】\]]|{_URL})|O?网页链接"
)
_MAY_LINK = re.compile(r"[/@]|www\.|网页链接")
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,100}\)){0,2000}+\)"
_IMAGE = re.compile(rf"!\[[^\[\]\n]{{0,300}}\]{_TARGET}|\[img\][^\[\n]{{0,2000}}\[/img\]")
_LABELLED_LINK = re.compile(rf"\[([^\[\]\n]{{0,300}})\](?![(][{HAN}]){_TARGET}")
_STRUCK_OUT = re.compile(r"(?<!~)~~(?=[^~\s])[^~\n，。]{1,100}~~(?!~)")
_EMPHASIS = re.compile(
    r"(?<![*`])(\*{2,3}|`{1,3})(?=[^\s*`])([^*`\n]{1,300})\1(?![*`])|"
    r"(?<![A-Za-z0-9*_])(\*|__)(?=[^\s*_])(?!ST)([^*_\n]{1,100})(?<! )\3(?![A-Za-z0-9*_])"
)
_HEADING = re.compile(r"^ {0,3}#{1,6} +(.*)$", re.MULTILINE)
_LINE_MARKUP = re.compile(r"^ {0,3}(?:(?:> ?)+(?![\d>])|[-*_=]{3,} *$|```\w*$)", re.MULTILINE)
_BULLET = re.compile(r"^ {0,8}(?:[-*+] (?![\d ])|[•●▪■◆►▶] ?)", re.MULTILINE)
_EMOTICON = re.compile(
    "[\U0001f000-\U0001faff\u2600-\u2604\u2607-\u263f\u2648-\u27bf\u2b50\u2b55\u20e3]+|"
    rf"\[(?:\^?\d{{1,3}}|/?(?:cp|b|url)|[Dd]oge|emoji\w{{0,9}}|[a-z]{{0,4}}[{HAN}]{{1,4}}[a-z]{{0,4}})\]"
    r"(?!的)|\[(?:good|ok|OK|awsl|smile|cry|lol)\]|"
    r"[(（][^\s()（）]{0,5}[\^▽ω∀￣´ﾟ╯≧∩][^\s()（）\d]{1,6}[)）]|\^_*\^|\bT_T\b|"
    rf"(?<![^\s{HAN}。！])[:;]-?[)D](?![A-Za-z0-9])"
)
_TOPIC = r"(?<![A-Za-z*])[#＃](?![\d\s]+[^\w#]|\s)([^#＃\n，。]{1,40})(?<!\s)[#＃]"
_TOPICS = re.compile(rf"(?:{_TOPIC} ?)+")
_TRAILING_TAGS = re.compile(r"(?<=[。！？.!?])(?: {0,3}#[^\W\d]\w{0,30}){1,20} *$", re.MULTILINE)
_SIGN = re.compile(rf"(?<![\w&#])#(?=[^\W\d]\w)|(?<![A-Za-z0-9])(?://)?@(?=[A-Za-z{HAN}])")


def strip_links(text: str) -> str:
    text = _LABELLED_LINK.sub(lambda link: _apart(link, link[1]), _IMAGE.sub(" ", text))
    if _MAY_LINK.search(text):
        text = _LINK.sub(" ", text)
    text = _EMOTICON.sub(" ", _STRUCK_OUT.sub(" ", text))
    text = _EMPHASIS.sub(lambda marked: _apart(marked, marked[2] or marked[4]), text)
    text = _BULLET.sub("\n", _LINE_MARKUP.sub("", _HEADING.sub(r"\n\1\n", text)))
    return _SIGN.sub("", _TRAILING_TAGS.sub("", _TOPICS.sub(_topics, text)))


def _apart(match: re.Match[str], words: str) -> str:
    before, after = (
        match.string[match.start() - 1 : match.start()],
        match.string[match.end() : match.end() + 1],
    )
    left, right = (before + words[:1]), (words[-1:] + after)
    return (
        " " * (len(left) == 2 and left.isdecimal())
        + words
        + " " * (len(right) == 2 and right.isdecimal())
    )


def _topics(match: re.Match[str]) -> str:
    """A topic that is part of a sentence keeps its words. One that stands outside is a label."""
    before = match.string[max(match.start() - 4, 0) : match.start()].rstrip(" \u3000")
    after = match.string[match.end() : match.end() + 12]
    is_outside = not before or before[-1] in "\n。！？!?】"
    is_whole_text = not before and not after
    if is_outside and not is_whole_text and not opens_with_predicate(after):
        return " "
    return _apart(match, "、".join(re.findall(_TOPIC, match[0])))
