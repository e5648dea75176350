"""What each of an article's searches asks the model for."""

import math
from typing import Any, NamedTuple

from qhg.data.traits import Traits
from qhg.text.article import Article
from qhg.text.question_words import QUESTION_TYPES
from qhg.text.vocabulary import Style

# A headline that its article supports, in the article's own phrases, with no stock ending.
_SUPPORT, _COHESION, _STOCK_COUNT = 0.95, 0.6, 1
_COMMON_TYPES = ("Why", "How", "What", "Which", "Whether")
_OTHER_LENGTHS = (0.7, 0.85, 1.15)
_OTHER_OPENINGS = (1, 2)


class SearchConfig(NamedTuple):
    """See `Traits`.

    Attributes:
        steered: asks for a faithful headline of a set length. Published headlines need that. A
            lead style keeps to its article anyway, and is only harmed by it.
        length: a multiple of the style's mean length.
        opening: n > 0 starts with the n-th likeliest word after the best one.
    """

    steered: bool = True
    length: float = 1.0
    question_type: float = math.nan
    opening: int = 0

    def traits(self, style: Style, min_characters: int, max_characters: int) -> Traits:
        # Aiming inside the limits leaves room to finish the question.
        usual = self.length * style.mean_characters
        characters = min(max(usual, min_characters / 0.85), 0.85 * max_characters)
        ends, asked = (1.0, self.question_type) if style.asks_question else (math.nan, math.nan)
        if self.steered:
            return Traits(_SUPPORT, _COHESION, _STOCK_COUNT, ends, characters, asked)
        return Traits(
            characters=math.nan if characters == usual else characters, question_type=asked
        )


class RankedSearches(NamedTuple):
    """What a model's own critic chooses from: a search for each of its likeliest first tokens.

    `beams` is a multiple of `beam_size`, and all of them are kept.
    """

    openings: int
    beams: float


def lead_length(model: Any, style: Style) -> int | None:
    """For a style that was taught from articles' leads alone, how many tokens it reads."""
    return (getattr(model, "ranker", None) or {}).get("lead_styles", {}).get(style.name)


def cut_at(model: Any, article: Article) -> str | None:
    """How much is read, as in "150 words", of an article that is too long to be read whole."""
    preprocessor = model.preprocessor
    lead = lead_length(model, preprocessor.style(article.style))
    is_cut = article.length > lead if lead else preprocessor.is_cut(article)
    return f"{lead or preprocessor.max_length} {preprocessor.unit}" if is_cut else None


def search_configs(model: Any, style: Style) -> list[SearchConfig]:
    """The plain search, then those that give the ranker more to choose from."""
    lengths = [SearchConfig(length=each) for each in _OTHER_LENGTHS]
    if not (getattr(model, "question_types", False) and style.asks_question):
        return [SearchConfig(), *lengths]
    if not lead_length(model, style):
        types = [math.nan, *map(QUESTION_TYPES.index, _COMMON_TYPES)]
        return [*(SearchConfig(question_type=each) for each in types), *lengths]
    types = [math.nan, *map(QUESTION_TYPES.index, (*_COMMON_TYPES, "How much"))]
    return [
        *(SearchConfig(False, question_type=each) for each in types),
        *(SearchConfig(False, opening=each) for each in _OTHER_OPENINGS),
    ]
