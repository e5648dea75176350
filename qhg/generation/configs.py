"""What each of an article's searches asks the model for."""

import math
from typing import Any, NamedTuple

from qhg.data.traits import Traits
from qhg.text.question_words import QUESTION_TYPES
from qhg.text.vocabulary import Style

# A headline that its article supports, in the article's own phrases, with no stock ending.
_SUPPORT, _COHESION, _STOCK_COUNT = 0.95, 0.6, 1
_COMMON_TYPES = ("Why", "How", "What", "Which", "Whether")
_OTHER_LENGTHS = (0.7, 0.85, 1.15)


class SearchConfig(NamedTuple):
    """See `Traits`.

    Attributes:
        length: a multiple of the style's mean length.
        opening: n > 0 starts with the n-th likeliest word after the best one.
    """

    cohesion: float = _COHESION
    length: float = 1.0
    question_type: float = math.nan
    opening: int = 0

    def traits(self, style: Style, min_characters: int, max_characters: int) -> Traits:
        # Aiming inside the limits leaves room to finish the question.
        wanted = max(self.length * style.mean_characters, min_characters / 0.85)
        characters = min(wanted, 0.85 * max_characters)
        ends, asked = (1.0, self.question_type) if style.asks_question else (math.nan, math.nan)
        return Traits(_SUPPORT, self.cohesion, _STOCK_COUNT, ends, characters, asked)


def search_configs(model: Any, style: Style) -> list[SearchConfig]:
    """The plain search, then those that give the ranker more to choose from."""
    lengths = [SearchConfig(length=each) for each in _OTHER_LENGTHS]
    if not (getattr(model, "question_types", False) and style.asks_question):
        return [SearchConfig(), *lengths]
    types = [math.nan, *map(QUESTION_TYPES.index, _COMMON_TYPES)]
    if style.name in (model.ranker or {}).get("styles", ()):
        return [*(SearchConfig(question_type=each) for each in types), *lengths]
    # Published headlines must be held to the article's phrases. Written questions keep to them
    # anyway, and asking for more makes the model copy whole clauses that ask nothing.
    return [SearchConfig(cohesion=math.nan, question_type=each) for each in types]


def required_question_words(model: Any) -> int:
    """The `question_words` of `Rules`: only a model that knows question types must use one."""
    return model.vocabulary.question_size if getattr(model, "question_types", False) else 0
