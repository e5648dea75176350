"""The text that a reader would see of HTML, however many times it was escaped."""

import html
import re
from collections.abc import Mapping

from lxml import etree

_BLOCK_TAGS = frozenset(
    "article aside blockquote dd div dl dt figure footer h1 h2 h3 h4 h5 h6 header hr li main ol p "
    "pre section table td th tr ul".split()
)
_HIDDEN_TAGS = frozenset(
    "audio button del figcaption head iframe nav noscript rp rt s script select strike style svg "
    "template textarea title video".split()
)
_INLINE_TAGS = frozenset("a b body br em font html i img span strong tbody u wbr".split())
_TAG = re.compile(
    r"<(?:(?P<closes>/)?(?P<name>[A-Za-z][A-Za-z0-9:-]{0,30})"
    r"(?:\s*/?>|(?P<attributes>\s[^<>=]{1,80}=|(?:\s+[a-z-]{1,20}){1,5}>))|!--|[!?](?i:doctype|xml))?"
)
# What follows a tag that an article is about.
_MENTION = re.compile(r"\s?(?:标签|標籤|元素|标记|(?:tag|element)s?\b|(?:[和与及…]+|and )\s?</)")
_ENTITY = re.compile(r"&#?\w{1,12};|&(?:nbsp|quot)(?![A-Za-z=])")
# Line breaks as a spreadsheet, a JSON string and the NLPCC corpus write them.
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_", re.IGNORECASE)
_ESCAPED_BREAK = re.compile(r"<Paragraph>|(?<=[。！？”.!?])(?:(?:\\r)?\\n)+")
_MOST_ESCAPINGS = 4

_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_TAKES_POWER = re.compile(r"(?:\d|米|(?<![A-Za-z])(?:[a-z]|[kcdm]m|ft|mc))$")
_NOTE_NUMBER = re.compile(r"\[?[\d,–-]+\]?")
# Editors split one number between two spans, too. These halves cannot be two numbers.
_ONE_NUMBER = re.compile(r"\|0\d|(?<!\d)(?:2\|0\d\d|20\|\d\d|20\d\|\d)年")


class _VisibleText:
    """A parser's target. It builds no tree, so nesting costs nothing however deep it goes."""

    def __init__(self) -> None:
        self._pieces = [""]
        self._hidden = [False]
        self._last_tag = ""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        hides = tag in _HIDDEN_TAGS or "line-through" in attributes.get("style", "")
        self._break(tag)
        self._hidden.append(hides or self._hidden[-1])
        self._last_tag = tag

    def end(self, tag: str) -> None:
        self._hidden.pop()
        self._last_tag = f"/{tag}"
        if tag != "br":
            self._break(tag)

    def _break(self, tag: str) -> None:
        if not self._hidden[-1] and (tag in _BLOCK_TAGS or tag == "br"):
            self._pieces.append("\n" if tag == "br" else "\n\n")

    def data(self, text: str) -> None:
        if self._hidden[-1]:
            return
        before = self._pieces[-1][-4:]
        if self._last_tag == "sup" and _NOTE_NUMBER.fullmatch(text.replace("−", "-")):
            is_power = _TAKES_POWER.search(before) and not text.startswith("[")
            text = text.translate(_RAISED) if is_power else ""
        elif self._last_tag and before[-1:].isdecimal() and text[:1].isdecimal():
            if self._last_tag == "sub":
                text = text.translate(_LOWERED)
            elif not _ONE_NUMBER.search(f"{before}|{text[:4]}"):
                text = f" {text}"
        if text:
            self._pieces.append(text)
            self._last_tag = ""

    def close(self) -> str:
        return "".join(self._pieces)


def strip_html(text: str) -> str:
    for _ in range(_MOST_ESCAPINGS):
        text = _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), text)
        before, text = text, _strip_once(_ESCAPED_BREAK.sub("\n\n", text))
        if text == before:
            break
    return text


def _strip_once(text: str) -> str:
    text = re.sub(r"<!\[CDATA\[|\]\]>", "", text)
    page = _escape_prose(text)
    if "<" not in page:
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    parser = etree.HTMLParser(target=_VisibleText(), encoding="utf-8", huge_tree=True)
    parser.feed(page.encode())
    return str(parser.close())


def _escape_prose(text: str) -> str:
    """Escapes each "<" that is no markup: "a<b", "List<String>", "the <title> tag"."""
    last_closed = {tag["name"].lower(): tag.start() for tag in _TAG.finditer(text) if tag["closes"]}
    last_comment_end, last_tag_end = text.rfind("-->"), text.rfind(">")

    def escaped(tag: re.Match[str]) -> str:
        name = (tag["name"] or "").lower()
        is_closed = last_closed.get(name, -1) >= tag.start()
        if not name:
            is_markup = tag.end() <= last_comment_end if tag[0] == "<!--" else tag[0] != "<"
        elif tag[0].endswith("="):
            if name in _HIDDEN_TAGS and not is_closed and tag.end() <= last_tag_end:
                return f"<img{tag['attributes']}"  # Left open, it would hide all the rest.
            is_markup = tag.end() <= last_tag_end
        elif _is_mentioned(tag, is_closed):
            is_markup = False
        else:
            is_known = name in _BLOCK_TAGS or name in _INLINE_TAGS
            is_markup = is_closed or is_known and not tag["attributes"]
        return tag[0] if is_markup else f"&lt;{tag[0][1:]}"

    return _TAG.sub(escaped, text)


def _is_mentioned(tag: re.Match[str], is_closed: bool) -> bool:
    """A tag in quotes, or in mid-sentence with a word such as "tag" after it."""
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    name = tag["name"].lower()
    could_be_real = name not in _HIDDEN_TAGS and (
        before in ">\n。" or is_closed and name in _INLINE_TAGS
    )
    is_named = None if tag["closes"] or could_be_real else _MENTION.match(tag.string, tag.end())
    if tag["closes"] and name in _HIDDEN_TAGS:
        is_named = re.search(
            rf"<{name}>(?:[和与及…]+| ?and ?)$", tag.string[max(tag.start() - 20, 0) : tag.start()]
        )
    return before + after in {"``", "“”", "「」"} or bool(is_named)
