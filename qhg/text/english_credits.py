"""Removes an English article's dateline, bylines, captions and source lines."""

import re

_NAME = r"(?:[A-Z][\w.'’&-]{0,24}|de|van|von|al|bin)"
_NAMES = rf"{_NAME}(?: {_NAME}){{1,3}}?(?:(?:,| and| &|, and) {_NAME}(?: {_NAME}){{0,4}}?){{0,5}}?"
_CALENDAR = (
    r"(?i:(?:mon|tues|wednes|thurs|fri|satur|sun)day|jan(?:uary)?|feb(?:ruary)?|march|april|may|"
    r"june|july|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DATE = rf"(?:{_CALENDAR}, )?(?:{_CALENDAR} \d\d?|\d\d? {_CALENDAR})(?:,? \d{{4}})?"
_AGENCY = r"(?i:reuters|ap|afp|upi|cnn|bbc|bloomberg|xinhua|associated press)\b"
_REGION = rf"(?:, {_NAME}(?: {_NAME}){{0,2}})?(?:, {_DATE})?"
_DASH = r"(?: ?(?:--+|[–—]) ?| - )"
_CAPITALS = rf"[A-Z][A-Z.'’/ -]{{2,40}}?(?<=[A-Z.]){_REGION}"
_PLACE = rf"{_NAME}(?:[ /]{_NAME}){{0,3}}{_REGION}"
_DATELINE = (
    rf"(?:(?:{_DATE}|{_PLACE}(?:/{_PLACE})?) ?)?\({_AGENCY}[\w ]{{0,12}}\)"
    rf"(?:{_DASH}| ?-? ?(?=[A-Z“\"\d]))|"
    rf"(?:[a-z][a-z ,./]{{1,40}})?\( ?{_AGENCY} ?\)(?:{_DASH}|(?<=^\(cnn\)) |(?<=^\( cnn \)) )|"
    rf"(?:(?:{_DATE}|{_CAPITALS})(?: ?\([\w .]{{2,30}}\))?{_DASH}|"
    # A name before a pair of dashes is the sentence's subject.
    rf"{_NAME}(?: {_NAME})?{_REGION}{_DASH}(?![^.]{{0,80}}(?:--|[–—]| - )))(?=[A-Z“\"\d])"
)
_BYLINE = rf"(?:(?:Written|Story|Reported) by|By|BY):? (?!{_CALENDAR}(?:,| \d|$)){_NAMES}"
_OPENING = re.compile(
    rf"{_DATELINE}|{_BYLINE}(?: \||\.|{_DASH})? ?(?<= )"
    rf"(?={_DATELINE}|(?:The|An?) [a-z])|"
    # The Daily Mail's, in the CNN/Daily Mail corpus.
    r"by \. (?:[^.]{1,60} \. ){1,2}?"
    r"(?:published : \. .{10,40} \. \| \. updated : \. .{10,40}? \. )|"
    r"by \. [^.]{1,60} \. "
)
_PICTURE = (
    r"(?:(?:(?:AP|AFP|File|FILE|Stock) )?(?:Photo(?:graph)?|Image|Picture|Illustration|PHOTO)s?"
    r"(?: (?:[Cc]redit|[Ss]ource))?(?: ?[:/]| by| courtesy| via)|Credit:|REUTERS/)[^()]{1,60}|"
    r"[\w ./]{0,40}\b(?:Getty Images|via REUTERS|/Getty|/Reuters|/AFP|/AP)(?:/File Photo)?"
)
_CAPTION = re.compile(
    rf".{{0,250}}?(?:\((?:{_PICTURE})\)|(?:(?<=[.!?]) | \| )(?:{_PICTURE}|Getty|AP Photo))\.?|"
    r"(?:FILE(?: PHOTO)?|Pictured|Caption)(?::| -| –).{1,300}|"
    r"(?:Image|Media) (?:caption|copyright).{0,200}"
)
_CREDIT_LINE = re.compile(
    rf"{_BYLINE}(?:(?: \||,| for|{_DASH}) ?[^.]{{0,50}}|"
    rf" [a-z ]{{0,20}}(?:correspondent|reporter|editor))?\.?|"
    rf"(?i:sources?|author|editor|read more|related|see also):.{{0,100}}|(?:{_PICTURE})|"
    rf"(?i:published|updated|last updated|posted):? (?:on |at )?(?:\d|{_CALENDAR})[^.]{{0,50}}|"
    rf"{_DATE}|"
    r"(?i:advertisement|reuters?|story continues below)|(?:©|Copyright (?:© )?\d{4}).{0,200}|"
    r".{0,150} contributed (?:to this (?:report|story|article)|reporting)[^.]{0,40}\.?|"
    r"Follow .{1,60} on (?:Twitter|Facebook|X)\b.{0,60}"
)
_BRACKETED = re.compile(
    rf" ?\((?:(?:(?:Additional r|R)eporting|Writing|Editing) by [^()]{{1,300}}|{_PICTURE}|"
    r"Sources?: [^()]{1,80})\)"
)
_LONGEST_CREDIT = 350
# Later paragraphs that look like datelines are lists or speakers' names.
_OPENING_PARAGRAPHS = 2


def is_credit(line: str) -> bool:
    return len(line) <= _LONGEST_CREDIT and bool(
        _CREDIT_LINE.fullmatch(line) or _CAPTION.fullmatch(line)
    )


def strip_credits(paragraphs: list[str]) -> list[str]:
    """Captions stay if the article has nothing else, as a picture story has not."""
    kept = [each for each in paragraphs if not is_credit(each) or re.match(_DATELINE, each)]
    kept = kept or [each for each in paragraphs if not _CREDIT_LINE.fullmatch(each)]
    for at, paragraph in enumerate(kept[:_OPENING_PARAGRAPHS]):
        for _ in ("byline", "dateline"):
            if opening := _OPENING.match(paragraph):
                kept[at] = paragraph = paragraph[opening.end() :]
    return [text for each in kept if (text := _BRACKETED.sub("", each).strip())]
