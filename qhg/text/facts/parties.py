"""Finds a deed that a headline takes from one party and gives to another."""

import collections
from collections.abc import Iterator, Mapping, Sequence

from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import Grammar
from qhg.text.facts.headline import Headline
from qhg.text.facts.passage import FARTHEST, Passage, Word, span
from qhg.text.word_classes import NOUNS, WordClass

# In words. A shorter phrase than `_LONG_COPY` may well be said of anyone.
_LONGEST_SUBJECT, _LONGEST_OBJECT, _LONG_COPY = 12, 3, 4


class PartyCheck:
    """With no parser, a subject is the nouns before a clause's first verb or preposition."""

    def __init__(self, article: Passage, grammar: Grammar) -> None:
        self._article, self._grammar, self._parties = article, grammar, grammar.parties
        self._subjects: list[list[Word]] = []
        # For each word of a subject, the words that share one with it: a chief and her company.
        self._allies: dict[str, set[str]] = collections.defaultdict(set)
        for clause in article.clauses:
            subject = self._subject(clause)
            for word in subject:
                self._allies[word.text].update(self._telling(subject))
            inherits = not subject and article.sentence(clause.start).start < clause.start
            self._subjects.append(self._subjects[-1] if inherits else subject)
        self._places: dict[str, list[int]] = collections.defaultdict(list)
        for word in article.words:
            self._places[word.text].append(word.units.start)

    def faults(self, headline: Headline, sources: Mapping[int, int]) -> Iterator[Fault]:
        article = self._article
        for clause in headline.clauses:
            subject, predicate = self._split(headline, clause, sources)
            if not subject or predicate[0].units.start in headline.asked:
                continue
            places = [sources.get(word.units.start) for word in predicate]
            verb = article.word(sources[predicate[0].units.start])
            owner = self._owner(verb.units.start)
            if not self._acts(owner):
                continue
            ours, deed = headline.spell(span(subject)), headline.spell(span(predicate))
            theirs = article.spell(span(owner))
            said = self._roles(headline, subject, predicate[0])
            own = owner[0].units.start in article.clause(verb.units.start)
            described = self._is_described(article, owner)
            if described and not self._is_described(headline, subject):
                continue  # "The bookmaker" may be whoever the headline names.
            if own and self._swaps(said, self._roles(article, owner, verb)):
                yield Fault(FaultKind.WRONG_PARTY, f"Swaps the two parties to “{verb.text}”.")
            elif all(place in article.clause(verb.units.start) for place in places) and (
                self._differs(subject, owner, verb) and self._competes(subject, owner, verb, places)
            ):
                message = f"Says “{deed}” of “{ours}”; the article says it of “{theirs}”."
                yield Fault(FaultKind.WRONG_PARTY, message)

    def _subject(self, clause: range) -> list[Word]:
        nouns: list[Word] = []
        for word in self._article.words_in(clause[:FARTHEST])[:_LONGEST_SUBJECT]:
            if self._parties.pronoun.match(word.text):
                return [word]
            if self._is_noun(word):
                nouns.append(word)
            elif word.is_verb or word.text in self._parties.subject_ends:
                return nouns
        return nouns if self._acts(nouns) else []

    def _owner(self, place: int) -> list[Word]:
        subject = self._subjects[self._article.clause_at[place]]
        return [word for word in subject if place - FARTHEST < word.units.stop <= place]

    def _split(
        self, headline: Headline, clause: range, sources: Mapping[int, int]
    ) -> tuple[list[Word], list[Word]]:
        """The clause's subject and the words from its verb on, if the article has both."""
        subject: list[Word] = []
        words = [word for word in headline.words_in(clause) if self._counts(headline, word)]
        for at, word in enumerate(words):
            place = sources.get(word.units.start)
            between = range(subject[-1].units.stop, word.units.start) if subject else range(0)
            asks = not all(headline.keys[between.start : between.stop])
            copies_verb = place is not None and self._article.word(place).is_verb
            if subject and not self._is_party(word) and (word.is_verb or copies_verb or asks):
                copied = place is not None and subject[-1].units[-1] in sources
                return (subject, words[at:]) if copied else ([], [])
            if any(each.text in self._parties.subject_ends for each in headline.words_in(between)):
                break
            if word.word_class in NOUNS or self._is_party(word):
                subject.append(word)
            elif word.is_verb:
                break
        return [], []

    def _roles(
        self, passage: Passage, subject: list[Word], verb: Word
    ) -> tuple[set[str], set[str]]:
        """The telling words of the doer, and of the one done to."""
        clause = passage.clause(verb.units.start)
        before = range(max(clause.start, subject[-1].units.stop), verb.units.start)
        after = range(verb.units.stop, clause.stop)[:FARTHEST]
        passive = False
        objects: list[Word] = []
        for word in [*passage.words_in(before), verb, *passage.words_in(after)]:
            if word.text in self._parties.passive and not objects:
                passive = True
            elif (passive or word.units.start in after) and word is not verb:
                if self._is_noun(word):
                    objects.append(word)
                elif objects or word.text not in self._grammar.fillers - self._parties.subject_ends:
                    break
        first, second = (
            self._telling(words) if self._acts(words) else set()
            for words in (subject, objects[:_LONGEST_OBJECT])
        )
        return (second, first) if passive else (first, second)

    def _swaps(self, said: tuple[set[str], set[str]], stated: tuple[set[str], set[str]]) -> bool:
        crossed = said[0] & stated[1] and said[1] & stated[0]
        return bool(crossed) and not (said[0] & stated[0] or said[1] & stated[1])

    def _differs(self, subject: list[Word], owner: list[Word], verb: Word) -> bool:
        """Whether the subject is neither the owner by another name, nor does the same elsewhere."""
        article, parties, ours = self._article, self._parties, self._telling(subject)
        named = len(subject) > 1 or not self._is_party(subject[0])
        vague = all(word.text in parties.generic or word.text in parties.endings for word in owner)
        if named and vague:
            return False
        short, long = sorted(
            ("".join(word.text for word in each) for each in (subject, owner)), key=len
        )
        if _abbreviates(short, long) or any(
            ours & self._allies[word] for word in self._telling(owner)
        ):
            return False
        for place in self._places[verb.text]:
            clause, doer = article.clause(place), self._owner(place)
            start = max(place - FARTHEST, min([clause.start, *(word.units.start for word in doer)]))
            text = article.spell(range(start, min(clause.stop, place + FARTHEST)))
            if any(word in text for word in ours):
                return False
        return True

    def _competes(
        self, subject: list[Word], owner: list[Word], verb: Word, places: Sequence[int | None]
    ) -> bool:
        """Whether the subject is a second party, and not just the topic of the sentence."""
        article, parties, place = self._article, self._parties, verb.units.start
        ours = self._telling(subject)
        earlier = article.spell(range(article.sentence(place).start, place)[-FARTHEST:])
        if earlier_clause := article.clause_at[owner[0].units.start]:
            words = article.words_in(article.clauses[earlier_clause - 1][-FARTHEST:])
            if words[-1].text == subject[-1].text and not any(word.is_verb for word in words):
                return False  # "Bluebay, a solar company, ...": the owner is the subject.
        in_sentence = any(word in earlier for word in ours)
        # The owner is the verb's own subject unless an earlier clause has already used it.
        between = article.words_in(range(owner[-1].units.stop, article.clause(place).start))
        own = not any(word.is_verb for word in between)
        body = len(subject) == 2 and subject[-1].text in self._parties.endings
        rival = body or self._acts(subject) and all(self._allies.get(word) for word in ours)
        if rival:
            return own or not in_sentence
        certain = any(
            self._is_party(word) or parties.is_name(word.text) or parties.is_person(word.text)
            for word in owner
        )
        return certain and not in_sentence and len(places) >= _LONG_COPY

    def _telling(self, words: Sequence[Word]) -> set[str]:
        """The words that tell a party from others of its kind: not "bank" or "company"."""
        texts = {word.text for word in words}
        return texts - self._parties.endings or texts

    def _counts(self, headline: Headline, word: Word) -> bool:
        return (
            headline.is_content(word.units.start)
            and word.text not in self._grammar.fillers
            and (word.is_verb or word.word_class is not WordClass.ADVERB)
        )

    def _is_described(self, passage: Passage, words: list[Word]) -> bool:
        first = words[0].units.start
        before = passage.words_in(range(passage.clause(first).start, first)[-2:])
        article = any(word.text in self._parties.articles for word in before)
        return article and not any(map(self._is_party, words))

    def _is_noun(self, word: Word) -> bool:
        plain = not word.is_verb and word.text not in self._grammar.fillers
        return plain and word.word_class in NOUNS or self._is_party(word)

    def _is_party(self, word: Word) -> bool:
        return word.text in self._parties.endings or bool(self._parties.party.search(word.text))

    def _acts(self, words: Sequence[Word]) -> bool:
        """Whether the words can name someone in particular."""
        return any(
            (self._is_party(word) or self._parties.may_be_name(word.text))
            and not self._parties.pronoun.match(word.text)
            for word in words
        )


def _abbreviates(short: str, long: str) -> bool:
    """As 美联储 does 美国联邦储备委员会."""
    rest = iter(long)
    return not short.isascii() and all(character in rest for character in short)
