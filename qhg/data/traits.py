"""Measurable traits of a headline, which a model learns to follow and is then asked for.

Published headlines often say more than their article, or end in a stock question. Dropping those
pairs wastes scarce data, and imitating them teaches a model to invent. So training tells the
decoder what kind of headline it is reading, and generation asks for the good kind.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from qhg.text.punctuation import has_question_mark
from qhg.text.question_words import question_type
from qhg.text.sentences import last_clause
from qhg.text.vocabulary import Vocabulary
from qhg.text.word_classes import CONTENT


class Traits(NamedTuple):
    """NaN leaves a trait open.

    Attributes:
        support: the share of the headline's content words that the article holds.
        cohesion: the share of its neighbouring words that are neighbours in the article too.
        stock_count: how many training headlines end in the same clause; 1 for a rare ending.
        ends_in_question: 1 if its last character is a question mark, else 0.
        characters: its length.
        question_type: its place in `QUESTION_TYPES`.
    """

    support: float = math.nan
    cohesion: float = math.nan
    stock_count: float = math.nan
    ends_in_question: float = math.nan
    characters: float = math.nan
    question_type: float = math.nan

    @classmethod
    def of(cls, headline: Sequence[str], article: Sequence[str], vocabulary: Vocabulary) -> Self:
        source, text = "".join(article), vocabulary.text.join(headline)
        content = [
            word
            for word in headline
            if vocabulary.text.word_class(word) in CONTENT
            and vocabulary.word_id(word) not in vocabulary.question_ids
        ]
        neighbours = [left + right for left, right in itertools.pairwise(headline)]
        return cls(
            support=_share_in(source, content),
            cohesion=_share_in(source, neighbours),
            stock_count=vocabulary.stock_endings.get(last_clause(text), 1),
            ends_in_question=float(has_question_mark(text[-1:])),
            characters=max(len(text), 1),
            question_type=question_type(headline) if has_question_mark(text) else math.nan,
        )

    def scaled(self) -> np.ndarray:
        """Each trait but the last on a scale of about ±2. Stored models depend on these scales."""
        values = [
            4 * (self.support - 0.7),
            4 * (self.cohesion - 0.3),
            math.log(self.stock_count) / 2,
            2 * self.ends_in_question - 1,
            3 * math.log(self.characters / 25),
            self.question_type,
        ]
        return np.array(values, np.float32)


def _share_in(source: str, pieces: Sequence[str]) -> float:
    return sum(piece in source for piece in pieces) / len(pieces) if pieces else math.nan
