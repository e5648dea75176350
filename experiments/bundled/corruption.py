"""Spoils a sound headline by rule, in the ways that a copying model goes wrong."""

import random
from collections.abc import Callable, Sequence

from qhg.text.languages import CHINESE
from qhg.text.punctuation import QUESTION_MARK, is_punctuation
from qhg.text.word_classes import NAMES, WordClass, word_class

Words = list[str]

_NEGATIONS = ("不", "未", "没有", "不再", "无法")
_ASKING = frozenset(CHINESE.question_words())
_TRIES = 20


class Corrupter:
    """Each rule returns the headline unchanged where it does not apply.

    Args:
        article: the words of its opening.
        others: sound headlines of other articles, as text.
    """

    def __init__(self, article: Words, others: Sequence[str], chance: random.Random) -> None:
        self._article, self._others, self._chance = article, others, chance
        self._rules: list[Callable[[Words], Words]] = [
            self._swap_question_word,
            self._move_question_word,
            self._cut_words,
            self._splice,
            self._splice,
            self._stop_short,
            self._swap_name,
            self._swap_like_word,
            self._flip_negation,
            self._borrow_question,
            self._ask_about_any_clause,
        ]

    def __call__(self, headline: Words) -> str:
        """Returns "" if no rule changes the headline."""
        for _ in range(_TRIES * (len(headline) > 3 and len(self._article) > 3)):
            spoiled = self._chance.choice(self._rules)(headline[:-1]) + headline[-1:]
            if CHINESE.join(spoiled) != CHINESE.join(headline):
                return CHINESE.join(spoiled)
        return ""

    def _swap_question_word(self, words: Words) -> Words:
        other = [word for word in self._other() if word in _ASKING]
        return self._replace(words, _ASKING.__contains__, lambda _: other)

    def _move_question_word(self, words: Words) -> Words:
        rest = [word for word in words if word not in _ASKING]
        at = self._chance.randint(0, len(rest))
        return [*rest[:at], *(word for word in words if word in _ASKING), *rest[at:]]

    def _cut_words(self, words: Words) -> Words:
        at = self._chance.randrange(len(words))
        return words[:at] + words[at + self._chance.randint(1, 3) :]

    def _splice(self, words: Words) -> Words:
        """Goes on, after some word, as the article does at any place."""
        at = self._chance.randrange(len(words))
        return words[:at] + self._run(1, 3) + words[at + self._chance.randint(0, 3) :]

    def _stop_short(self, words: Words) -> Words:
        return words[: -self._chance.randint(1, 2)]

    def _swap_name(self, words: Words) -> Words:
        kinds = self._chance.choice([NAMES, {WordClass.NUMBER}])
        like = [word for word in self._article if word_class(word) in kinds]
        return self._replace(words, lambda word: word_class(word) in kinds, lambda _: like)

    def _swap_like_word(self, words: Words) -> Words:
        def like(old: str) -> Words:
            return [word for word in self._article if word_class(word) == word_class(old)]

        return self._replace(words, CHINESE.is_claim, like)

    def _flip_negation(self, words: Words) -> Words:
        if any(word in _NEGATIONS for word in words):
            return [word for word in words if word not in _NEGATIONS]
        return self._replace(
            words,
            lambda word: word_class(word) == WordClass.VERB and word not in _ASKING,
            lambda verb: [negation + verb for negation in _NEGATIONS],
        )

    def _borrow_question(self, words: Words) -> Words:
        other = self._other()
        return words[: _question_start(words)] + other[_question_start(other) :]

    def _ask_about_any_clause(self, words: Words) -> Words:
        return words[: _question_start(words) + 1] + self._run(2, 6)

    def _replace(
        self, words: Words, fits: Callable[[str], bool], choices: Callable[[str], Words]
    ) -> Words:
        if not (places := [at for at, word in enumerate(words) if fits(word)]):
            return words
        at = self._chance.choice(places)
        return [
            *words[:at],
            self._chance.choice(choices(words[at]) or [words[at]]),
            *words[at + 1 :],
        ]

    def _run(self, least: int, most: int) -> Words:
        start = self._chance.randrange(len(self._article))
        run = self._article[start : start + self._chance.randint(least, most)]
        return [word for word in run if not is_punctuation(word)]

    def _other(self) -> Words:
        return CHINESE.segment(self._chance.choice(self._others).rstrip(QUESTION_MARK))


def _question_start(words: Words) -> int:
    return next((at for at, word in enumerate(words) if word in _ASKING), len(words))
