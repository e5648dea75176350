"""Luhn, TextRank and LexRank, which the paper's case study sets beside β (section 5.6).

Each takes sentences as lists of their words, with "" for a word that carries no content, and
returns a score for each sentence.
"""

import collections
from collections.abc import Sequence

import numpy as np

from qhg.text.languages import Language
from qhg.text.word_classes import CONTENT

# The case study compares each method's best three sentences.
TOP = 3

_LUHN_GAP = 4
_DAMPING = 0.85
_LEXRANK_THRESHOLD = 0.1

Sentences = Sequence[Sequence[str]]


def rank_sentences(sentences: Sentences, language: Language) -> dict[str, np.ndarray]:
    """Each method's rank of every sentence, from 1. Of two that tie, the earlier comes first."""
    content = [
        [word * (language.word_class(word) in CONTENT) for word in words] for words in sentences
    ]
    methods = {"Luhn": luhn, "TextRank": textrank, "LexRank": lexrank}
    return {name: ranks_of(method(content)) for name, method in methods.items()}


def ranks_of(scores: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-np.round(scores, 9), kind="stable")) + 1


def luhn(sentences: Sentences) -> np.ndarray:
    """A sentence's best run of repeated words, at most four others apart: count² / span."""
    counts = collections.Counter(word for words in sentences for word in words if word)

    def score(words: Sequence[str]) -> float:
        places = np.flatnonzero([counts[word] > 1 for word in words])
        runs = np.split(places, np.flatnonzero(np.diff(places) > _LUHN_GAP + 1) + 1)
        return max(len(run) ** 2 / (run[-1] - run[0] + 1) if len(run) else 0 for run in runs)

    return np.array([score(words) for words in sentences], float)


def textrank(sentences: Sentences) -> np.ndarray:
    """PageRank, where two sentences weigh their shared words / the sum of their log lengths."""
    holds = np.sign(_counts(sentences))
    log_lengths = np.log([max(len(words), 2) for words in sentences])
    return _pagerank(holds @ holds.T / np.add.outer(log_lengths, log_lengths))


def lexrank(sentences: Sentences) -> np.ndarray:
    """PageRank, where an edge joins two sentences whose TF-IDF cosine is above 0.1."""
    counts = _counts(sentences)
    vectors = counts * np.log1p(len(sentences) / np.count_nonzero(counts, axis=0))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return _pagerank(1.0 * (vectors @ vectors.T > _LEXRANK_THRESHOLD))


def _counts(sentences: Sentences) -> np.ndarray:
    distinct = sorted({word for words in sentences for word in words if word})
    counters = map(collections.Counter, sentences)
    return np.array([[counter[word] for word in distinct] for counter in counters], float)


def _pagerank(weights: np.ndarray) -> np.ndarray:
    size = len(weights)
    weights = weights * (1 - np.eye(size))
    weights[weights.sum(axis=1) == 0] = 1
    steps = weights / weights.sum(axis=1, keepdims=True)
    return np.linalg.solve(np.eye(size) - _DAMPING * steps.T, np.full(size, (1 - _DAMPING) / size))
