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
    for clause in headline.clauses:
        if name := _lost_start(article, parties, sources.get(clause.start)):
            yield Fault(FaultKind.NAME, f"Cuts the name “{article.spell(name)}”.")
        places = headline.copied(clause, sources)
        stated = places and clause[-1] in sources and clause[-1] not in headline.asked
        if stated and (phrase := _lost_noun(article, parties, headline, places)):
            yield Fault(FaultKind.NAME, f"Drops the noun that ends “{article.spell(phrase)}”.")


def _lost_start(article: Passage, parties: Parties, place: int | None) -> range | None:
    """The segmenter takes many a name for two words, and a copy may start at the second."""
    if not place or article.ends[place - 1] != article.starts[place]:
        return None
    before, word = article.word(place - 1), article.word(place)
    if before is word or not parties.is_one_name(before.text, word.text):
        return None
    alone = article.text.count(word.text) > article.text.count(before.text + word.text)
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
