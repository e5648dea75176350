"""From pasted Chinese text to the news in it, one paragraph a line."""

import re

from qhg.text.credits import is_credit, strip_credits
from qhg.text.folding import HAN, WIDE, visible
from qhg.text.links import strip_links
from qhg.text.markup import strip_html
from qhg.text.numerals import narrowed
from qhg.text.segmentation import TRANSLITERATING
from qhg.text.wrapping import chinese_joint, unwrap

_SPACE_BESIDE_WIDE = re.compile(f"(?<=[{WIDE}]) | (?=[{WIDE}])")
_SPACE_BETWEEN_HAN = re.compile(f"(?<=[{HAN}]) (?=[{HAN}])")
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_NARROW_MARK = re.compile(f"(?<=[{WIDE}])[,:;!]|[,:;!](?=[{WIDE}])|\\?(?![A-Za-z_]+=)")
_DOT = re.compile(rf"(?<=[{HAN}”）》%])\.(?![.a-z]|NET)|(?<=[a-z\d])\.(?=[{HAN}“]|$)")
# Before a dot that is no full stop: a list's number, a short item, an abbreviation, a title.
_NO_SENTENCE = re.compile(
    r"(?:^|[。.！？：；，、“（ ])[^。.！？：；，、“（ ]{0,3}$|"
    r"(?:Inc|Ltd|Co|Corp|Jr|Mr|Dr|No|vs)$|《[^》]*$"
)

# Chinese words average under two characters, so segmented text has far more spaces than this.
_SEGMENTED_SPACES_PER_CHARACTER = 0.25
LONGEST_PHRASE = 30


def plain(text: str) -> str:
    """Text in any language, less its HTML and invisible characters."""
    return "\n".join(visible(strip_html(visible(text))).splitlines())


def paragraphs(text: str) -> list[str]:
    return [" ".join(words) for line in narrowed(text).splitlines() if (words := line.split())]


def _close_up(paragraph: str) -> str:
    """Drops the spaces that Chinese does not need and widens its punctuation."""
    paragraph = _SPACE_BESIDE_WIDE.sub("", paragraph)
    paragraph = _NARROW_MARK.sub(lambda mark: chr(ord(mark[0]) + 0xFEE0), paragraph)
    return _SPACE_BESIDE_WIDE.sub("", paragraph)


def _dot(dot: re.Match[str]) -> str:
    """Typists use "." for a full stop, and for the dot in 比尔·盖茨."""
    before = dot.string[max(dot.start() - 20, 0) : dot.start()]
    after = dot.string[dot.end() : dot.end() + 1]
    if before[-1] in TRANSLITERATING and after in TRANSLITERATING:
        return "·"
    is_chinese = _HAN_CHARACTER.search(before)
    return "。" if is_chinese and not (after and _NO_SENTENCE.search(before)) else "."


def clean(text: str) -> str:
    """Returns the article's news, one paragraph a line. A lone phrase, like 记者张三, stays."""
    whole = "\n".join(unwrap(strip_links(narrowed(plain(text))), chinese_joint, is_credit))
    news = "\n".join(_DOT.sub(_dot, _close_up(each)) for each in strip_credits(paragraphs(whole)))
    return news if news or len(text) > LONGEST_PHRASE else clean_phrase(text)


def clean_phrase(text: str) -> str:
    """Spells a phrase or a headline as `clean` does, and takes no words out."""
    return "\n".join(map(_close_up, paragraphs(plain(text))))


def clean_headline(text: str) -> str:
    """Returns the headline on one line. A space that editors put between clauses becomes "，"."""
    line = " ".join(paragraphs(plain(text)))
    characters = len(_HAN_CHARACTER.findall(line))
    if line.count(" ") < _SEGMENTED_SPACES_PER_CHARACTER * characters:
        line = _SPACE_BETWEEN_HAN.sub("，", line)
    return _close_up(line)
