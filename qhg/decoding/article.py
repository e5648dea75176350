"""An article made ready for a model, or refused with the reason."""

import dataclasses
from typing import Self

from qhg.data.encoding import marked_words
from qhg.errors import InputError
from qhg.text.cleaning import clean
from qhg.text.language import is_foreign, is_traditional, simplified
from qhg.text.segmentation import segment_sentences

MAX_ARTICLE_CHARACTERS = 1_000_000


@dataclasses.dataclass(frozen=True)
class Article:
    """Cleaned and segmented sentences, always in Simplified characters.

    Attributes:
        style: the style of headline wanted; None for the model's default.
        traditional: the cleaned text as it was given, if that was in Traditional characters.
    """

    sentences: list[list[str]]
    style: str | None = None
    traditional: str | None = None

    @classmethod
    def from_text(cls, text: str, style: str | None = None) -> Self:
        if not isinstance(text, str):
            raise InputError(f"The article must be text, not {type(text).__name__}.")
        if len(text) > MAX_ARTICLE_CHARACTERS:
            raise InputError(
                f"The article is over the limit of {MAX_ARTICLE_CHARACTERS:,} characters."
            )
        text = clean(text)
        if is_foreign(text):
            raise InputError("The article is not in Chinese, which is the model's language.")
        traditional = text if is_traditional(text) else None
        if not (sentences := segment_sentences(simplified(text) if traditional else text)):
            raise InputError("The article is blank.")
        return cls(sentences, style, traditional)

    @property
    def length(self) -> int:
        """In words and markers, as a model's window counts it."""
        return len(marked_words(self.sentences))
