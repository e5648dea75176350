"""Whole clauses of an article that a headline could open with.

A small model's commonest fault is to break off a phrase or splice two. So some searches must begin
with one of these, word for word, and the model's part is to choose it and go on from it.
"""

import enum
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qhg.decoding.keywords import coverage
from qhg.text.punctuation import CLAUSE_BREAKS, QUESTION_MARK, is_balanced, is_punctuation
from qhg.text.word_classes import LEANING, NOUNS, WordClass, has_predicate, word_class

_QUESTION_CHARACTERS = range(9, 41)
_LEAD_CHARACTERS = range(8, 29)
MOST_OF_A_KIND = 8
_OPEN_ENDS = frozenset(
    "的 是 时 后 前 下 中 上 来 以来 来说 来看 之后 之际 方面 说 显示 指出 发现 报道 宣布".split()
)
# A section's number or label, and a writer's way of turning to a question.
_LEAD_IN = re.compile(
    r"(?:0\d|(?:\d\d?|[一二三四五六七八九十])[.、](?!\d)|【.{1,6}】|[^，]{0,6}问题(?:来了|是|在于)[，：])*"
)
# An early clause is likelier to state the news: one at the start is worth twice one this far in.
_HALVING_SENTENCES = 4


class Quote(enum.IntEnum):
    """How a search must begin."""

    NOTHING = 0
    QUESTION = 1
    """With a question that the article asks, which is then the whole headline."""
    LEAD = 2
    """With a statement that the article makes, and a comma."""


class Quotation(NamedTuple):
    kind: Quote
    words: list[str]


def find_quotations(
    sentences: Sequence[Sequence[str]], keywords: dict[str, float]
) -> list[Quotation]:
    """The most promising of each kind, best first."""
    found: list[Quotation] = []
    for kind, finder in ((Quote.QUESTION, _questions), (Quote.LEAD, _leads)):
        promise = {
            tuple(words): coverage("".join(words), keywords) / (number + _HALVING_SENTENCES)
            for number, sentence in enumerate(sentences)
            for words in finder(sentence)
            if is_balanced("".join(words))
        }
        best = sorted(filter(promise.get, promise), key=lambda words: -promise[words])
        found += [Quotation(kind, list(words)) for words in best[:MOST_OF_A_KIND]]
    return found


def _questions(sentence: Sequence[str]) -> Iterator[list[str]]:
    if QUESTION_MARK not in sentence:
        return
    asked = sentence[: sentence.index(QUESTION_MARK) + 1]
    for start in _clause_starts(asked)[-3:]:
        words = _without_lead_in(asked[start:])
        if len("".join(words)) in _QUESTION_CHARACTERS:
            yield words


def _leads(sentence: Sequence[str]) -> Iterator[list[str]]:
    if QUESTION_MARK in sentence:
        return
    for words in map(_without_lead_in, _clauses(sentence)):
        if len("".join(words)) in _LEAD_CHARACTERS and _could_stand_alone(words):
            yield [*words, "，"]


def _could_stand_alone(words: Sequence[str]) -> bool:
    first = next((word for word in words if not is_punctuation(word)), words[0])
    has_subject = word_class(first) in {*NOUNS, WordClass.NUMBER, WordClass.ADJECTIVE}
    trails_off = words[-1] in _OPEN_ENDS or words[-1] in LEANING
    return has_subject and has_predicate(words) and not trails_off


def _clauses(sentence: Sequence[str]) -> Iterator[list[str]]:
    runs = itertools.groupby(sentence, CLAUSE_BREAKS.__contains__)
    return (list(words) for is_break, words in runs if not is_break)


def _clause_starts(words: Sequence[str]) -> list[int]:
    return [0, *(at + 1 for at, word in enumerate(words[:-1]) if word in CLAUSE_BREAKS)]


def _without_lead_in(words: Sequence[str]) -> list[str]:
    """Drops a section's number, and connectives such as 那么 that a headline cannot start with."""
    lead_in = _LEAD_IN.match("".join(words))
    starts = itertools.accumulate(map(len, words), initial=0)
    rest = [
        word for word, at in zip(words, starts, strict=False) if lead_in and at >= lead_in.end()
    ]
    while rest and (rest[0] in LEANING or is_punctuation(rest[0]) and is_balanced(rest[0])):
        del rest[0]
    return rest
