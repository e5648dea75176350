"""The words that an article is about."""

import collections
import math
from collections.abc import Sequence

from qhg.text.punctuation import is_punctuation
from qhg.text.vocabulary import MARKERS, UNK_ID, Vocabulary
from qhg.text.word_classes import CONTENT, word_class

_KEYWORDS = 6
# Words rarer than this share of articles are all alike rare, so that repetition decides.
_RARE_SHARE = 1 / 2000


def find_keywords(sentences: Sequence[Sequence[str]], vocabulary: Vocabulary) -> dict[str, float]:
    """The words of highest TF-IDF, best first, with weights that sum to 1."""
    words = (word for sentence in sentences for word in sentence)
    counts = collections.Counter(w for w in words if len(w) > 1 and word_class(w) in CONTENT)

    def weight(word: str) -> float:
        word_id = vocabulary.word_id(word)
        articles = 0 if word_id == UNK_ID else vocabulary.article_counts[word_id]
        return counts[word] * math.log1p(1 / (articles / vocabulary.pairs + _RARE_SHARE))

    return heaviest({word: weight(word) for word in counts})


def heaviest(weights: dict[str, float]) -> dict[str, float]:
    """The few words of most weight, best first, each with its share of their total."""
    best = sorted(weights, key=weights.__getitem__, reverse=True)[:_KEYWORDS]
    total = sum(weights[word] for word in best) or 1
    return {word: weights[word] / total for word in best}


def mean_chances(words: Sequence[str], chances: Sequence[float]) -> dict[str, float]:
    """Each word's chance of being in the headline, averaged over the places where it stands."""
    found = collections.defaultdict(list)
    for word, chance in zip(words, chances, strict=False):
        if word not in MARKERS and not is_punctuation(word):
            found[word].append(float(chance))
    return {word: sum(each) / len(each) for word, each in found.items()}


def coverage(text: str, keywords: dict[str, float]) -> float:
    return sum(weight for word, weight in keywords.items() if word in text)
