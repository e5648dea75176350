"""An article made ready for a model, or refused with the reason."""

import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Self

from qhg.errors import InputError
from qhg.text.base import Language, Speller
from qhg.text.languages import CHINESE, find_language

MAX_ARTICLE_CHARACTERS = 1_000_000


@dataclasses.dataclass(frozen=True)
class Article:
    """Cleaned and segmented sentences, always in Simplified characters or in lower case.

    Attributes:
        style: the style of headline wanted; None for the model's default.
        text: the cleaned text, in the script and case that it was given in.
    """

    sentences: list[list[str]]
    style: str | None = None
    text: str = ""
    language: Language = CHINESE

    @classmethod
    def from_text(cls, text: str, style: str | None = None, language: str = "zh") -> Self:
        if not isinstance(text, str):
            raise InputError(f"The article must be text, not {type(text).__name__}.")
        if len(text) > MAX_ARTICLE_CHARACTERS:
            raise InputError(
                f"The article is over the limit of {MAX_ARTICLE_CHARACTERS:,} characters."
            )
        rules = find_language(language)
        text = rules.clean(text)
        if rules.is_foreign(text):
            raise InputError(f"The article is not in {rules.name}, which is the model's language.")
        convert = rules.find_converter(text) or str
        if not (sentences := rules.segment_sentences(convert(text))):
            raise InputError("The article is blank.")
        return cls(sentences, style, text, rules)

    def spelling(
        self, typed: Sequence[str] = (), usual: Mapping[str, str] | None = None
    ) -> Speller:
        """Turns a model's word back into the article's script or case.

        Args:
            typed: phrases that the user gave.
            usual: the case of English words that the article does not show.
        """
        return self.language.speller(self.text, typed, usual or {}) if self.text else str

    def as_written(self) -> list[list[str]]:
        """The sentences in the article's own script and case."""
        if self.text and self.language.written_sentences:
            return self.language.written_sentences(self.text)
        spell = self.spelling()
        return [list(map(spell, words)) for words in self.sentences]

    def window(self, max_words: int) -> list[list[str]]:
        """The sentences that a model reads. Each one's `<eos>` counts as a word."""
        starts = itertools.accumulate((len(words) + 1 for words in self.sentences), initial=0)
        return [
            words[: max_words - at]
            for words, at in zip(self.sentences, starts, strict=False)
            if at < max_words
        ]

    @functools.cached_property
    def converter(self) -> Speller | None:
        """What converts the article to the script that models read, if it is in another."""
        return self.language.find_converter(self.text)

    def converted(self, phrase: str) -> str:
        """A user's phrase, in the script that models read."""
        return (self.converter or str)(self.language.clean_phrase(phrase))

    def respelled(self, phrase: str) -> str:
        """A user's phrase, spelled as the article's words are."""
        return self.language.lower(self.converted(phrase))

    @property
    def length(self) -> int:
        """In words and markers, as a model's window counts it."""
        return sum(len(words) + 1 for words in self.sentences) + 1


def read_articles(
    texts: Sequence[Any], style: str | Sequence[str | None] | None, language: str
) -> list[Article]:
    """`style` is one for all the texts, or one for each. An error names the text by its number."""
    styles = [style] * len(texts) if style is None or isinstance(style, str) else list(style)
    if len(styles) != len(texts):
        raise InputError(f"There are {len(texts)} articles but {len(styles)} styles.")
    articles = []
    for number, (text, name) in enumerate(zip(texts, styles, strict=True), start=1):
        try:
            articles.append(Article.from_text(text, name, language))
        except InputError as error:
            raise InputError(f"Article {number}: {error}" if len(texts) > 1 else error) from None
    return articles
