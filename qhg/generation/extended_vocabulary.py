"""Everything that one article's headline can be made of, as the arrays that the search reads.

An entry is an output word of the model, a word of the article, or a word that the rules need. The
search's tokens are entry numbers, so a word that can be both written and copied is one token.
"""

import collections
import enum
import functools
import itertools
import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

import more_itertools
import numpy as np

from qhg.data.encoding import marked_words, word_slots
from qhg.generation.controls import Controls, fold
from qhg.generation.support import CHINESE_NUMBER, Support, framing_words
from qhg.ops.common import Tensor
from qhg.text.languages import Language
from qhg.text.punctuation import BRACKETS, CLAUSE_MARKS, is_punctuation
from qhg.text.vocabulary import EOS_ID, MARKERS, Vocabulary
from qhg.text.word_classes import NAMES, PARTICLES, WordClass

EXCLUDED = -1
UNIT_ENDINGS = tuple("年月日天岁元倍人名家")
_KIND_OF_BRACKET = {
    bracket: sign * kind
    for kind, pair in enumerate(BRACKETS.items(), start=1)
    for sign, bracket in zip((1, -1), pair, strict=True)
}
# Straight quotes cannot be paired. The rest end a sentence, or belong to a page's layout.
NEVER_WRITTEN = re.compile(r"""\W*["'。；;?|｜丨…<>\\]\W*|0\d|[①-⑳]""")


class Flag(enum.IntFlag):
    BANNED = enum.auto()
    MARK = enum.auto()
    PARTICLE = enum.auto()
    """A word such as 吗, which cannot open a clause."""
    CONTENT = enum.auto()
    NUMBER = enum.auto()
    STARTS_LATIN = enum.auto()
    ENDS_LATIN = enum.auto()
    ONLY_AS_IN_ARTICLE = enum.auto()
    """A sign such as - or ·, which must keep the article's neighbours on both sides."""
    UNIT = enum.auto()
    """A measure word, which may follow a number only as it does in the article."""
    HAS_UNIT = enum.auto()
    """A number that the article never gives without its unit."""
    UNSUPPORTED = enum.auto()
    UNSUPPORTED_NAME = enum.auto()


class Lexicon(NamedTuple):
    """One article's arrays; a batch stacks them, padded with zeros, on a first axis.

    Attributes:
        word_ids, slots, characters, flags: [entries].
        brackets: [entries]; k opens the k-th kind of bracket, −k closes it.
        writable: [entries]; 1 where the search may choose the entry freely.
        article: [words], the entry at each position.
        closers: [kinds + 1], the entry that closes each kind; at 0, the question mark.
        script: [script + 1], the entries of the prefix and then of each required phrase.
        script_forced: [script + 1]; 1 where nothing else may come before that entry.
        script_left: [script + 1], the characters that the script needs from there on.
        exclusions: [states, entries], an automaton that reaches `EXCLUDED` on an excluded phrase.
    """

    word_ids: Tensor
    slots: Tensor
    characters: Tensor
    flags: Tensor
    brackets: Tensor
    writable: Tensor
    article: Tensor
    closers: Tensor
    script: Tensor
    script_forced: Tensor
    script_left: Tensor
    exclusions: Tensor


class LexiconBuilder:
    """Builds lexicons for one model, whose output words have the vocabulary ids `output_ids`."""

    def __init__(self, vocabulary: Vocabulary, output_ids: Sequence[int], copy: bool) -> None:
        self._vocabulary = vocabulary
        self._language = vocabulary.text
        self._copy = copy
        self.framing = framing_words(vocabulary)
        self._words = [vocabulary.words[word_id] for word_id in output_ids]
        self._entries = {word: entry for entry, word in enumerate(self._words)}
        self._described = self._describe(self._words)
        self._absent_flags = np.array(list(map(self._if_absent, self._words)), np.int32)
        self._doubtful = more_itertools.map_reduce(
            np.flatnonzero(self._absent_flags).tolist(), lambda entry: self._words[entry][:2]
        )
        self._exclusions = functools.lru_cache(maxsize=1)(
            functools.partial(_exclusions, self._words)
        )

    def entry(self, output_word: str) -> int:
        return self._entries[output_word]

    def build(
        self,
        sentences: Sequence[Sequence[str]],
        support: Support,
        max_words: int,
        controls: Controls,
    ) -> tuple[Lexicon, list[str]]:
        """Returns the arrays, and the spelling of each entry."""
        window = marked_words(sentences)[:max_words]
        script, forced, left = _script(controls, support, self._language)
        copied = [word for word in window if self._copy and word not in MARKERS]
        closers = [self._language.question_mark, *BRACKETS.values()]
        added = [
            word
            for word in dict.fromkeys(copied + closers + script + [self._language.comma])
            if word not in self._entries
        ]
        entries = collections.ChainMap(
            self._entries, {word: entry for entry, word in enumerate(added, len(self._words))}
        )
        word_ids, characters, flags, brackets = np.hstack([self._described, self._describe(added)])

        slots = np.zeros_like(word_ids)
        slot_of = word_slots(window)
        slots[[entries[word] for word in copied]] = [slot_of[word] for word in copied]
        absent = self._flags_of_absent(support.text)
        # Only a reranked search charges for unsupported words.
        flags[: len(absent)] |= absent & int(Flag.BANNED) if controls.rerank is False else absent
        flags[[entries[word] for word in _numbers_with_units(copied, self._language)]] |= (
            Flag.HAS_UNIT
        )
        end = self.entry(MARKERS[EOS_ID])
        phrases = tuple(map(fold, controls.must_exclude))
        lexicon = Lexicon(
            word_ids,
            slots,
            characters,
            flags,
            brackets,
            writable=(flags & int(Flag.BANNED)) == 0,
            article=[entries.get(word, end) for word in window],
            closers=[entries[word] for word in closers],
            script=[*(entries[word] for word in script), end],
            script_forced=[*forced, False],
            script_left=[*left, 0],
            exclusions=np.hstack([self._exclusions(phrases), _exclusions(added, phrases)]),
        )
        return Lexicon(*(np.asarray(part, np.int32) for part in lexicon)), self._words + added

    def _describe(self, words: Sequence[str]) -> np.ndarray:
        rows = [
            (self._vocabulary.word_id(word), *spelling_of(word, self._language)) for word in words
        ]
        return np.array(rows, np.int32).reshape(-1, 4).T

    def _flags_of_absent(self, text: str) -> np.ndarray:
        """Looks in `text` only for the output words whose first two characters it has."""
        beginnings = {*text, *map(operator.add, text, text[1:])} & self._doubtful.keys()
        likely = (entry for beginning in beginnings for entry in self._doubtful[beginning])
        flags = self._absent_flags.copy()
        flags[[entry for entry in likely if self._words[entry] in text]] = 0
        return flags

    def _if_absent(self, word: str) -> int:
        """The flag of an output word for an article that lacks it."""
        if CHINESE_NUMBER.search(word):
            return Flag.BANNED
        if word in self.framing or word in MARKERS or not self._language.is_claim(word):
            return 0
        is_name = self._language.word_class(word) in NAMES
        return Flag.UNSUPPORTED_NAME if is_name else Flag.UNSUPPORTED


