"""An article made ready for a model, or refused with the reason."""

import dataclasses
import re
from typing import Self

from qhg.data.encoding import marked_words
from qhg.errors import InputError
from qhg.text.cleaning import HAN
from qhg.text.segmentation import segment_article

MAX_ARTICLE_CHARACTERS = 1_000_000

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_KANA = re.compile("[\u3041-\u30fa]")
# Shorter texts are too short to judge, and Chinese about software can be mostly Latin letters.
_LETTERS_TO_JUDGE = 20
_LEAST_HAN_SHARE = 0.05
_MOST_KANA_SHARE = 0.3


@dataclasses.dataclass(frozen=True)
class Article:
    """Cleaned and segmented sentences, and the style of headline wanted (None for the default)."""

    sentences: list[list[str]]
    style: str | None = None

    @classmethod
    def from_text(cls, text: str, style: str | None = None) -> Self:
        if not isinstance(text, str):
            raise InputError(f"The article must be text, not {type(text).__name__}.")
        if len(text) > MAX_ARTICLE_CHARACTERS:
            raise InputError(
                f"The article is over the limit of {MAX_ARTICLE_CHARACTERS:,} characters."
            )
        sentences = segment_article(text)
        if not sentences:
            raise InputError("The article is blank.")
        letters = "".join(filter(str.isalpha, "".join(map("".join, sentences))))
        if len(letters) >= _LETTERS_TO_JUDGE and (
            len(_HAN_CHARACTER.findall(letters)) < _LEAST_HAN_SHARE * len(letters)
            or len(_KANA.findall(letters)) > _MOST_KANA_SHARE * len(letters)
        ):
            raise InputError("The article is not in Chinese, which is the model's language.")
        return cls(sentences, style)

    @property
    def length(self) -> int:
        """In words and markers, as a model's window counts it."""
        return len(marked_words(self.sentences))
