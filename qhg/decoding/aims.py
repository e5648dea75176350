"""What each of an article's searches asks the model for."""

import dataclasses
import math

from qhg.data.traits import Traits
from qhg.decoding.quotations import Quote
from qhg.text.vocabulary import Style


@dataclasses.dataclass(frozen=True)
class Aim:
    """See `Traits` and `Plan`. `length` is a multiple of the style's mean length."""

    support: float
    cohesion: float
    stock_count: float
    length: float
    opening: int
    eagerness: float
    quote: Quote = Quote.NOTHING

    def traits(self, style: Style, max_characters: int) -> Traits:
        # Aiming below the limit leaves room to finish the question.
        characters = min(self.length * style.mean_characters, 0.85 * max_characters)
        ends_in_question = 1.0 if style.asks_question else math.nan
        return Traits(self.support, self.cohesion, self.stock_count, ends_in_question, characters)


# Chosen on the dev split; see docs/results.md.
AIMS = (
    Aim(0.95, 0.6, 1, 1.0, 0, 5.0),
    Aim(0.95, 0.45, 6, 1.0, 0, 9.0),
    Aim(1.0, 0.75, 1, 1.05, 0, 3.0),
    Aim(0.95, 0.6, 3, 1.0, 1, 12.0),
    Aim(0.95, 0.5, 0.3, 1.1, 0, 5.0),
    Aim(1.0, 0.7, 1, 0.7, 0, 5.0),
    Aim(0.95, 0.7, 1, 0.9, 0, 5.0, Quote.QUESTION),
    Aim(1.0, 0.8, 1, 1.1, 0, 5.0, Quote.LEAD),
    Aim(0.95, 0.55, 20, 1.0, 0, 7.0, Quote.LEAD),
)
# What a search pays for a word, and for a name, that the article lacks.
UNSUPPORTED_COSTS = (1.0, 5.0)
