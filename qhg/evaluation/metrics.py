"""ROUGE, BLEU and METEOR (section 5.4), on Chinese words or characters."""

import statistics
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from nltk.translate.meteor_score import single_meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics.bleu import BLEU

from qhg.errors import InputError
from qhg.text.cleaning import clean
from qhg.text.segmentation import jieba_words

ROUGES = ("rouge1", "rouge2", "rougeL")
BLEUS = ("bleu1", "bleu2", "bleu3")
# ROUGE-L takes time quadratic in length, and no headline comes near this.
MAX_HEADLINE_CHARACTERS = 5000

Tokens = list[str]

_TOKENIZERS: dict[str, Callable[[str], Tokens]] = {
    "word": jieba_words,
    "char": lambda text: list(filter(str.isalnum, text.lower())),
}
UNITS = tuple(_TOKENIZERS)

_ALREADY_TOKENS = types.SimpleNamespace(tokenize=lambda tokens: tokens)
# Chinese has no stems, and WordNet would have to be downloaded, so METEOR matches exactly.
_NO_STEMS = types.SimpleNamespace(stem=lambda word: word)
_NO_SYNONYMS = types.SimpleNamespace(synsets=lambda word: [])


def evaluate(
    references: Iterable[str], predictions: Iterable[str], unit: str = "word"
) -> dict[str, Any]:
    """Scores predictions against their references, from 0 to 100.

    Args:
        unit: "word" is the paper's: jieba's words, punctuation kept. "char" is lower-cased letters,
            digits and Chinese characters alone.

    Returns:
        `rouge1`, `rouge2` and `rougeL` (each a dict of `recall`, `precision` and `f`, averaged over
        pairs), `bleu1` to `bleu3` (over the corpus), `meteor`, `pairs`, `unit` and `signature`.
    """
    if unit not in UNITS:
        raise InputError(f"unit must be one of {', '.join(UNITS)}, not {unit!r}.")
    wanted, written = (
        _tokenize(references, unit, "Reference"),
        _tokenize(predictions, unit, "Prediction"),
    )
    check_counts(len(wanted), len(written))
    bleus, signature = _bleu(wanted, written)
    meteors = (
        single_meteor_score(reference, prediction, stemmer=_NO_STEMS, wordnet=_NO_SYNONYMS)
        for reference, prediction in zip(wanted, written, strict=True)
    )
    return {
        **_rouge(wanted, written),
        **bleus,
        "meteor": 100 * statistics.fmean(meteors),
        "pairs": len(wanted),
        "unit": unit,
        "signature": f"BLEU {signature}; METEOR nltk, exact matches",
    }


def check_counts(references: int, predictions: int) -> None:
    if references != predictions:
        raise InputError(f"There are {references} references but {predictions} predictions.")
    if not references:
        raise InputError("There are no headlines to score.")


def _tokenize(texts: Iterable[str], unit: str, role: str) -> list[Tokens]:
    tokenized = []
    for number, text in enumerate([texts] if isinstance(texts, str) else texts, start=1):
        if not isinstance(text, str):
            raise InputError(f"{role} {number} must be text, not {type(text).__name__}.")
        if len(text) > MAX_HEADLINE_CHARACTERS:
            raise InputError(f"{role} {number} is over {MAX_HEADLINE_CHARACTERS} characters.")
        tokenized.append(_TOKENIZERS[unit](clean(text)))
    return tokenized


def _rouge(wanted: Sequence[Tokens], written: Sequence[Tokens]) -> dict[str, dict[str, float]]:
    scorer = RougeScorer(ROUGES, tokenizer=_ALREADY_TOKENS)
    scores = list(map(scorer.score, wanted, written))
    parts = {"recall": "recall", "precision": "precision", "f": "fmeasure"}
    return {
        name: {
            part: 100 * statistics.fmean(getattr(score[name], field) for score in scores)
            for part, field in parts.items()
        }
        for name in ROUGES
    }


def _bleu(wanted: Sequence[Tokens], written: Sequence[Tokens]) -> tuple[dict[str, float], str]:
    references, predictions = ([" ".join(tokens) for tokens in side] for side in (wanted, written))
    scores = {}
    for order, name in enumerate(BLEUS, start=1):
        metric = BLEU(tokenize="none", max_ngram_order=order, force=True)
        scores[name] = metric.corpus_score(predictions, [references]).score
    return scores, str(metric.get_signature())
