"""Turns segmented text into the arrays that a model reads.

Axes: `words` runs over an article, markers included; `steps` over a headline and its `<eos>`.

| Array | Axes | Meaning |
| --- | --- | --- |
| `article` | words | vocabulary ids; `<eos>` ends each sentence and `<eod>` the article |
| `article_copy_ids` | words | 1 + the first position of the same spelling; 0 for a marker |
| `article_counts` | words | how often that spelling occurs in the whole article |
| `article_classes` | words | its `WordClass` |
| `style` | | the style's id |
| `headline` | steps | vocabulary ids |
| `headline_copy_ids` | steps | the word's copy id in the article; 0 where the article lacks it |
| `headline_traits` | traits | the headline's scaled `Traits` |
| `sentence_room` | sentences | only in batches of fixed shape, where its length is that axis's |
"""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from qhg.data.pairs import Pair
from qhg.data.traits import Traits
from qhg.errors import InputError
from qhg.text.vocabulary import EOD_ID, EOS_ID, MARKERS, Vocabulary

Example = dict[str, np.ndarray]
T = TypeVar("T")

_EOS, _EOD = MARKERS[EOS_ID], MARKERS[EOD_ID]
_STAMP_PREFIX = "vocabulary_"


def marked_words(sentences: Sequence[Sequence[str]]) -> list[str]:
    return [*(word for sentence in sentences for word in (*sentence, _EOS)), _EOD]


def copy_ids(tokens: Sequence[T], markers: Iterable[T]) -> dict[T, int]:
    """1 + each token's first position; 0 for the markers, which are never copied."""
    first = {token: position for position, token in reversed(list(enumerate(tokens, start=1)))}
    return first | dict.fromkeys(markers, 0)


class ExampleEncoder:
    """Encodes for one vocabulary, keeping an article's first `max_words` words and markers."""

    def __init__(self, vocabulary: Vocabulary, max_words: int | None = None) -> None:
        self.vocabulary = vocabulary
        self.max_words = max_words
        self._word_id = functools.lru_cache(maxsize=200_000)(vocabulary.word_id)
        self._class_of = functools.lru_cache(maxsize=200_000)(vocabulary.text.word_class)

    def article(self, sentences: Sequence[Sequence[str]], style: str | None = None) -> Example:
        return self._encode_article(marked_words(sentences), style)[0]

    def pair(self, pair: Pair) -> Example:
        """A style that no training pair had, as a dev pair's may be, counts as the default."""
        article = marked_words(pair.sentences)
        example, copies = self._encode_article(article, self.vocabulary.find_style(pair.style))
        traits = Traits.of(pair.headline_words, article[: self.max_words], self.vocabulary)
        words = [*pair.headline_words, _EOS]
        return example | {
            "headline": np.array([self._word_id(word) for word in words], np.int32),
            "headline_copy_ids": np.array([copies.get(word, 0) for word in words], np.int32),
            "headline_traits": traits.scaled(),
        }

    def _encode_article(
        self, words: list[str], style: str | None
    ) -> tuple[Example, dict[str, int]]:
        counts = Counter(words)
        window = words[: self.max_words]
        copies = copy_ids(window, (_EOS, _EOD))
        example: Example = {
            "article": np.array([self._word_id(word) for word in window], np.int32),
            "article_copy_ids": np.array([copies[word] for word in window], np.int32),
            "article_counts": np.array([counts[word] for word in window], np.int32),
            "article_classes": np.array([self._class_of(word) for word in window], np.int8),
            "style": np.array(self.vocabulary.style_id(style), np.int32),
        }
        return example, copies

    def batch(self, examples: Sequence[Example]) -> Example:
        """Pads with zeros on the right, and stamps the batch with its vocabulary."""
        batch = collate(examples)
        # The stamp is a name, not a value, so that a model can check it while it is traced.
        return batch | {_STAMP_PREFIX + self.vocabulary.fingerprint: np.zeros(len(examples), bool)}


def collate(examples: Sequence[Example]) -> Example:
    return {name: stack_padded([row[name] for row in examples]) for name in examples[0]}


def stack_padded(rows: Sequence[np.ndarray]) -> np.ndarray:
    shape = tuple(map(max, zip(*(row.shape for row in rows), strict=True)))
    stacked = np.zeros((len(rows), *shape), rows[0].dtype)
    for index, row in enumerate(rows):
        stacked[index, ...][tuple(map(slice, row.shape))] = row
    return stacked


def check_vocabulary(batch: Mapping[str, Any], vocabulary: Vocabulary) -> None:
    """Ids from another vocabulary would train without complaint, and ruin the model."""
    for name in batch:
        if name.startswith(_STAMP_PREFIX) and name != _STAMP_PREFIX + vocabulary.fingerprint:
            raise InputError(
                "These batches were made with another vocabulary than the model's. To fine-tune, "
                "use `model = model.for_corpus(corpus)` and "
                '`corpus.dataset("train", vocabulary=model.vocabulary)`.'
            )
