"""The systems that learn no weights: PREFIX, a template, and retrieval by BM25 (section 5.3)."""

from collections.abc import Iterable, Sequence
from typing import Any

import more_itertools
import numpy as np

from qhg.data.corpus import Corpus
from qhg.text.article import Article, read_articles
from qhg.text.languages import find_language
from qhg.text.punctuation import is_punctuation

_TEMPLATE_WORDS = 20


class Extractive:
    """Has the neural models' `generate`. Their options are accepted, and change nothing here."""

    def __init__(self, language: str = "zh") -> None:
        self.language = find_language(language)

    def generate(self, articles: str | Iterable[str], **options: Any) -> Any:
        """Returns a headline for an article, or a list of them for a list of articles."""
        texts = [articles] if isinstance(articles, str) else list(articles)
        headlines = self.write(read_articles(texts, None, self.language.code))
        return headlines[0] if isinstance(articles, str) else headlines

    def write(self, articles: Sequence[Article]) -> list[str]:
        raise NotImplementedError


class Prefix(Extractive):
    """The article's first sentence."""

    def write(self, articles: Sequence[Article]) -> list[str]:
        return [self.language.join(article.as_written()[0]) for article in articles]


class Template(Extractive):
    """The first twenty words and a stock question. A score that this matches says little."""

    def write(self, articles: Sequence[Article]) -> list[str]:
        leads = (
            more_itertools.take(_TEMPLATE_WORDS, more_itertools.flatten(article.as_written()))
            for article in articles
        )
        question = self.language.stock_question
        return [
            self.language.join(list(more_itertools.rstrip(words, is_punctuation))) + question
            for words in leads
        ]


class BM25(Extractive):
    """The training headline that best matches the article, by BM25 with Lucene's idf.

    Okapi's idf is negative for a word in most headlines, and its floor then weighs "，" above 如何.
    """

    def __init__(self, corpus: Corpus) -> None:
        from gensim import corpora, matutils, models  # Takes a second to import.

        super().__init__(corpus.vocabulary.language)
        pairs = ((pair.headline, pair.headline_words) for pair in corpus.pairs("train"))
        self._headlines, words = zip(*pairs, strict=True)
        self._dictionary = corpora.Dictionary(words)
        weigher = models.LuceneBM25Model(dictionary=self._dictionary)
        weights = (weigher[self._dictionary.doc2bow(headline)] for headline in words)
        self._index = matutils.corpus2csc(weights, len(self._dictionary)).tocsr()

    def write(self, articles: Sequence[Article]) -> list[str]:
        return [self._headlines[np.argmax(self.scores(article))] for article in articles]

    def scores(self, article: Article) -> np.ndarray:
        """Of every training headline. The query is the article's words, with their repeats."""
        query = self._dictionary.doc2bow(more_itertools.flatten(article.sentences))
        word_ids, counts = np.reshape(query, (-1, 2)).astype(int).T
        return counts @ self._index[word_ids]
