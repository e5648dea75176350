"""The styles of headline that a model can be asked for."""

import dataclasses
import functools
import unicodedata
from collections.abc import Sequence

from qhg.errors import InputError

UNLABELLED_STYLE = "default"


@functools.lru_cache(maxsize=1000)
def style_key(label: str) -> str:
    """Labels that differ only in case, width or a closing full stop are one style."""
    return unicodedata.normalize("NFKC", str(label)).casefold().strip().rstrip(".。")


@dataclasses.dataclass(frozen=True)
class Style:
    """A label from the corpus, with what its training headlines are like."""

    name: str
    pairs: int
    asks_question: bool
    mean_characters: float


class HasStyles:
    styles: Sequence[Style]
    default_style: str

    @property
    def style_names(self) -> list[str]:
        return [style.name for style in self.styles]

    def find_style(self, label: str) -> str | None:
        """The name of the style that `label` stands for, however it was typed."""
        return next(
            (name for name in self.style_names if style_key(name) == style_key(label)), None
        )

    def style_id(self, name: str | None) -> int:
        if not (found := self.default_style if name is None else self.find_style(name)):
            raise InputError(f"Unknown style {name!r}. Choose from: {', '.join(self.style_names)}.")
        return self.style_names.index(found)

    def style(self, name: str | None) -> Style:
        return self.styles[self.style_id(name)]
