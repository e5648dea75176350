"""Counts a training split into a `Vocabulary`."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence

from qhg.text.english import Casing
from qhg.text.languages import CHINESE, ENGLISH, Language
from qhg.text.punctuation import has_question_mark
from qhg.text.sentences import last_clause
from qhg.text.styles import Style, style_key
from qhg.text.vocabulary import MARKERS, Vocabulary, mask_digits

_QUESTION_STYLE_SHARE = 0.8
_STOCK_ENDING_MIN_COUNT = 5
_STOCK_ENDING_MAX_CHARACTERS = 12
_ARTICLES_FOR_CASE = 20_000


class VocabularyCounter:
    """Counts training pairs one at a time, then builds their `Vocabulary`."""

    def __init__(self, language: Language = CHINESE) -> None:
        self._language = language
        self._casing = Casing()
        self.totals: Counter[str] = Counter()
        self._in_articles: Counter[str] = Counter()
        self._in_headlines: Counter[str] = Counter()
        self._novel: Counter[str] = Counter()
        self._endings: Counter[str] = Counter()
        self._style_pairs: Counter[str] = Counter()
        self._style_questions: Counter[str] = Counter()
        self._style_characters: Counter[str] = Counter()
        self._mask_digits = functools.cache(mask_digits)

    def add(
        self,
        sentences: Sequence[Sequence[str]],
        headline: Sequence[str],
        style: str,
        article: str = "",
    ) -> None:
        """`article` is the text as it was written, which shows an English word's case."""
        if self._language is ENGLISH and self._style_pairs.total() < _ARTICLES_FOR_CASE:
            self._casing.read(ENGLISH.clean(article))
        article_words = [self._mask_digits(word) for sentence in sentences for word in sentence]
        headline_words = [self._mask_digits(word) for word in headline]
        self.totals.update(article_words + headline_words)
        self._in_articles.update(set(article_words))
        self._in_headlines.update(set(headline_words))
        self._novel.update(set(headline_words).difference(article_words))
        text = self._language.join(headline)
        self._style_pairs[style] += 1
        self._style_characters[style] += len(text)
        if has_question_mark(text):
            self._style_questions[style] += 1
            self._endings[last_clause(text)] += 1

    def build(self, size: int, question_words: Iterable[str], language: str) -> Vocabulary:
        """Keeps `size` words besides the markers: every question word, then the commonest."""
        question = list(dict.fromkeys(question_words))
        taken = {*MARKERS, *question}
        generic = [word for word, _ in self.totals.most_common() if word not in taken]
        words = [*MARKERS, *question, *generic[: size - len(question)]]
        styles = [
            Style(
                name,
                pairs,
                asks_question=self._style_questions[name] >= _QUESTION_STYLE_SHARE * pairs,
                mean_characters=round(self._style_characters[name] / pairs, 2),
            )
            for name, pairs in self._style_pairs.most_common()
        ]
        return Vocabulary(
            words=words,
            question_size=len(question),
            article_counts=[self._in_articles[word] for word in words],
            headline_counts=[self._in_headlines[word] for word in words],
            novel_counts=[self._novel[word] for word in words],
            styles=styles,
            default_style=next(
                (s for s in styles if style_key(s.name) == "editor"), styles[0]
            ).name,
            stock_endings={
                clause: count
                for clause, count in self._endings.most_common()
                if count >= _STOCK_ENDING_MIN_COUNT and len(clause) <= _STOCK_ENDING_MAX_CHARACTERS
            },
            language=language,
            segmenter=self._language.segmenter,
            spellings=[self._casing(word) * self._casing.knows(word) for word in words]
            if self._language is ENGLISH
            else (),
        )
