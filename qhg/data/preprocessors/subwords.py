"""The preprocessor of a model whose tokens are subwords or characters."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from qhg.data.encoding import Example, copy_ids
from qhg.data.pairs import Pair
from qhg.data.preprocessors.base import BasePreprocessor
from qhg.text.article import Article
from qhg.text.languages import find_language
from qhg.text.styles import Style
from qhg.text.tokens import SPACE, Token, detokenize, piece_token


class SubwordPreprocessor(BasePreprocessor):
    """Gives a model `article`, `style` and `headline`, and with `copies` their copy ids.

    Args:
        pieces: the vocabulary by id, with padding first. As in SentencePiece, a piece that follows
            a space starts with "▁". One in angle or square brackets is a marker, and not written.
        split: turns a line of cleaned text into pieces. An unknown piece keeps its own spelling.
        styles: the first is the default.
        max_length: how many pieces are read, with the `prompt` and the end.
        prompt: text that the model reads before each article.
        start, end, unknown: three of `pieces`.
    """

    is_cased = True
    no_repeat_ngram = 4
    max_length: int

    def __init__(
        self,
        pieces: Sequence[str],
        split: Callable[[str], Sequence[str]],
        language: str,
        styles: Sequence[Style],
        *,
        max_length: int = 512,
        prompt: str = "",
        start: str = "<pad>",
        end: str = "</s>",
        unknown: str = "<unk>",
        copies: bool = False,
    ) -> None:
        self.pieces, self.split, self.prompt = pieces, split, prompt
        self.language = find_language(language)
        self.styles, self.default_style = styles, styles[0].name
        self.max_length, self.copies = max_length, copies
        self._ids = {piece: piece_id for piece_id, piece in enumerate(pieces)}
        self.start_id = self._ids[start]
        self.end, self.unknown = Token("", self._ids[end]), Token("", self._ids[unknown])
        self._token = functools.lru_cache(maxsize=200_000)(self.token)
        self._read = functools.lru_cache(maxsize=256)(self._read_text)

    @functools.cached_property
    def tokens(self) -> list[Token]:
        return [piece_token(piece, at, self.language) for at, piece in enumerate(self.pieces)]

    def token(self, text: str) -> Token:
        return piece_token(text, self._ids.get(text, self.unknown.id), self.language)

    def tokenize(self, phrase: str) -> list[Token]:
        tokens = self._tokens(phrase)
        if detokenize(tokens) == phrase:
            return tokens
        # The tokenizer loses or respells a character, which a user's phrase must keep.
        return [self._token(SPACE * self.language.needs_space("a", phrase) + phrase)]

    def article_tokens(self, article: Article) -> list[Token]:
        return [*self._read(self._text(article))[: self.max_length - 1], self.end]

    def headline_tokens(self, pair: Pair) -> list[Token]:
        convert = self.language.find_converter(pair.article) or str
        return self._tokens(convert(self.language.clean_headline(pair.headline)))

    def is_cut(self, article: Article) -> bool:
        return len(self._read(self._text(article))) >= self.max_length

    def encode_article(self, article: Article) -> Example:
        return self._encode(article, {})

    def encode_pair(self, pair: Pair) -> Example:
        text, style = self.language.clean(pair.article), self.find_style(pair.style)
        article = Article(pair.sentences, style, text, self.language)
        return self._encode(article, {"headline": [*self.headline_tokens(pair), self.end]})

    def encode_headlines(self, article: Article, headlines: Sequence[str]) -> Example:
        """Several headlines, spelled as the article's words are, end to end in one row."""
        rows = (self._tokens(self.language.clean_headline(text)) for text in headlines)
        return self._encode(article, {"headline": [t for row in rows for t in (*row, self.end)]})

    def _encode(self, article: Article, others: dict[str, list[Token]]) -> Example:
        read = self.article_tokens(article)
        first = copy_ids(read, markers=(token for token in read if not token.text))
        example = {"style": np.array(self.style_id(article.style), np.int32)}
        for name, tokens in {"article": read, **others}.items():
            example[name] = np.array([token.id for token in tokens], np.int32)
            if self.copies:
                example[f"{name}_copy_ids"] = np.array([first.get(t, 0) for t in tokens], np.int32)
        return example

    def _text(self, article: Article) -> str:
        return self.prompt + (article.converter or str)(article.text)

    def _read_text(self, text: str) -> list[Token]:
        return self._tokens(" ".join(text.splitlines()))

    def _tokens(self, text: str) -> list[Token]:
        return list(map(self._token, self.split(text))) if text else []
