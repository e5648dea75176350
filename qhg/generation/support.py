"""Which of a headline's words its article holds."""

import re
from collections.abc import Sequence

from qhg.generation.controls import fold
from qhg.text.languages import CHINESE, Language
from qhg.text.vocabulary import Vocabulary
from qhg.text.word_classes import NAMES

# 一 is left out: it is far more often "a" than a count.
CHINESE_NUMBER = re.compile("[两二三四五六七八九十百千万亿半]+")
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


class Support:
    """An article as a string to find words in.

    Args:
        given: words that the user dictated. They support nothing.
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

    def holds(self, word: str) -> bool:
        return fold(word) in self._folded

    def unsupported(self, words: Sequence[str], framing: frozenset[str]) -> list[str]:
        """The names and content words among `words` that the article lacks."""
        claims = (word for word in words if word not in framing and self._is_claim(word))
        return [word for word in dict.fromkeys(claims) if not self.holds(word)]
