"""Joins the lines that a mail, a PDF or an editor broke in mid-sentence."""

import dataclasses
import re
from collections.abc import Callable

from qhg.text import grammar
from qhg.text.folding import HAN

_LINE = re.compile(r"(\n*)([^\n]+)")
_ENDED = re.compile(r"[。！？!?.…][”’」』）)\"']*$")
_LIST_ITEM = re.compile(
    r"\d{1,2}(?:[、)）]|\.(?!\d))|0\d |[一二三四五六七八九十]{1,3}、|"
    r"[(（][\d一二三四五六七八九十]{1,2}[)）]|"
    r"[①-⑳【▲△]|[-*] "
)
# A wrapped line fills this much of the widest, and such lines are most of those with no stop.
_FULL = 0.8
_NARROWEST = 10
_LONGEST_SUBHEAD = 30


@dataclasses.dataclass(frozen=True)
class Line:
    """A line that is not blank.

    Attributes:
        gap: counts the line breaks before it.
        raw: has its white space.
        is_lone: it is the only prose that lacks a stop, so the writer is not one who omits them.
    """

    gap: int
    raw: str
    text: str
    is_lone: bool = False

    @property
    def width(self) -> int:
        """In columns: a Chinese character has three bytes and takes two."""
        return (len(self.text) + len(self.text.encode())) // 2

    @property
    def is_ended(self) -> bool:
        return bool(_ENDED.search(self.text[-6:]))

    @property
    def indent(self) -> int:
        return len(self.raw[: -len(self.raw.lstrip())].replace("\u3000", "  ").expandtabs())


# Takes two lines, and whether the first fills the page. Returns what joins them, or None.
Joint = Callable[[Line, Line, bool], str | None]


def unwrap(text: str, joint: Joint, stands_alone: Callable[[str], bool]) -> list[str]:
    """Returns paragraphs. A blank line, an indent or a list's number always opens one."""
    stripped = "\n".join(line if line.strip() else "" for line in text.splitlines())
    lines = [
        Line(len(gap), raw, " ".join(raw.split())) for gap, raw in _LINE.findall(stripped.rstrip())
    ]
    unended = [at for at, line in enumerate(lines[:-1]) if _is_open_prose(line)]
    if len(unended) == 1:
        lines[unended[0]] = dataclasses.replace(lines[unended[0]], is_lone=True)
    full = _full_width(lines)
    # Some programs put a blank line after every line.
    spacing = min((line.gap for line in lines[1:]), default=1) if full else 1
    paragraphs = [[line.text] for line in lines[:1]]
    for line, following in zip(lines, lines[1:], strict=False):
        is_full = 0 < full <= line.width + len(following.text.split()[0]) * following.text.isascii()
        is_apart = (
            following.gap > spacing
            or following.indent > line.indent + 1
            or _LIST_ITEM.match(following.text)
            and not line.text[-1].isdecimal()
            or (len(paragraphs[-1]) == 1 and not is_full and stands_alone(line.text))
            or (not is_full and stands_alone(following.text))
        )
        glue = None if is_apart else joint(line, following, is_full)
        if glue is None:
            paragraphs.append([following.text])
        else:
            paragraphs[-1] += [glue, following.text]
    return list(map("".join, paragraphs))


def _is_open_prose(line: Line) -> bool:
    text = line.text
    is_prose = "。" in text or "，" in text and len(text) > _LONGEST_SUBHEAD
    return is_prose and not line.is_ended and text[-1] not in "：:"


def _full_width(lines: list[Line]) -> float:
    """The width from which a line reaches the margin; 0 if the text has no margin."""
    full = _FULL * max((line.width for line in lines), default=0)
    open_ended = [line.width >= full for line in lines[:-1] if not line.is_ended]
    is_wrapped = sum(open_ended) >= max(2, len(open_ended) / 2) and full >= _NARROWEST
    is_prose = any(line.is_ended or "。" in line.text for line in lines)
    return full if is_wrapped and is_prose else 0


_GOES_ON = re.compile(r"(?:[，,、“‘「《（(]|“[^”]{1,60}|《[^》]{1,40}|（[^）]{1,40})$")
_CARRIES_ON = re.compile(r"[，,、。；;：:！？”’」》）)%]|\.\d")
_OPENS_WITH_DATE = re.compile(r"(?:1[0-2]|[1-9]) ?月|(?:19|20)\d\d ?年")
_CUT_NUMBER = re.compile(rf"(?:[{HAN}，]-?[\d.,:]*\d[.,:]?|[{HAN}]-)\|\d|\d\|[万亿千百多余]")
_SHORTEST_SENTENCE = 6
_LABEL = re.compile("[^，。]{1,12}：(?![“「])")
# A numbered heading, a labelled item, or a line that closes with an aside or a pictograph.
_COMPLETE = re.compile(
    rf"^(?:{_LIST_ITEM.pattern}|\d\d? |{_LABEL.pattern})[^。]{{,{_LONGEST_SUBHEAD}}}$|"
    r"(?:[。！？]\s*(?:[（(][^（(]{1,80}[）)]|[”」])|[\u2190-\u2bff\U0001f300-\U0001faff])$"
)


def chinese_joint(line: Line, following: Line, is_full: bool) -> str | None:
    left, right = line.text, following.text
    seam = f"{left[-12:]}|{right[0]}"
    if _CARRIES_ON.match(right) or re.search(r"\d\.\|\d", seam):
        wraps = True
    elif line.is_ended:
        wraps = False
    elif is_full or _GOES_ON.search(left[-60:]):
        wraps = True
    elif left[-1] in "：:；;—～~":
        wraps = right[0] in "“「"
    elif left[-1].isdecimal() and _OPENS_WITH_DATE.match(right):
        wraps = False
    else:
        wraps = bool(re.search("[，。！？,.]", right)) and _is_mid_sentence(line, following, seam)
    if not wraps:
        return None
    has_space = line.raw[-1] == " " or following.indent == line.indent + 1
    return " " if has_space or re.search(r"[a-z]\|[A-Z\d]", seam) else ""


def _is_mid_sentence(line: Line, following: Line, seam: str) -> bool:
    """Otherwise the line is a subhead, or a paragraph that lacks its last stop."""
    left, right = line.text, following.text
    if _CUT_NUMBER.search(seam):
        return True
    if _COMPLETE.search(left):
        return grammar.cannot_end(left)
    if grammar.runs_on(left, right):
        return True
    if grammar.opens_sentence(right) or _LABEL.match(right):
        return False
    # A subhead is shorter than the sentence under it, which has a subject.
    is_tail = following.is_ended and len(right) <= min(len(left), _LONGEST_SUBHEAD)
    return (
        line.is_lone
        or is_tail
        and (len(right) <= _SHORTEST_SENTENCE or grammar.opens_with_predicate(right))
    )