@functools.lru_cache(maxsize=200_000)
def spelling_of(word: str, language: Language) -> tuple[int, int, int]:
    """A word's characters, flags and bracket."""
    if word in MARKERS:
        return 0, Flag.BANNED, 0
    kind, bracket = language.word_class(word), _KIND_OF_BRACKET.get(word, 0)
    holds = {
        Flag.BANNED: word == language.full_stop
        or bool(NEVER_WRITTEN.fullmatch(word))
        and word != language.question_mark,
        Flag.MARK: word in CLAUSE_MARKS,
        Flag.PARTICLE: word in PARTICLES,
        Flag.CONTENT: language.is_claim(word),
        Flag.NUMBER: kind == WordClass.NUMBER,
        Flag.STARTS_LATIN: language.needs_space("a", word),
        Flag.ENDS_LATIN: language.needs_space(word, "a"),
        # The paper's model writes # for a number.
        Flag.ONLY_AS_IN_ARTICLE: is_punctuation(word)
        and not (bracket or word in CLAUSE_MARKS or "#" in word),
        Flag.UNIT: _is_unit(word, language),
    }
    return len(word), sum(flag for flag, held in holds.items() if held), bracket


def _is_unit(word: str, language: Language) -> bool:
    return (
        language.word_class(word) == WordClass.QUANTITY
        or word.endswith(UNIT_ENDINGS)
        and len(word) < 3
    )


def _numbers_with_units(words: Sequence[str], language: Language) -> set[str]:
    numbers = [
        pair
        for pair in itertools.pairwise(words)
        if language.word_class(pair[0]) == WordClass.NUMBER
    ]
    bare = {number for number, following in numbers if not _is_unit(following, language)}
    return {number for number, _ in numbers if number[-1].isdigit()} - bare


def _script(
    controls: Controls, support: Support, language: Language
) -> tuple[list[str], list[bool], list[int]]:
    """The words that must be written. Required phrases come in the article's order."""
    phrases: list[str] = []
    for phrase in sorted(controls.must_include, key=len, reverse=True):
        if not any(phrase in longer for longer in (controls.prefix, *phrases)):
            phrases.append(phrase)
    phrases.sort(key=lambda phrase: (support.text + phrase).index(phrase))
    words, forced, needed = [], [], []
    for order, phrase in enumerate([controls.prefix, *phrases]):
        pieces = language.segment(language.clean_phrase(phrase))
        for index, word in enumerate(pieces):
            opens_phrase = order > 0 and index == 0
            before = ["a"] if opens_phrase else pieces[index - 1 : index]
            words.append(word)
            forced.append(not opens_phrase)
            needed.append(len(language.join([*before, word])) - len("".join(before)))
    return words, forced, np.cumsum(needed[::-1])[::-1].tolist()


def _exclusions(words: Sequence[str], phrases: tuple[str, ...]) -> np.ndarray:
    """A state is the longest ending of the headline so far that begins an excluded phrase."""
    beginnings = {"", *(phrase[:length] for phrase in phrases for length in range(len(phrase)))}
    states = {beginning: state for state, beginning in enumerate(sorted(beginnings))}
    characters = set("".join(phrases))

    def after(text: str) -> int:
        if any(phrase in text for phrase in phrases):
            return EXCLUDED
        return next(states[text[cut:]] for cut in range(len(text) + 1) if text[cut:] in states)

    table = np.zeros((len(states), len(words)), np.int32)
    for entry, word in enumerate(words):
        if word not in MARKERS and not characters.isdisjoint(folded := fold(word)):
            table[:, entry] = [after(beginning + folded) for beginning in states]
    return table
