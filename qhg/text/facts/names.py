"""Finds names that a headline invents, cuts or puts together from two."""

import itertools
import re
from collections.abc import Iterator

from qhg.text.facts.fault import Fault, FaultKind
from qhg.text.facts.grammar import Parties
from qhg.text.facts.headline import Headline
from qhg.text.facts.passage import Passage, Word, span

_LATIN = re.compile("[a-z]+")
_TITLE = re.compile("(?<=《)[^《》：:·—（(]+")


def _squeeze(text: str) -> str:
    return re.sub(r"[^\w\n]+", "", text)


class NameCheck:
    def __init__(self, article: Passage, given: str, parties: Parties) -> None:
        self._parties = parties
        self._text = _squeeze(f"{article.text}\n{given}")
        pairs = list(self._organisations(article))
        self._organisation_of = {pair[0].text: article.spell(span(pair)) for pair in pairs}
        self._endings = {ending.text for _, ending in pairs} - parties.generic
        self._latin = set(_LATIN.findall(f"{article.text}\n{given}"))
        self._titles = set(_TITLE.findall(article.text))

    def faults(self, headline: Headline) -> Iterator[Fault]:
        for message in itertools.chain(
            self._invented(headline), self._cut(headline), self._spliced(headline)
        ):
            yield Fault(FaultKind.NAME, message)

    def _invented(self, headline: Headline) -> Iterator[str]:
        names = self._parties.name.findall(headline.text)
        for word in headline.words:
            if self._parties.is_name(word.text) and all(headline.keys[at] for at in word.units):
                # A longer word may be a known name with more attached, as 太行山区 is.
                names.append(word.text if word.text.isascii() else word.text[:2])
        return (
            f"The article has no “{name}”." for name in names if _squeeze(name) not in self._text
        )

    def _cut(self, headline: Headline) -> Iterator[str]:
        count = self._text.count
        for word in _LATIN.findall(headline.text):
            if self._parties.is_name(word) and word not in self._latin and count(word):
                yield f"Has “{word}”, which is only part of a word in the article."
        for title in set(_TITLE.findall(headline.text)) - self._titles:
            for whole in self._titles:
                if title in whole and count(_squeeze(title)) == count(_squeeze(whole)):
                    yield f"Cuts the title “{whole}”."

    def _spliced(self, headline: Headline) -> Iterator[str]:
        for stem, ending in self._organisations(headline):
            name = headline.spell(span([stem, ending]))
            real = self._organisation_of.get(stem.text)
            if real and ending.text in self._endings and _squeeze(name) not in self._text:
                yield f"The article has “{real}”, not “{name}”."

    def _organisations(self, passage: Passage) -> Iterator[tuple[Word, Word]]:
        for stem, ending in itertools.pairwise(passage.words):
            if (
                ending.text in self._parties.endings
                and passage.is_content(stem.units.start)
                and not stem.is_verb
                and stem.units.start in passage.clause(ending.units.start)
            ):
                yield stem, ending
