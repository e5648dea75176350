"""What each of an article's searches asks the model for."""

import math
from typing import NamedTuple

from qhg.data.traits import Traits
from qhg.text.question_words import QUESTION_TYPES
from qhg.text.vocabulary import Style

# A headline that its article supports, in the article's own phrases, with no stock ending.
_SUPPORT, _COHESION, _STOCK_COUNT = 0.95, 0.6, 1
_COMMON_TYPES = ("Why", "How", "What", "Which", "Whether")
_OTHER_LENGTHS = (0.7, 0.85, 1.15)


class SearchConfig(NamedTuple):
    """Attributes:
    length: a multiple of the style's mean length.
    question_type: see `Traits`.
    opening: n > 0 starts with the n-th likeliest word after the best one.
    """

    length: float = 1.0
    question_type: float = math.nan
    opening: int = 0

    def traits(self, style: Style, min_characters: int, max_characters: int) -> Traits:
        # Aiming inside the limits leaves room to finish the question.
        wanted = max(self.length * style.mean_characters, min_characters / 0.85)
        characters = min(wanted, 0.85 * max_characters)
        ends, asked = (1.0, self.question_type) if style.asks_question else (math.nan, math.nan)
        return Traits(_SUPPORT, _COHESION, _STOCK_COUNT, ends, characters, asked)


def varied_configs(by_type: bool) -> list[SearchConfig]:
    """A plain search, then one for each common type of question or else for other lengths."""
    if by_type:
        types = map(QUESTION_TYPES.index, _COMMON_TYPES)
        return [SearchConfig(), *(SearchConfig(question_type=each) for each in types)]
    return [SearchConfig(), *map(SearchConfig, _OTHER_LENGTHS)]
