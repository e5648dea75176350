"""Checks a headline's words and numbers against its article."""

import re
from collections.abc import Sequence

from qhg.decoding.controls import fold
from qhg.text.languages import CHINESE, Language
from qhg.text.vocabulary import Vocabulary
from qhg.text.word_classes import NAMES

# 一 is left out: it is far more often "a" than a count.
CHINESE_NUMBER = re.compile("[两二三四五六七八九十百千万亿半]+")
DIGITS, NUMBER_UNIT = r"\d+(?:[.,]\d+)*", "[%‰]|[多余]?[百千]?[万亿]+"
_NUMBER = re.compile(rf"((?<![\w%-])[-−])?({DIGITS})({NUMBER_UNIT})?", re.ASCII)
# A word that this share of all headlines add to their article (影响, 原因) frames the question.
_FRAMING_SHARE = 1 / 1000
_FRAMING_MIN_COUNT = 3
# A name must be far commoner, as a column's own name is.
_FRAMING_NAME_SHARE = 1 / 20


def framing_words(vocabulary: Vocabulary) -> frozenset[str]:
    """The words that ask about an article and so claim nothing themselves."""
    least, least_for_name = (
        max(_FRAMING_MIN_COUNT, share * vocabulary.pairs)
        for share in (_FRAMING_SHARE, _FRAMING_NAME_SHARE)
    )
    counted = zip(vocabulary.words, vocabulary.novel_counts, strict=True)
    common = (
        word
        for word, count in counted
        if count >= least_for_name
        or count >= least
        and vocabulary.text.word_class(word) not in NAMES
    )
    return frozenset([*vocabulary.question_words, *common])


class Evidence:
    """What an article says, as far as matching strings can tell.

    Args:
        given: words that the user dictated. Their numbers may be written, but they support nothing.
    """

    def __init__(
        self,
        sentences: Sequence[Sequence[str]],
        given: Sequence[str] = (),
        language: Language = CHINESE,
    ) -> None:
        self._is_claim = language.is_claim
        self.text = "\n".join(map(language.join, sentences))
        self.with_given = "\n".join([self.text, *given])
        self._folded = fold(self.text)
        # A headline may leave off a sign ("down 5%") or a unit, but may add neither.
        self._numbers = {
            (kept_sign, digits, kept_unit)
            for sign, digits, unit in _NUMBER.findall(self.with_given)
            for kept_sign in ("", sign)
            for kept_unit in ("", unit)
        }

    def holds(self, word: str) -> bool:
        return fold(word) in self._folded

    def absent_numbers(self, headline: str) -> list[str]:
        digits = [
            "".join(parts) for parts in _NUMBER.findall(headline) if parts not in self._numbers
        ]
        spelled = CHINESE_NUMBER.findall(_NUMBER.sub(" ", headline))
        return digits + [number for number in spelled if number not in self.with_given]

    def unsupported(self, words: Sequence[str], framing: frozenset[str]) -> list[str]:
        """The names and content words among `words` that the article lacks."""
        claims = (word for word in words if word not in framing and self._is_claim(word))
        return [word for word in dict.fromkeys(claims) if not self.holds(word)]
