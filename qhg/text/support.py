"""Which of a headline's words its article holds."""

from collections.abc import Sequence

from qhg.text.folding import fold
from qhg.text.languages import CHINESE, Language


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
