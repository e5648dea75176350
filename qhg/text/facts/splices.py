"""Finds a copied event whose subject comes from somewhere else in the article."""

from collections.abc import Iterator, Mapping, Sequence

from qhg.text.facts.alignment import runs
from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import Grammar
from qhg.text.facts.headline import Headline
from qhg.text.facts.passage import FARTHEST, Passage, Word, span
from qhg.text.facts.subjects import Subjects
from qhg.text.word_classes import WordClass

# The mean length of a clause's pieces, in units. Shorter ones are a paraphrase, which may reorder.
_SHORTEST_PIECE = 5


class SpliceCheck:
    def __init__(self, article: Passage, grammar: Grammar, subjects: Subjects) -> None:
        self._article, self._grammar, self._parties = article, grammar, grammar.parties
        self._subjects = subjects

    def faults(self, headline: Headline, sources: Mapping[int, int]) -> Iterator[Fault]:
        if not headline.clauses or not headline.copied(clause := headline.clauses[0], sources):
            return
        copied = {unit: sources[unit] for unit in clause if unit in sources}
        if len(copied) < _SHORTEST_PIECE * len(runs(copied)):
            return
        words = [word for word in headline.words_in(clause) if copied.keys() >= set(word.units)]
        if not (verb := next((word for word in words if self._is_verb(word, copied)), None)):
            return
        nouns = [
            word
            for word in words[: words.index(verb)]
            if headline.is_content(word.units.start) and word.word_class is not WordClass.ADVERB
        ]
        is_subject = nouns and all(map(self._subjects.is_noun, nouns))
        if is_subject and self._has_other_subject(headline, nouns, verb, copied):
            message = f"“{headline.spell(span(nouns))}” is not the subject of “{verb.text}”."
            yield Fault(FaultKind.WRONG_PARTY, message)

    def _is_verb(self, word: Word, sources: Mapping[int, int]) -> bool:
        """English verbs are only guessed, so they are left out."""
        source = self._article.word(sources[word.units.start])
        counts = word.text not in self._grammar.fillers or word.text in self._parties.speech
        is_verb = word.is_verb and source.is_verb and source.text == word.text
        return is_verb and counts and not word.text.isascii() and not self._subjects.is_party(word)

    def _has_other_subject(
        self, headline: Headline, nouns: Sequence[Word], verb: Word, sources: Mapping[int, int]
    ) -> bool:
        article, parties, place = self._article, self._parties, sources[verb.units.start]
        first, last = sources[nouns[0].units.start], sources[nouns[-1].units[-1]]
        earlier = article.spell(range(article.sentence(place).start, place)[-FARTHEST:])
        if not any(noun.text in earlier for noun in nouns):
            if not (owner := self._subjects.owner(place)):
                return last > place
            is_generic = all(word.text in parties.generic for word in owner)
            return not (is_generic or parties.pronoun.match(owner[0].text))
        if verb.text in parties.speech:  # 主任在长沙指出 is not 长沙指出.
            is_inside = article.clause(place).start + 1 < first < place
            return is_inside and article.word(first - 1).text in self._grammar.prepositions
        # A body answers for what its officers say, but not for what they or its branches do.
        between = range(last + 1, place)[:FARTHEST]
        if not between or nouns[-1].text[-2:] in article.spell(between):
            return False
        member = parties.member.match(article.spell(between))
        return member is not None and member[1] not in headline.text
