"""Text as BERT reads it: WordPiece's pieces, each spelled as it stands in the text."""

import functools
from collections.abc import Sequence

import numpy as np
import tokenizers

from qhg.data.encoding import Example
from qhg.data.preprocessors.subwords import SubwordPreprocessor
from qhg.models.transformer.packing import with_shared_starts
from qhg.text.article import Article
from qhg.text.question_words import is_question_word
from qhg.text.styles import Style
from qhg.text.tokens import Flag, Token, piece_token, word_flags

_START, _END, _UNKNOWN = "[CLS]", "[SEP]", "[UNK]"
_CONTINUES = "##"
# Marks that Chinese checkpoints lack, as ones that they have.
_KNOWN_MARKS = str.maketrans("“”‘’—–…", "\"\"''--.")
# No piece is longer, so an article is never split further than it is read.
_LONGEST_PIECE = 32
# A question branch needs some pieces, and in Chinese a question word is several.
_ASKING_CHARACTERS = "何么哪谁啥怎吗呢否几"


class BertPreprocessor(SubwordPreprocessor):
    """Args:
    output_pieces: those that can be written without being copied; None is all of them.
    """

    def __init__(
        self,
        pieces: Sequence[str],
        language: str,
        styles: Sequence[Style],
        max_length: int,
        output_pieces: Sequence[str] | None,
    ) -> None:
        markers = {"start": _START, "end": _END, "unknown": _UNKNOWN}
        super().__init__(
            pieces, list, language, styles, max_length=max_length, copies=True, **markers
        )
        self._lowers = not any(
            piece.isascii() and piece.isalpha() and piece.istitle() for piece in pieces
        )
        self._tokenizer = tokenizers.BertWordPieceTokenizer(self._ids, lowercase=self._lowers)
        # A lower-case backbone's English needs its capitals put back.
        self.is_cased = not (self._lowers and self.language.lower("A") == "a")
        listed = pieces if output_pieces is None else output_pieces
        asking = (self.language.question_mark, *_ASKING_CHARACTERS)
        always = (_END, _UNKNOWN, *(piece for piece in asking if piece in self._ids))
        self.output_pieces = list(dict.fromkeys([*always, *listed]))
        self._spelled = functools.lru_cache(maxsize=200_000)(self._spell)

    @functools.cached_property
    def tokens(self) -> list[Token]:
        return list(map(self.token, self.output_pieces))

    def encode_headlines(self, article: Article, headlines: Sequence[str]) -> Example:
        return with_shared_starts(super().encode_headlines(article, headlines), self.end.id)

    def _encode(self, article: Article, others: dict[str, list[Token]]) -> Example:
        """`article_respelled` marks the first of each token that is not itself an output piece.

        An output piece may still have its id, as "a" has that of "A", and [UNK] a rare character's.
        """
        example, tokens = super()._encode(article, others), self.article_tokens(article)
        is_first = example["article_copy_ids"] == np.arange(1, len(tokens) + 1)
        return example | {"article_respelled": is_first & [t not in self._outputs for t in tokens]}

    @functools.cached_property
    def _outputs(self) -> frozenset[Token]:
        return frozenset(self.tokens)

    def asks(self, token: Token) -> bool:
        """Whether the gate's question branch writes it."""
        marks = (self.language.question_mark, *_ASKING_CHARACTERS)
        return token.text in marks or is_question_word(token.text)

    def token(self, text: str) -> Token:
        if text in (_END, _UNKNOWN):
            return Token("", self._ids[text])
        piece_id = self._ids.get(text.translate(_KNOWN_MARKS), self.unknown.id)
        bare = text.removeprefix(_CONTINUES) or text
        return self._spelled(bare.removeprefix("▁") or bare, piece_id, bare != text)

    def _spell(self, text: str, piece_id: int, is_joined: bool) -> Token:
        token, spacing = piece_token(text, piece_id, self.language), word_flags(text, self.language)
        flags = token.flags & ~(Flag.SPACE_BEFORE | Flag.SPACE_AFTER) | spacing & Flag.SPACE_AFTER
        if not text.isdecimal():
            flags &= ~Flag.NUMBER  # Alone, 几 and 多 look like numbers.
        if text in f"{_ASKING_CHARACTERS}多":
            flags |= Flag.ASKS
        if not is_joined:
            flags |= spacing & Flag.SPACE_BEFORE
        return token._replace(flags=int(flags))

    def _text(self, article: Article) -> str:
        return (article.converter or str)(article.text[: self.max_length * _LONGEST_PIECE])

    def _tokens(self, text: str) -> list[Token]:
        # The brackets of a typed "[SEP]" are read as others are, and not as a marker's.
        readable = text.translate(_KNOWN_MARKS).replace("[", "(")
        encoded = self._tokenizer.encode(readable, add_special_tokens=False)
        tokens, last_end = list[Token](), -1
        for piece_id, (start, end) in zip(encoded.ids, encoded.offsets, strict=True):
            if spelling := text[max(start, last_end) : end]:
                would_part = bool(tokens and tokens[-1].flags & Flag.SPACE_AFTER)
                tokens.append(self._spelled(spelling, piece_id, start <= last_end and would_part))
                last_end = end
        return tokens
