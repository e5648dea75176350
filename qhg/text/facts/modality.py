"""Holds a headline to its article's negations, denials, hedges and conditions."""

import collections
import itertools
from collections.abc import Iterator, Mapping

from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import Grammar, Modality
from qhg.text.facts.headline import Headline
from qhg.text.facts.passage import Passage
from qhg.text.facts.scopes import Scope, find_scopes

_KINDS = {
    Modality.NEGATED: FaultKind.LOST_NEGATION,
    Modality.DENIED: FaultKind.LOST_DENIAL,
    Modality.POSSIBLE: FaultKind.LOST_HEDGE,
    Modality.ALLEGED: FaultKind.LOST_HEDGE,
    Modality.PLANNED: FaultKind.LOST_HEDGE,
    Modality.CONDITIONAL: FaultKind.LOST_CONDITION,
}
_LONG_CLAIM, _LONGEST_JOINED = 4, 5  # In words.


class ModalityCheck:
    """`needs` has, for each unit of the article, the modalities that a headline must give it."""

    def __init__(self, article: Passage, grammar: Grammar) -> None:
        self._article, self._grammar = article, grammar
        self.needs = [0] * len(article.keys)
        self._scopes: dict[int, list[Scope]] = collections.defaultdict(list)
        for scope in find_scopes(article, grammar):
            self._scopes[article.clause_at[scope.claim.start]].append(scope)
            for place in itertools.chain(*scope.heads):
                self.needs[place] |= scope.modality.value
        self._negatives: dict[int, list[int]] = collections.defaultdict(list)
        for cue in article.find(grammar.keeps[Modality.NEGATED]):
            self._negatives[article.clause_at[cue.start]].append(cue.start)

    def faults(self, headline: Headline, sources: Mapping[int, int]) -> Iterator[Fault]:
        article = self._article
        units = {place: unit for unit, place in sources.items()}
        for clause in dict.fromkeys(article.clause_at[place] for place in units):
            for scope in self._scopes.get(clause, ()):
                if self._is_rule(scope, headline, units):
                    continue
                taken = _taken(scope, article, headline, units)
                if not all(_is_kept(scope, unit, headline, sources) for unit in taken):
                    cue, claim = map(article.spell, (scope.cue, scope.claim))
                    lost = f"its “{cue}”" if cue else "its refutation"
                    yield Fault(_KINDS[scope.modality], f"Parts “{claim}” from {lost}.")
        yield from self._added_negations(headline, sources)

    def _is_rule(self, scope: Scope, headline: Headline, units: Mapping[int, int]) -> bool:
        """违规的，将被罚款 may lose its 的 in a clause that takes both halves."""
        article = self._article
        if article.spell(scope.cue) not in self._grammar.parties.linkers:
            return False
        taken = {(headline.clause_at[unit], article.clause_at[at]) for at, unit in units.items()}
        first = article.clause_at[scope.cue.start]
        return any((clause, first + 1) in taken for clause, source in taken if source == first)

    def _added_negations(self, headline: Headline, sources: Mapping[int, int]) -> Iterator[Fault]:
        """Finds a negation put into a claim that is otherwise copied from one plain clause."""
        article = self._article
        for cue in headline.find(self._grammar.negator):
            clause = headline.clause(cue.start)
            claim = [unit for unit in range(cue.stop, clause.stop) if headline.is_content(unit)]
            places = [sources[unit] for unit in claim if unit in sources]
            if not places or claim[0] not in sources or cue.start in headline.asked:
                continue
            source, count = collections.Counter(
                map(article.clause_at.__getitem__, places)
            ).most_common(1)[0]
            stated = [place for place in places if article.clause_at[place] == source]
            if (
                2 * count > len(claim)
                and max(stated) - min(stated) <= 2 * count
                and self._words_from(article.clauses[source], sources) > 1
                and set(self._negatives.get(source, ())) <= set(stated)
                and not any(self.needs[place] for place in stated)
                and sources.get(cue[-1]) != places[0] - 1
            ):
                text = article.spell(range(min(stated), max(stated) + 1))
                yield Fault(FaultKind.ADDED_NEGATION, f"The article does not negate “{text}”.")

    def _words_from(self, units: range, sources: Mapping[int, int]) -> int:
        places = (at for at in sources.values() if at in units and self._article.is_content(at))
        return len({self._article.word_at[at] for at in places})


def _taken(
    scope: Scope, article: Passage, headline: Headline, units: Mapping[int, int]
) -> list[int]:
    """The headline's units that make the scope's claim. `units` has the unit of each place."""
    heads = [
        found[0]
        for head in scope.heads
        if len(found := [units[at] for at in head if at in units]) >= min(2, len(head))
    ]
    if len(scope.claim) == 1:  # One character says little when it is part of another word.
        return [unit for unit in heads if headline.word(unit).units.start == unit]
    content = list(filter(article.is_content, scope.claim))
    words = len({article.word_at[at] for at in content})
    if heads:
        # One word of a long claim, with nothing else of its sentence, is just a shared word.
        sentence = article.sentence(scope.claim.start)
        shared = {article.word_at[at] for at in units if at in sentence and article.is_content(at)}
        return heads if len(shared) > 1 or words < _LONG_CLAIM else []
    # With no head, the headline may still join what stands before the cue to what follows it.
    inside = [units[at] for at in content if at in units]
    if len(inside) < 2 or scope.cue.stop != scope.claim.start or scope.claim[-1] not in units:
        return []
    if not article.word(scope.heads[0].start).is_verb or words > _LONGEST_JOINED:
        return []
    before = range(article.clause(scope.cue.start).start, scope.cue.start)[-len(headline.keys) :]
    clause = headline.clause(inside[0])
    joined = any(units.get(at) in range(clause.start, inside[0]) for at in before)
    return inside[-1:] if joined and 2 * len(inside) >= len(content) else []


def _is_kept(scope: Scope, unit: int, headline: Headline, sources: Mapping[int, int]) -> bool:
    if unit in headline.asked:
        return True
    for modality, cue, reach in headline.marks:
        own = unit in cue and modality is not Modality.DENIED  # A rumour's 流传 is no claim.
        if modality is scope.modality and unit in reach and not own:
            source = sources.get(cue.start)
            if modality is not Modality.NEGATED or source is None or source in scope.cue:
                return True
            # "Has not stopped" is not kept by "stopped", nor by a later negation of something else.
            if source not in scope.claim and cue.start < unit:
                return True
    return False
