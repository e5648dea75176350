"""Finds the claims that an article negates, denies, hedges or makes conditional."""

import itertools
from collections.abc import Iterator
from re import Pattern
from typing import NamedTuple

from qhg.text.facts.grammar import Grammar, Modality, Reach
from qhg.text.facts.passage import FARTHEST, Passage, Word
from qhg.text.word_classes import CLAIMS, WordClass

_SENTENCES_BACK = 3


class Scope(NamedTuple):
    """A claim within one clause. A headline that takes one of its `heads` takes the claim.

    `cue` is empty where it is the whole article that refutes the claim.
    """

    modality: Modality
    cue: range
    claim: range
    heads: list[range]


def find_scopes(article: Passage, grammar: Grammar) -> Iterator[Scope]:
    if article.sentences[1:] and grammar.refutes_its_opening(article.text):
        for claim in _clauses(article, grammar, article.sentences[0]):
            if article.words_in(claim)[1:] and (heads := _predicates(article, grammar, claim)):
                yield Scope(Modality.DENIED, range(0), claim, heads)
    small = grammar.prepositions | grammar.fillers
    for modality, reach, pattern, before_verb in grammar.cues:
        for cue in article.find(pattern):
            first, last = article.word(cue.start), article.word(cue[-1])
            rest = range(cue.stop, last.units.stop)
            # The segmenter may join 若 to the unknown name after it.
            guessed = reach is Reach.AROUND and last.word_class is WordClass.UNLISTED
            if rest and article.spell(rest) not in small and not guessed:
                # 不 in 不满 negates the rest of its word; 被控 in 被控制 is no cue at all.
                if modality is Modality.NEGATED:
                    yield Scope(modality, cue, rest, [rest])
                continue
            inside = first.units.start < cue.start
            if inside and (
                first.word_class is WordClass.IDIOM or reach is Reach.AROUND or before_verb
            ):
                continue
            if before_verb and not _precedes_first_verb(article, cue):
                continue
            find = _next_predicate if reach is Reach.PREDICATE else _predicates
            for claim in _claims(article, grammar, cue, reach):
                if heads := find(article, grammar, claim):
                    yield Scope(modality, cue, claim, heads)


def _precedes_first_verb(article: Passage, cue: range) -> bool:
    clause = article.clause(cue.start)
    before = article.words_in(range(clause.start, cue.start)[-FARTHEST:])
    follows = cue.stop < clause.stop and article.word(cue.stop).is_verb
    return follows and bool(before) and not any(word.is_verb for word in before)


def _claims(article: Passage, grammar: Grammar, cue: range, reach: Reach) -> list[range]:
    sentence, clause = article.sentence(cue[-1]), article.clause(cue[-1])
    if reach is Reach.BACK:
        return _clauses(article, grammar, _antecedent(article, grammar, cue))
    if reach is Reach.EARLIER:
        return list(_earlier(article, grammar, cue))
    if reach is Reach.AROUND:
        before = _clauses(article, grammar, range(sentence.start, cue.start)[-FARTHEST:])[-1:]
        after = _clauses(article, grammar, range(cue.stop, sentence.stop))
        if cue.stop == clause.stop:  # The cue closes its condition, as 的话 does.
            before, after = [], before + after
        later, earlier = (
            [result for each in clauses if (result := _from(article, grammar.consequence, each))]
            for clauses in (after[1:], before)
        )
        # What stands before a condition is its result only if nothing after it is.
        claims = [*after[:1], *(later or earlier)]
        return [each for claim in claims for each in _continued(article, grammar, claim)]
    spans_clauses = article.clause(cue.start) != clause  # "Not, so far, won".
    if cue.stop == clause.stop < sentence.stop and (reach is not Reach.PREDICATE or spans_clauses):
        clause = article.clause(cue.stop)
    stop = sentence.stop if reach is Reach.SENTENCE else clause.stop
    if reach is Reach.PREDICATE:  # In 涉嫌受贿被查, the inquiry is a fact.
        words = article.words_in(range(cue.stop, stop)[:FARTHEST])[1:]
        stop = next(
            (word.units.start for word in words if word.text in grammar.parties.passive), stop
        )
    claims = _clauses(article, grammar, range(cue.stop, stop))
    return _continued(article, grammar, claims[0]) if claims and reach is Reach.CLAUSE else claims


