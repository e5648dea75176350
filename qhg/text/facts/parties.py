"""Finds a deed that a headline takes from one party and gives to another."""

import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import Grammar
from qhg.text.facts.headline import Headline
from qhg.text.facts.passage import FARTHEST, Passage, Word, span
from qhg.text.facts.splices import SpliceCheck
from qhg.text.facts.subjects import Subjects
from qhg.text.word_classes import WordClass

# In words. A shorter phrase than `_LONG_COPY` may well be said of anyone.
_LONGEST_OBJECT, _LONG_COPY = 3, 3


class _Deed(NamedTuple):
    """A headline's predicate, `words`, and the article's `verb` and `owner` for it."""

    subject: list[Word]
    named: list[Word]
    words: list[Word]
    owner: list[Word]
    verb: Word


class PartyCheck:
    def __init__(self, article: Passage, grammar: Grammar) -> None:
        self._article, self._grammar, self._parties = article, grammar, grammar.parties
        self._subjects = Subjects(article, grammar)
        self._splices = SpliceCheck(article, grammar, self._subjects)
        self._places: dict[str, list[int]] = collections.defaultdict(list)
        for word in article.words:
            self._places[word.text].append(word.units.start)

    def faults(self, headline: Headline, sources: Mapping[int, int]) -> Iterator[Fault]:
        yield from self._splices.faults(headline, sources)
        he, she, text = self._parties.he.search, self._parties.she.search, self._article.text
        for used, other in (he, she), (she, he):
            if (pronoun := used(headline.text)) and other(text) and not used(text):
                yield Fault(FaultKind.WRONG_PARTY, f"The article calls nobody “{pronoun[0]}”.")
        for clause in headline.clauses:
            for deed in self._deeds(headline, clause, sources):
                if self._swaps(headline, deed, sources):
                    message = f"Swaps the two parties to “{deed.verb.text}”."
                elif self._is_moved(headline, deed, sources):
                    said, ours = (headline.spell(span(each)) for each in (deed.words, deed.subject))
                    theirs = self._article.spell(span(deed.owner))
                    message = f"Says “{said}” of “{ours}”; the article says it of “{theirs}”."
                else:
                    continue
                yield Fault(FaultKind.WRONG_PARTY, message)

    def _deeds(
        self, headline: Headline, clause: range, sources: Mapping[int, int]
    ) -> Iterator[_Deed]:
        """The first predicate that the clause takes from each clause of the article."""
        article, words, seen = self._article, headline.words_in(clause), set()
        for at, word in enumerate(words):
            place = sources.get(word.units.start)
            if place is None or word.units.start in headline.asked or article.clause(place) in seen:
                continue
            if not self._opens_predicate(headline, words[at:], verb := article.word(place)):
                continue
            subject, named = self._doers(headline, words[:at], word)
            if subject and (owner := self._subjects.owner(place)):
                seen.add(article.clause(place))
                # "The bookmaker" may be whoever the headline names.
                vague = self._is_described(article, owner) > self._is_described(headline, subject)
                if subject[-1].units[-1] in sources and not vague:
                    rest = [each for each in words[at + 1 :] if self._counts(headline, each)]
                    between = range(owner[-1].units.stop, place)
                    named = [each for each in named if sources.get(each.units[0]) not in between]
                    yield _Deed(subject, subject + named, [word, *rest], owner, verb)

    def _opens_predicate(self, headline: Headline, words: Sequence[Word], source: Word) -> bool:
        word, after = words[0], words[1].text if words[1:] else ""
        if word.text in self._grammar.prepositions:
            return word.text == source.text
        verb = (source.is_verb or word.is_verb) and len(word.units) == len(source.units)
        noun = self._subjects.is_party(word) or self._parties.in_name(word.text, after)
        return verb and not noun and self._counts(headline, word)

    def _doers(
        self, headline: Headline, before: Sequence[Word], verb: Word
    ) -> tuple[list[Word], list[Word]]:
        """The verb's subject in the headline, and other nouns that a reader may take for it."""
        subjects, clause = self._subjects, headline.clause(verb.units.start)
        if nouns := list(filter(subjects.is_noun, before)):
            words = itertools.dropwhile(lambda word: not self._counts(headline, word), before)
            found = subjects.find([*words, verb._replace(is_verb=True)])
            subject = [word for word in found if word.units != verb.units]
            return subject, nouns
        if not self._grammar.subjectless.match(headline.spell(clause)):
            return [], []
        earlier = headline.words_in(range(clause.start))
        # An earlier object will do, but not one that only describes another: 甲的账目.
        last = itertools.takewhile(lambda w: w.text not in self._parties.linkers, earlier[::-1])
        subject = subjects.find(earlier)
        return subject, [word for word in last if subjects.acts([word])]

    def _is_moved(self, headline: Headline, deed: _Deed, sources: Mapping[int, int]) -> bool:
        """Whether the subject is a second party, and not just the topic of the sentence."""
        article, subjects, place = self._article, self._subjects, deed.verb.units.start
        subject, owner, clause = deed.subject, deed.owner, headline.clause(deed.words[0].units[0])
        inherited = subject[0].units.start not in clause
        source = article.clause(place)
        places = [sources.get(word.units.start) for word in deed.words]
        if not inherited and None in places:
            return False
        # English verbs are only guessed, so there just the plainest copy is judged.
        between = headline.words_in(range(subject[-1].units.stop, deed.words[0].units.start))
        direct = not any(self._counts(headline, word) for word in between)
        if deed.verb.text.isascii() and not (direct and all(at in source for at in places)):
            return False
        # A figure belongs to one thing, so it counts for two words.
        length = sum(
            1 + (w.word_class is WordClass.NUMBER)
            for w, at in zip(deed.words, places, strict=True)
            if at in source
        )
        passive = self._is_passive(headline, clause)
        if passive and not self._is_passive(article, source[:FARTHEST]):
            return False  # Its subject is meant to be another.
        if not self._differs(deed, active=length > 1 and not passive):
            return False
        if earlier_clause := article.clause_at[owner[0].units.start]:
            words = article.words_in(article.clauses[earlier_clause - 1][-FARTHEST:])
            if words[-1].text == subject[-1].text and not any(word.is_verb for word in words):
                return False  # "Bluebay, a solar company, ...": the owner is the subject.
        ours = subjects.telling(subject)
        earlier = article.spell(range(article.sentence(place).start, place)[-FARTHEST:])
        in_sentence = any(word in earlier for word in ours)
        rival = subjects.is_agent(subject) and all(map(subjects.allies.get, ours))
        # A name in another script may be the same one.
        alike = owner[-1].text.isascii() == subject[-1].text.isascii()
        if rival and alike and subjects.is_agent(owner):
            return not in_sentence or subjects.is_certain(place)
        # In Chinese, a very short subject is most often an adverb that is listed as a noun.
        theirs = article.spell(span(owner))
        named = len(theirs) > 2 or subjects.acts(owner)
        known = any(map(subjects.is_party, owner)) if theirs.isascii() else named
        long = known and length >= _LONG_COPY
        return long and bool(headline.copied(clause, sources)) and not in_sentence and not inherited

    def _counts(self, headline: Headline, word: Word) -> bool:
        return headline.is_content(word.units.start) and word.text not in self._grammar.fillers

    def _is_passive(self, passage: Passage, units: range) -> bool:
        return any(word.text in self._parties.passive for word in passage.words_in(units))

    def _roles(
        self, passage: Passage, subject: list[Word], verb: Word
    ) -> tuple[set[str], set[str]]:
        """The telling words of the doer, and of the one done to."""
        subjects, clause = self._subjects, passage.clause(verb.units.start)
        before = range(max(clause.start, subject[-1].units.stop), verb.units.start)
        after = range(verb.units.stop, clause.stop)[:FARTHEST]
        passive = False
        objects: list[Word] = []
        for word in [*passage.words_in(before), verb, *passage.words_in(after)]:
            if word.text in self._parties.passive and not objects:
                passive = True
            elif (passive or word.units.start in after) and word is not verb:
                if subjects.is_noun(word):
                    objects.append(word)
                elif objects or word.text not in self._grammar.fillers - self._parties.subject_ends:
                    break
        first, second = (
            subjects.telling(words) if subjects.acts(words) else set()
            for words in (subject, objects[:_LONGEST_OBJECT])
        )
        return (second, first) if passive else (first, second)

    def _swaps(self, headline: Headline, deed: _Deed, sources: Mapping[int, int]) -> bool:
        article, (subject, _, words, owner, verb) = self._article, deed
        before = range(subject[0].units.start, words[0].units.start)
        own = owner[0].units.start in article.clause(verb.units.start)
        if not own or before.start not in headline.clause(before.stop):
            return False
        start = sources.get(before.start, 0)
        if owner[-1].units.stop < start < verb.units.start and self._subjects.is_agent(subject):
            towards = article.word(start - 1).text  # 甲向乙举报 is not 乙举报.
            if towards in self._parties.towards and towards not in headline.text:
                return not self._is_passive(headline, before)
        said, stated = self._roles(headline, subject, words[0]), self._roles(article, owner, verb)
        crossed = said[0] & stated[1] and said[1] & stated[0]
        return bool(crossed) and not (said[0] & stated[0] or said[1] & stated[1])

    def _differs(self, deed: _Deed, active: bool) -> bool:
        """Whether the subject is neither the owner by another name, nor does the same elsewhere."""
        article, parties, subjects = self._article, self._parties, self._subjects
        subject, owner, verb = deed.named, deed.owner, deed.verb
        ours = subjects.telling(subject)
        if parties.pronoun.match(owner[0].text) or parties.pronoun.match(subject[0].text):
            return False
        named = len(subject) > 1 or not subjects.is_party(subject[0])
        vague = all(word.text in parties.generic or word.text in parties.endings for word in owner)
        if named and vague:
            return False
        short, long = sorted(
            ("".join(word.text for word in each) for each in (subject, owner)), key=len
        )
        if _abbreviates(short, long) or any(
            ours & subjects.allies[word] for word in subjects.telling(owner)
        ):
            return False
        stems = ["".join(key for key, _ in self._grammar.split(word)) for word in ours]
        bare = verb.text in self._grammar.prepositions  # Its other uses say nothing.
        for place in [verb.units.start] if bare else self._places[verb.text]:
            clause, doer = article.clause(place), subjects.owner(place)
            start = max(place - FARTHEST, min([clause.start, *(word.units.start for word in doer)]))
            # An object may become the subject, unless the headline's verb has one of its own.
            stop = place if active and place == verb.units.start else place + FARTHEST
            text = article.spell(range(start, min(clause.stop, stop)))
            if any(stem in text for stem in stems):
                return False
        return True

    def _is_described(self, passage: Passage, words: list[Word]) -> bool:
        first = words[0].units.start
        before = passage.words_in(range(passage.clause(first).start, first)[-2:])
        article = any(word.text in self._parties.articles for word in before)
        return article and not any(map(self._subjects.is_party, words))


def _abbreviates(short: str, long: str) -> bool:
    """As 美联储 does 美国联邦储备委员会."""
    rest = iter(long)
    return not short.isascii() and all(character in rest for character in short)
