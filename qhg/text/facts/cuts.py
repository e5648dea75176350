"""Finds a name or a noun phrase of which a headline copies only a part."""

from collections.abc import Iterator, Mapping

from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import Parties
from qhg.text.facts.headline import Headline
from qhg.text.facts.passage import FARTHEST, Passage

_LONGEST_NOUN = 3  # In words, with the linker before it.


def find_cuts(
    article: Passage, parties: Parties, headline: Headline, sources: Mapping[int, int]
) -> Iterator[Fault]:
    copied = set(sources.values())
    ends = [_cut(article, parties, at + 1, True) for at in sorted(copied) if at + 1 not in copied]
    starts = [_cut(article, parties, sources.get(each.start), False) for each in headline.clauses]
    for name in filter(None, [*starts, *(end for end in ends if end and end.start in copied)]):
        yield Fault(FaultKind.NAME, f"Cuts the name “{article.spell(name)}”.")
    for clause in headline.clauses:
        places = headline.copied(clause, sources)
        stated = places and clause[-1] in sources and clause[-1] not in headline.asked
        if stated and (phrase := _lost_noun(article, parties, headline, places)):
            yield Fault(FaultKind.NAME, f"Drops the noun that ends “{article.spell(phrase)}”.")


def _cut(article: Passage, parties: Parties, place: int | None, stops: bool) -> range | None:
    """The segmenter takes many a name for two words, and a copy may start or stop between them."""
    if not place or place == len(article.keys) or article.ends[place - 1] != article.starts[place]:
        return None
    before, word = article.word(place - 1), article.word(place)
    is_one = parties.is_one_foreign_name if stops else parties.is_one_name
    if before is word or not is_one(before.text, word.text):
        return None
    kept, rest = (before.text, word.text[0]) if stops else (word.text, word.text)
    alone = article.text.count(kept) > article.text.count(before.text + rest)
    return None if alone else range(before.units.start, word.units.stop)


def _lost_noun(
    article: Passage, parties: Parties, headline: Headline, places: list[int]
) -> range | None:
    """An object's description left in its place: 拿到公开道路[的运营许可]."""
    source = article.clause(places[-1])
    rest = [word.text for word in article.words_in(range(places[-1] + 1, source.stop)[:FARTHEST])]
    if not 1 < len(rest) <= _LONGEST_NOUN or rest[0] not in parties.linkers:
        return None
    if any(word in headline.text or word in parties.summaries for word in rest[1:]):
        return None
    # A paraphrase may make a clause of the description; a copy keeps the noun's own verb.
    verb = next((word for word in article.words_in(source[-FARTHEST:]) if word.is_verb), None)
    in_order = places == sorted(places) and article.is_content(source[-1])
    if verb and in_order and places[0] < verb.units.start in places:
        return range(verb.units.start, source.stop)
    return None
