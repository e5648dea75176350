"""Stories as the teacher and the reader see them: rows of characters. No JAX is needed here."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from experiments.bundled.corpus import Story
from experiments.bundled.corruption import Corrupter
from qhg.data.encoding import marked_words
from qhg.data.pairs import Pair
from qhg.text import characters
from qhg.text.characters import ARTICLE_CHARACTERS, HEADLINE_CHARACTERS, SPECIAL, START
from qhg.text.languages import CHINESE

# The first character of a headline's row says which style follows.
STARTS = {"statement": "\x04", "editor": "\x05", "community": "\x06"}
_LEAST_COUNT = 3


class Opening(NamedTuple):
    """A story in cleaned text. Headlines have their first character, and are "" if too long.

    Attributes:
        words: those of `text`, parted by spaces.
    """

    text: str
    words: str
    published: str
    written: str
    judged: list[tuple[str, str]]


def opening_of(story: Story) -> Opening:
    # Cleaning may remove much, so it is given more than the reader takes.
    pair = Pair.from_text(story.article[: 2 * ARTICLE_CHARACTERS], story.published, story.kind)
    text, owners = characters.spell(marked_words(pair.sentences), CHINESE)
    words = [word for sentence in pair.sentences for word in sentence][: owners[-1]]
    return Opening(
        text,
        " ".join(words),
        _fitting(STARTS.get(story.kind, START), CHINESE.join(pair.headline_words)),
        _fitting(START, CHINESE.clean_headline(story.written)),
        [(_fitting(START, headline), verdict) for headline, verdict in story.judged],
    )


def corrupted(given: tuple[str, Sequence[str]], others: Sequence[str]) -> list[str]:
    """For an opening's words and some sound headlines, a spoiled copy of each headline."""
    words, headlines = given
    spoil = Corrupter(words.split(" "), others, random.Random(words))
    return [_fitting(START, spoil(CHINESE.segment(each[1:]))) for each in headlines]


def inventory(openings: Iterable[Opening]) -> str:
    counts = Counter("".join(each.text + each.published + each.written for each in openings))
    first = SPECIAL + "".join(STARTS.values())
    common = (each for each, count in counts.most_common() if count >= _LEAST_COUNT)
    return "".join(dict.fromkeys([*first, *common]))


class RowEncoder:
    def __init__(self, known: str) -> None:
        self.characters = known
        self._table = characters.id_table(known).astype(np.int16)

    def articles(self, openings: Sequence[Opening]) -> np.ndarray:
        """[articles, length]."""
        return self._ids([each.text for each in openings], ARTICLE_CHARACTERS)

    def headlines(self, groups: Sequence[Sequence[str]], size: int) -> np.ndarray:
        """[articles, size, steps], with rows of padding for a short group."""
        texts = [text for group in groups for text in [*group, *[""] * size][:size]]
        return self._ids(texts, HEADLINE_CHARACTERS).reshape(len(groups), size, -1)

    def text(self, ids: Sequence[int]) -> str:
        return "".join(self.characters[each] for each in ids if each)

    def _ids(self, texts: Sequence[str], width: int) -> np.ndarray:
        points = np.array(texts, f"U{width}").view(np.int32).reshape(len(texts), width)
        return self._table.take(points, mode="clip")


def _fitting(start: str, headline: str) -> str:
    return start + headline if 0 < len(headline) < HEADLINE_CHARACTERS else ""
