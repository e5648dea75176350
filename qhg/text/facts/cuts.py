"""Finds a name or a noun phrase of which a headline copies only a part."""

import itertools
from collections.abc import Iterator, Mapping

from qhg.text.facts.alignment import runs
from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import Parties
from qhg.text.facts.headline import Headline
from qhg.text.facts.passage import FARTHEST, Passage, Word
from qhg.text.word_classes import NAMES, WordClass, word_class

_LONGEST_NOUN = 3  # In words, with the linker before it.
_COUNTRIES, _DIVISIONS = "中美俄日韩朝英法德意澳加印伊以乌欧港台", "省市县区州镇村"
_SMALL_WORDS = (WordClass.FUNCTION, WordClass.QUANTITY)


def find_cuts(
    article: Passage, parties: Parties, headline: Headline, sources: Mapping[int, int]
) -> Iterator[Fault]:
    copied = set(sources.values())
    ends = [_cut(article, parties, at + 1, True) for at in sorted(copied) if at + 1 not in copied]
    # In mid-clause, a name's second half is cut only where another name's first stands before it.
    firsts = [each.start for each in headline.clauses] + [
        right.units.start
        for left, right in itertools.pairwise(headline.words)
        if parties.is_one_name(left.text, right.text) and left.text + right.text not in article.text
    ]
    starts = [_cut(article, parties, sources.get(unit), False) for unit in firsts]
    halves = _halves(article, parties, headline, sources)
    for name in filter(None, [*starts, *(e for e in ends if e and e.start in copied), *halves]):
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


def _halves(
    article: Passage, parties: Parties, headline: Headline, sources: Mapping[int, int]
) -> Iterator[range]:
    """The names that a copy enters or leaves in mid-word, as a writer of characters may."""
    for run in runs(sources):
        for unit in (run[0], run[-1]) if run[1:] else ():
            word = article.word(sources[unit])
            if word.word_class in NAMES and word.text not in headline.text:
                kept = "".join(headline.keys[at] for at in run if sources[at] in word.units)
                if _is_half(article, parties, word, kept, headline.word(unit)):
                    yield word.units


def _is_half(article: Passage, parties: Parties, name: Word, kept: str, written: Word) -> bool:
    """`written` is the headline's word at the cut."""
    count = article.text.count
    if kept in name.text.split("·") or not (name.text.startswith(kept) or name.text.endswith(kept)):
        return False  # A surname, or an abbreviation: 港科 of 香港科技大学.
    if len(kept) > 1 and count(kept) > count(name.text):
        return False  # The article shortens it so itself.
    if parties.is_person(name.text) and kept == name.text[1:] and len(kept) > 1:
        return written.text == kept or parties.is_person(written.text)
    # The segmenter guesses at unlisted words, so such a name must recur, or open a clause.
    opens = written.units.start == 0 and article.clause(name.units.start)[0] in name.units
    is_sure = count(name.text) > 1 or opens and name.text.endswith(kept)
    if len(kept) > 1:
        is_person = parties.is_person(name.text) and count(name.text) > 1
        is_word = word_class(kept) is not WordClass.UNLISTED and not is_person
        is_name = is_sure or name.word_class is not WordClass.UNLISTED
        return is_name and not is_word and name.text.rstrip(_DIVISIONS) != kept
    in_word = len(written.units) > 1 and written.word_class is not WordClass.UNLISTED
    return is_sure and not (in_word or kept in _COUNTRIES or word_class(kept) in _SMALL_WORDS)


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
