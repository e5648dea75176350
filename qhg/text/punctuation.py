"""The marks that the rest of the library treats specially."""

import re

QUESTION_MARK = "？"
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
BRACKETS = dict(zip("“‘「『《〈（(【[", "”’」』》〉）)】]", strict=True))
CLAUSE_MARKS = frozenset("，。！？；：、｜|…—,;:!?")
# 、 parts the items of a list, within a clause.
CLAUSE_BREAKS = CLAUSE_MARKS - {"、"}


def is_punctuation(word: str) -> bool:
    return not any(character.isalnum() for character in word)


def has_question_mark(text: str) -> bool:
    return QUESTION_MARK in text or "?" in text


def is_balanced(text: str, may_stay_open: bool = False) -> bool:
    """Whether every quote and bracket in `text` is opened and then closed."""
    expected: list[str] = []
    for character in text:
        if character in BRACKETS:
            expected.append(BRACKETS[character])
        elif character in BRACKETS.values() and (not expected or expected.pop() != character):
            return False
    return (may_stay_open or not expected) and text.count('"') % 2 == 0
