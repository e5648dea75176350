"""Finds who does each deed in a text, with no parser."""

import collections
import functools
import itertools
from collections.abc import Sequence

from qhg.text.facts.grammar import Grammar
from qhg.text.facts.passage import FARTHEST, Passage, Word
from qhg.text.word_classes import NOUNS, WordClass

_LONGEST_SUBJECT = 16  # In words.


class Subjects:
    """A subject is the nouns before a clause's first verb or preposition."""

    def __init__(self, article: Passage, grammar: Grammar) -> None:
        self._article, self._grammar, self._parties = article, grammar, grammar.parties
        self._own: dict[int, list[Word]] = {}

    def _of_clause(self, number: int) -> list[Word]:
        if number not in self._own:
            clause = self._article.clauses[number]
            self._own[number] = self.find(self._article.words_in(clause[:FARTHEST]))
        return self._own[number]

    @functools.cached_property
    def allies(self) -> dict[str, set[str]]:
        """For each word of a subject, the words that share one with it: a chief and her company."""
        allies = collections.defaultdict(set)
        for subject in map(self._of_clause, range(len(self._article.clauses))):
            for word in subject:
                allies[word.text].update(self.telling(subject))
        return allies

    def owner(self, place: int) -> list[Word]:
        """The subject of the article's verb at `place`, from its own clause or one before."""
        clause_at, start = self._article.clause_at, self._article.sentence(place).start
        earlier = range(clause_at[place], clause_at[max(start, place - FARTHEST)] - 1, -1)
        subject = next(filter(None, map(self._of_clause, earlier)), [])
        return [word for word in subject if place - FARTHEST < word.units.stop <= place]

    def is_certain(self, place: int) -> bool:
        """Whether the owner is surely the verb's subject: no clause between has used it."""
        article, clause = self._article, self._article.clause(place)
        between = article.words_in(range(self.owner(place)[-1].units.stop, clause.start))
        continues = article.word(clause.start).text in self._grammar.continuations
        return continues or not any(word.is_verb for word in between)

    def find(self, words: Sequence[Word]) -> list[Word]:
        nouns: list[Word] = []
        words = words[:_LONGEST_SUBJECT]
        for at, (word, after) in enumerate(itertools.zip_longest(words, words[1:])):
            if self._parties.pronoun.match(word.text):
                return [word]
            if word.word_class is WordClass.UNLISTED and word.text[0] in self._parties.subject_ends:
                return nouns  # The segmenter's guess at 拟以 or 将于.
            if self.is_noun(word) or self._parties.in_name(word.text, after.text if after else ""):
                nouns.append(word)
            elif at == 0 and word.text in self._parties.articles:
                continue
            elif word.is_verb or word.text in self._parties.subject_ends:
                return nouns or self._described(words[at:])
        figure = any(word.word_class is WordClass.NUMBER for word in words[1:])  # 利润6亿元
        return nouns if figure or self.acts(nouns) else []

    def _described(self, words: Sequence[Word]) -> list[Word]:
        """The party after an opening description, as in 住在柳巷的林先生把…"""
        for at, word in enumerate(words):
            if word.text in self._parties.linkers:
                # The word after a linker is a noun, whatever the dictionary says.
                first = [
                    each._replace(is_verb=False, word_class=WordClass.NOUN)
                    for each in words[at + 1 : at + 2]
                ]
                nouns = self.find([*first, *words[at + 2 :]])
                inner = nouns and nouns[-1].units != words[-1].units
                return nouns if inner and self.is_agent(nouns) else []
        return []

    def telling(self, words: Sequence[Word]) -> set[str]:
        """The words that tell a party from others of its kind: not "bank" or "company"."""
        texts = {word.text for word in words}
        return texts - self._parties.endings - self._parties.trades or texts

    def is_noun(self, word: Word) -> bool:
        plain = not word.is_verb and word.text not in self._grammar.fillers
        return plain and word.word_class in NOUNS or self.is_party(word)

    def is_party(self, word: Word) -> bool:
        return word.text in self._parties.endings or bool(self._parties.party.search(word.text))

    def acts(self, words: Sequence[Word]) -> bool:
        """Whether the words can name someone in particular."""
        return any(
            (self.is_party(word) or self._parties.may_be_name(word.text))
            and not self._parties.pronoun.match(word.text)
            for word in words
        )

    def is_agent(self, words: Sequence[Word]) -> bool:
        """A stricter test: the phrase as a whole is a party, as "Bluebay's shares" is not."""
        return self.is_party(words[-1]) or self._parties.is_agent([word.text for word in words])
