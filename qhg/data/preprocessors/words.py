"""The preprocessor of a model whose tokens are whole words, and the counting of its vocabulary."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from qhg.data.encoding import Example, ExampleEncoder, marked_words
from qhg.data.pairs import Pair
from qhg.data.preparation import DEFAULT_VOCABULARY_SIZE, choose_question_words
from qhg.data.preprocessors.base import BasePreprocessor, read_pairs
from qhg.files import PathLike
from qhg.text.article import Article
from qhg.text.languages import find_language
from qhg.text.styles import UNLABELLED_STYLE
from qhg.text.tokens import Token, word_flags
from qhg.text.vocabulary import EOD_ID, EOS_ID, MARKERS, UNK_ID, Vocabulary
from qhg.text.vocabulary_counter import VocabularyCounter
from qhg.text.word_classes import NAMES

# A word that this share of all headlines add to their article (影响, 原因) frames the question.
_FRAMING_SHARE = 1 / 1000
_FRAMING_MIN_COUNT = 3
# A name must be far commoner, as a column's own name is.
_FRAMING_NAME_SHARE = 1 / 20


def build_vocabulary(
    articles: Any,
    headlines: Any,
    *,
    style: Any = None,
    vocabulary_size: int = DEFAULT_VOCABULARY_SIZE,
    language: str = "zh",
    question_words: PathLike | Sequence[str] | None = None,
) -> Vocabulary:
    """Counts the vocabulary of these pairs as `prepare` does, but drops none and writes no file.

    Args:
        articles, headlines: lists, arrays or pandas columns.
        style: a label for all the pairs, or one for each.
        language, question_words: see `prepare`.
    """
    text = find_language(language)
    question_words = choose_question_words(question_words, text, vocabulary_size)
    counter = VocabularyCounter(text)
    for pair in read_pairs(articles, headlines, style, UNLABELLED_STYLE, language):
        counter.add(pair.sentences, pair.headline_words, pair.style, pair.article)
    return counter.build(vocabulary_size, question_words, language)


class Preprocessor(BasePreprocessor):
    """Cleans, segments and numbers text, into the arrays that `qhg.data.encoding` lists.

    Args:
        max_words: how many of an article's words and markers are kept.
        output_ids: the ids of the words that the model can write; by default all.
        copies: whether the model can copy the article's words too.
    """

    vocabulary: Vocabulary
    unit = "words"
    start_id = EOD_ID
    end = Token("", EOS_ID)
    unknown = Token("", UNK_ID)

    def __init__(
        self,
        vocabulary: Vocabulary,
        max_words: int | None = None,
        output_ids: Sequence[int] | None = None,
        copies: bool = False,
    ) -> None:
        self.vocabulary = vocabulary
        self.language = vocabulary.text
        self.styles, self.default_style = vocabulary.styles, vocabulary.default_style
        self.max_length = max_words
        self.copies = self.open_vocabulary = copies
        self._output_ids = output_ids
        self._encoder = ExampleEncoder(vocabulary, max_words)
        self._token = functools.lru_cache(maxsize=200_000)(self.token)

    @functools.cached_property
    def tokens(self) -> list[Token]:
        words = self.vocabulary.words
        return [self.token(words[each]) for each in self._output_ids or range(len(words))]

    @functools.cached_property
    def framing_words(self) -> frozenset[str]:
        vocabulary = self.vocabulary
        least, least_for_name = (
            max(_FRAMING_MIN_COUNT, share * vocabulary.pairs)
            for share in (_FRAMING_SHARE, _FRAMING_NAME_SHARE)
        )
        common = (
            word
            for word, count in zip(vocabulary.words, vocabulary.novel_counts, strict=True)
            if count >= least_for_name
            or (count >= least and self.language.word_class(word) not in NAMES)
        )
        return frozenset([*vocabulary.question_words, *common])

    def token(self, text: str) -> Token:
        if text in MARKERS:
            return Token("", MARKERS.index(text))
        return Token(text, self.vocabulary.word_id(text), word_flags(text, self.language))

    def tokenize(self, phrase: str) -> list[Token]:
        return list(map(self._token, self.language.segment(phrase)))

    def words(self, tokens: Sequence[Token]) -> list[str]:
        return [token.text for token in tokens]

    def article_tokens(self, article: Article) -> list[Token]:
        return list(map(self._token, marked_words(article.sentences)[: self.max_length]))

    def headline_tokens(self, pair: Pair) -> list[Token]:
        return list(map(self._token, pair.headline_words))

    def encode_article(self, article: Article) -> Example:
        return self._encoder.article(article.sentences, article.style)

    def encode_pair(self, pair: Pair) -> Example:
        return self._encoder.pair(pair)

    def is_cut(self, article: Article) -> bool:
        return self.max_length is not None and article.length > self.max_length

    def count_sentences(self, example: Example) -> int:
        return int(np.count_nonzero(example["article"] == EOS_ID))

    def batch(self, examples: Sequence[Example]) -> Example:
        return self._encoder.batch(examples)
