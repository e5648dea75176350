"""Removes what is not the article: markup, invisible characters and stray white space."""

import html
import re
import string

from lxml import etree

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_WIDE = f"{HAN}\u3001-\u303f\uff01-\uff5e“”‘’…—"

_BLOCK_TAGS = (
    "article blockquote br dd div dt figure footer h1 h2 h3 h4 h5 h6 header hr li ol p pre "
    "section table td th tr ul"
).split()
_HIDDEN_TAGS = "audio figcaption head iframe nav noscript script style template title video".split()
_INLINE_TAGS = "a b body em font html i img span strong u".split()
# Only known tags count as markup, so that "a<b" and "List<String>" stay text.
_MARKUP = re.compile(
    rf"</?(?:{'|'.join(_BLOCK_TAGS + _HIDDEN_TAGS + _INLINE_TAGS)})(?:\s[^<>]*)?/?>|</\w+>|<!--",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{1,12};")

# NFKC would also turn ，？！ into ASCII, so only letters, digits and their signs are folded.
_FOLDED = {ord(narrow) + 0xFEE0: narrow for narrow in string.ascii_letters + string.digits + "%.+-"}
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]{1,20}m|"  # A terminal's colours.
    "[\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060\ufe0f\ufeff\ud800-\udfff]"
)
_SPACE_BESIDE_WIDE = re.compile(f"(?<=[{_WIDE}]) | (?=[{_WIDE}])")
_SPACE_BETWEEN_HAN = re.compile(f"(?<=[{HAN}]) (?=[{HAN}])")
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_NARROW_MARK = re.compile(f"(?<=[{_WIDE}])[,:;!]|[,:;!](?=[{_WIDE}])|\\?(?![A-Za-z_]+=)")

# Chinese words average under two characters, so segmented text has far more spaces than this.
_SEGMENTED_SPACES_PER_CHARACTER = 0.25


class _VisibleText:
    """A parser's target. It builds no tree, so nesting costs nothing however deep it goes."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._hidden = 0

    def start(self, tag: str, attributes: object) -> None:
        self._hidden += tag in _HIDDEN_TAGS
        self.data("\n" * (tag in _BLOCK_TAGS))

    def end(self, tag: str) -> None:
        self._hidden -= tag in _HIDDEN_TAGS
        self.data("\n" * (tag in _BLOCK_TAGS))

    def data(self, text: str) -> None:
        if not self._hidden:
            self._pieces.append(text)

    def close(self) -> str:
        return "".join(self._pieces)


def strip_html(text: str) -> str:
    if not _MARKUP.search(text):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    parser = etree.HTMLParser(target=_VisibleText(), encoding="utf-8", huge_tree=True)
    parser.feed(re.sub(r"<!\[CDATA\[|\]\]>", "", text).encode())
    return str(parser.close())


def paragraphs(text: str) -> list[str]:
    # The NLPCC corpus marks paragraphs this way.
    text = strip_html(_INVISIBLE.sub("", text).replace("<Paragraph>", "\n"))
    visible = _INVISIBLE.sub("", text).translate(_FOLDED)
    return [" ".join(words) for line in visible.splitlines() if (words := line.split())]


def _close_up(paragraph: str) -> str:
    """Drops the spaces that Chinese does not need and widens its punctuation."""
    paragraph = _SPACE_BESIDE_WIDE.sub("", paragraph)
    paragraph = _NARROW_MARK.sub(lambda mark: chr(ord(mark[0]) + 0xFEE0), paragraph)
    return _SPACE_BESIDE_WIDE.sub("", paragraph)


def clean(text: str) -> str:
    """Returns the article's text with one paragraph a line."""
    return "\n".join(_close_up(paragraph) for paragraph in paragraphs(text))


def clean_headline(text: str) -> str:
    """Returns the headline on one line. A space that editors put between clauses becomes "，"."""
    line = " ".join(paragraphs(text))
    characters = len(_HAN_CHARACTER.findall(line))
    if line.count(" ") < _SEGMENTED_SPACES_PER_CHARACTER * characters:
        line = _SPACE_BETWEEN_HAN.sub("，", line)
    return _close_up(line)
