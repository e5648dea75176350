"""ROUGE, BLEU and METEOR (section 5.4), on words or characters."""

import functools
import statistics
import types
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from nltk.stem import PorterStemmer
from nltk.translate.meteor_score import single_meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics.bleu import BLEU

from qhg.errors import InputError
from qhg.text.languages import ENGLISH, find_language
from qhg.text.punctuation import has_question_mark
from qhg.text.segmentation import jieba_words
from qhg.text.sentences import last_clause
from qhg.text.traditional import has_traditional, simplified

ROUGES = ("rouge1", "rouge2", "rougeL")
BLEUS = ("bleu1", "bleu2", "bleu3")
# ROUGE-L takes time quadratic in length, and no headline comes near this.
MAX_HEADLINE_CHARACTERS = 5000

Tokens = list[str]

_STOCK_ENDINGS = 5

UNITS = ("word", "char")

_ALREADY_TOKENS = types.SimpleNamespace(tokenize=lambda tokens: tokens)
# Chinese has no stems, and WordNet would have to be downloaded.
_NO_STEMS = types.SimpleNamespace(stem=lambda word: word)
_NO_SYNONYMS = types.SimpleNamespace(synsets=lambda word: [])
_ROUGE_PARTS = {"recall": "recall", "precision": "precision", "f": "fmeasure"}


def evaluate(
    references: Iterable[str], predictions: Iterable[str], unit: str = "word", language: str = "zh"
) -> dict[str, Any]:
    """Scores predictions against their references, from 0 to 100.

    Args:
        unit: "word" is the paper's: jieba's words, or English ones in lower case, with punctuation
            kept. "char" is lower-cased letters, digits and Chinese characters alone.

    Returns:
        `rouge1`, `rouge2` and `rougeL` (each a dict of `recall`, `precision` and `f`, averaged over
        pairs), `bleu1` to `bleu3` (over the corpus), `meteor`, `pairs`, `unit` and `signature`.
    """
    return PairScores(references, predictions, unit, language).summary()


class PairScores:
    """What `evaluate` averages, pair by pair, for intervals and paired tests.

    Attributes:
        values: [pairs] for each of `rouge1.recall` to `rougeL.f`, and `meteor`.
    """

    def __init__(
        self,
        references: Iterable[str],
        predictions: Iterable[str],
        unit: str = "word",
        language: str = "zh",
    ) -> None:
        if unit not in UNITS:
            raise InputError(f"unit must be one of {', '.join(UNITS)}, not {unit!r}.")
        self._unit, self._language = unit, find_language(language)
        self._references = self._tokenize(references, "Reference")
        self._predictions = self._tokenize(predictions, "Prediction")
        check_counts(len(self._references), len(self._predictions))
        self._stems = unit == "word" and self._language is ENGLISH
        self.values = self._rouge() | {"meteor": self._meteor()}

    def summary(self, rows: Sequence[int] | None = None) -> dict[str, Any]:
        """What `evaluate` returns, for all the pairs or for these."""
        rows = range(len(self._references)) if rows is None else rows
        means = {name: statistics.fmean(each[rows]) for name, each in self.values.items()}
        references, predictions = (
            [" ".join(side[row]) for row in rows] for side in (self._references, self._predictions)
        )
        bleus = {}
        for order, name in enumerate(BLEUS, start=1):
            metric = BLEU(tokenize="none", max_ngram_order=order, force=True)
            bleus[name] = metric.corpus_score(predictions, [references]).score
        matches = "exact and stem" if self._stems else "exact"
        return {
            **{name: {part: means[f"{name}.{part}"] for part in _ROUGE_PARTS} for name in ROUGES},
            **bleus,
            "meteor": means["meteor"],
            "pairs": len(rows),
            "unit": self._unit,
            "signature": f"BLEU {metric.get_signature()}; METEOR nltk, {matches} matches",
        }

    def sentence_bleus(self) -> dict[str, np.ndarray]:
        """Corpus BLEU is no mean over pairs, so a paired test takes each one's smoothed BLEU."""
        return {
            name: np.array([score.score for score in self._sentence_scores(order)])
            for order, name in enumerate(BLEUS, start=1)
        }

    def bleu_counts(self) -> np.ndarray:
        """Each pair's lengths, matches and n-grams. `corpus_bleus` takes their sums."""
        scores = self._sentence_scores(len(BLEUS))
        return np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores])

    @staticmethod
    def corpus_bleus(counts: np.ndarray) -> list[float]:
        parts = (part.tolist() for part in np.split(counts.astype(int), [2, -len(BLEUS)]))
        (length, wanted), matched, written = parts
        return [
            BLEU.compute_bleu(matched, written, length, wanted, "exp", max_ngram_order=order).score
            for order in range(1, len(BLEUS) + 1)
        ]

    def _sentence_scores(self, order: int) -> list[Any]:
        metric = BLEU(tokenize="none", max_ngram_order=order, effective_order=True)
        return [
            metric.sentence_score(" ".join(written), [" ".join(wanted)])
            for written, wanted in zip(self._predictions, self._references, strict=True)
        ]

    def _tokenize(self, texts: Iterable[str], role: str) -> list[Tokens]:
        split = self._language.segment if self._language is ENGLISH else jieba_words
        tokenized = []
        for number, text in enumerate([texts] if isinstance(texts, str) else texts, start=1):
            if not isinstance(text, str):
                raise InputError(f"{role} {number} must be text, not {type(text).__name__}.")
            if len(text) > MAX_HEADLINE_CHARACTERS:
                raise InputError(f"{role} {number} is over {MAX_HEADLINE_CHARACTERS} characters.")
            text = self._language.clean_phrase(text)
            text = simplified(text) if has_traditional(text) else text
            by_word = self._unit == "word"
            tokenized.append(split(text) if by_word else list(filter(str.isalnum, text.lower())))
        return tokenized

    def _rouge(self) -> dict[str, np.ndarray]:
        scorer = RougeScorer(ROUGES, tokenizer=_ALREADY_TOKENS)
        scores = list(map(scorer.score, self._references, self._predictions))
        return {
            f"{name}.{part}": 100 * np.array([getattr(score[name], field) for score in scores])
            for name in ROUGES
            for part, field in _ROUGE_PARTS.items()
        }

    def _meteor(self) -> np.ndarray:
        stemmer = PorterStemmer() if self._stems else _NO_STEMS
        score = functools.partial(single_meteor_score, stemmer=stemmer, wordnet=_NO_SYNONYMS)
        return 100 * np.array(list(map(score, self._references, self._predictions)))


def headline_statistics(headlines: Sequence[str]) -> dict[str, float]:
    """Percentages, and the mean length. `stock_share` counts the five commonest last clauses."""
    endings = Counter(map(last_clause, headlines)).most_common(_STOCK_ENDINGS)
    return {
        "questions": 100 * statistics.fmean(map(has_question_mark, headlines)),
        "distinct": 100 * len(set(headlines)) / len(headlines),
        "stock_share": 100 * sum(count for _, count in endings) / len(headlines),
        "mean_characters": statistics.fmean(map(len, headlines)),
    }


def check_counts(references: int, predictions: int) -> None:
    if references != predictions:
        raise InputError(f"There are {references} references but {predictions} predictions.")
    if not references:
        raise InputError("There are no headlines to score.")
