"""What overlap scores miss: whether headlines ask, vary, and are as long as real ones."""

import statistics
from collections import Counter
from collections.abc import Sequence

from qhg.text.punctuation import has_question_mark
from qhg.text.sentences import last_clause

_STOCK_ENDINGS = 5


def habits(headlines: Sequence[str]) -> dict[str, float]:
    """Percentages, and the mean length. `stock_share` counts the five commonest last clauses."""
    endings = Counter(map(last_clause, headlines)).most_common(_STOCK_ENDINGS)
    return {
        "questions": 100 * statistics.fmean(map(has_question_mark, headlines)),
        "distinct": 100 * len(set(headlines)) / len(headlines),
        "stock_share": 100 * sum(count for _, count in endings) / len(headlines),
        "mean_characters": statistics.fmean(map(len, headlines)),
    }
