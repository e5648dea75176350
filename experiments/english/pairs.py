"""Chooses the pairs whose opening supports the headline. The others teach a model to invent."""

import re

from nltk.stem import PorterStemmer

from qhg.text.english import FUNCTION_WORDS

_WORD = re.compile(r"[^\W_]+")
_stem = PorterStemmer().stem


def support(headline: str, opening: str) -> float:
    """The share of the headline's content words in the opening; 0 if a name or number is not."""
    known = {_stem(word) for word in _WORD.findall(opening)}
    words = [
        word
        for word in _WORD.findall(headline)[1:]
        if word.lower() not in FUNCTION_WORDS and word != "s"
    ]
    missing = [word for word in words if _stem(word) not in known]
    if not words or not all(word.isalpha() and word.islower() for word in missing):
        return 0.0
    return 1 - len(missing) / len(words)
