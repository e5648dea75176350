"""An article made ready for a model, or refused with the reason."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from qhg.errors import InputError
from qhg.text.english import Casing
from qhg.text.languages import CHINESE, ENGLISH, Language, find_language
from qhg.text.traditional import TraditionalSpelling, is_traditional, simplified

MAX_ARTICLE_CHARACTERS = 1_000_000


@dataclasses.dataclass(frozen=True)
class Article:
    """Cleaned and segmented sentences, always in Simplified characters or in lower case.

    Attributes:
        style: the style of headline wanted; None for the model's default.
        traditional: the cleaned text as it was given, if that was in Traditional characters.
        cased: the same for English.
    """

    sentences: list[list[str]]
    style: str | None = None
    traditional: str | None = None
    cased: str | None = None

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
        traditional = text if is_traditional(text) else None
        if not (sentences := rules.segment_sentences(simplified(text) if traditional else text)):
            raise InputError("The article is blank.")
        return cls(sentences, style, traditional, text if rules is ENGLISH else None)

    def spelling(
        self, typed: Sequence[str] = (), usual: Mapping[str, str] | None = None
    ) -> Callable[[str], str]:
        """Turns a model's word back into the article's script or case.

        Args:
            typed: phrases that the user gave.
            usual: the case of English words that the article does not show.
        """
        if self.traditional:
            return TraditionalSpelling("\n".join([*typed, self.traditional]))
        if self.cased:
            # Every typed word keeps its case, so none of them may open the line.
            return Casing("\n".join([" ".join(["_", *typed]), self.cased]), usual)
        return str

    def window(self, max_words: int) -> list[list[str]]:
        """The sentences that a model reads. Each one's `<eos>` counts as a word."""
        starts = itertools.accumulate((len(words) + 1 for words in self.sentences), initial=0)
        return [
            words[: max_words - at]
            for words, at in zip(self.sentences, starts, strict=False)
            if at < max_words
        ]

    @property
    def language(self) -> Language:
        return ENGLISH if self.cased else CHINESE

    def respelled(self, phrase: str) -> str:
        """A user's phrase, spelled as the article's words are."""
        if self.cased:
            return ENGLISH.clean_phrase(phrase).lower()
        return simplified(phrase) if self.traditional else phrase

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