def _continued(article: Passage, grammar: Grammar, claim: range) -> list[range]:
    """A claim, and the clauses that carry it on: 将构成违约，并被迫出售商场."""
    rest = _clauses(article, grammar, range(claim.stop, article.sentence(claim.start).stop))
    more = itertools.takewhile(
        lambda each: article.word(each.start).text in grammar.continuations, rest
    )
    return [claim, *more]


def _clauses(article: Passage, grammar: Grammar, units: range) -> list[range]:
    """Cuts `units` into clauses, as far as the first that contrasts with them."""
    clauses: list[range] = []
    at, stop = units.start, min(units.stop, units.start + FARTHEST)
    while at < stop and not (clauses and article.word(at).text in grammar.contrasts):
        clauses.append(range(at, min(article.clause(at).stop, stop)))
        at = clauses[-1].stop
    return clauses


def _from(article: Passage, pattern: Pattern[str], units: range) -> range:
    """What follows the pattern's first match in `units` or, if nothing does, all of them."""
    if not (match := pattern.search(article.spell(units))):
        return range(0)
    start = article.units(0, article.starts[units.start] + match.end()).stop
    return range(start, units.stop) or units


def _antecedent(article: Passage, grammar: Grammar, cue: range) -> range:
    """What a verdict such as "untrue" is passed on."""
    clause, number = article.clause(cue.start), article.sentence_at[cue.start]
    own = range(max(clause.start, cue.start - FARTHEST), cue.start)
    if own and not grammar.anaphor.search(article.spell(own)):
        return own
    sentence = article.sentences[number]
    earlier = [range(sentence.start, clause.start)]
    earlier += reversed(article.sentences[max(0, number - _SENTENCES_BACK) : number])
    for units in earlier:
        if claim := _from(article, grammar.source, units[-FARTHEST:]):
            return claim
    # 不少人收到了这样的短信 only passes the claim on, from the sentence before it.
    if number > 1 and grammar.relay.search(article.spell(earlier[1])):
        return earlier[2]
    return earlier[min(1, number)]


def _earlier(article: Passage, grammar: Grammar, cue: range) -> Iterator[range]:
    """Every clause that a denial may answer: a rumour is often told as if it were news."""
    number = article.sentence_at[cue.start]
    near = article.sentences[max(0, number - _SENTENCES_BACK) : number]
    # The denial's own sentence, and a distant opening, are facts unless they cite a source.
    own = range(article.sentences[number].start, article.clause(cue.start).start)
    cited = [own[-FARTHEST:], *article.sentences[: number > _SENTENCES_BACK]]
    for units in filter(None, [*near, *(_from(article, grammar.source, each) for each in cited)]):
        if article.word(units.start).text not in grammar.contrasts:
            yield from (c for c in _clauses(article, grammar, units) if article.words_in(c)[1:])


def _content(article: Passage, grammar: Grammar, claim: range) -> list[Word]:
    words = article.words_in(claim)
    if words[0].units.start < claim.start:  # The 在 of 不在.
        rest = range(claim.start, words[0].units.stop)
        words[0] = words[0]._replace(text=article.spell(rest), units=rest)
    return [word for word in words if word.text not in grammar.fillers]


def _next_predicate(article: Passage, grammar: Grammar, claim: range) -> list[range]:
    words = _content(article, grammar, claim)
    if not words:
        return []
    if words[0].text in grammar.prepositions:
        return [next((word for word in words[2:] if word.is_verb), words[-1]).units]
    if words[0].word_class is WordClass.TIME:
        return [next((word for word in words if word.is_verb), words[0]).units]
    heads = [words[0].units]
    if len(words) > 1 and (words[1].is_verb or len(words) == 2 and not words[0].is_verb):
        heads.append(words[1].units)
    elif len(words) == 3 and words[0].is_verb and words[2].is_verb:  # 未造成人员受伤
        heads.append(words[2].units)
    return heads


def _predicates(article: Passage, grammar: Grammar, claim: range) -> list[range]:
    words = _content(article, grammar, claim)
    governed = {b for a, b in itertools.pairwise(words) if a.text in grammar.prepositions}
    verbs = [w.units for w in words if w.is_verb and w.word_class in CLAIMS and w not in governed]
    return verbs or [word.units for word in words[-1:]]
