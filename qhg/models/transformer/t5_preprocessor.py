"""Text as T5 reads it: SentencePiece's pieces, after an instruction that names the style."""

import functools
import unicodedata
from collections.abc import Sequence

import sentencepiece

from qhg.data.preprocessors.subwords import SubwordPreprocessor
from qhg.text.article import Article
from qhg.text.styles import UNLABELLED_STYLE, Style

_STRAIGHT = str.maketrans("“”‘’", "\"\"''")
# The model sees straight quotes only. The search sees them curled, and so can pair them.
_CURLED = {'▁"': "▁“", '"': "”"}
_UNUSED = "<unused>"
# No piece is longer, so an article is never split further than it is read.
_LONGEST_PIECE = 32


class T5Preprocessor(SubwordPreprocessor):
    """`size` is that of the model's output, which may have rows for no piece."""

    instruction = "Write a {style} headline for this article:"

    def __init__(
        self,
        tokenizer: sentencepiece.SentencePieceProcessor,
        size: int,
        styles: Sequence[Style],
        max_length: int,
    ) -> None:
        self._tokenizer = tokenizer
        self._readable = functools.cache(self._nearest_known)
        pieces = [
            _CURLED.get(piece, piece) if piece == piece.translate(_STRAIGHT) else _UNUSED
            for piece in map(tokenizer.id_to_piece, range(len(tokenizer)))
        ]
        pieces += [_UNUSED] * (size - len(pieces))
        super().__init__(pieces, self._split, "en", styles, max_length=max_length)

    def _split(self, text: str) -> list[str]:
        readable = "".join(map(self._readable, text.translate(_STRAIGHT)))
        return [_CURLED.get(each, each) for each in self._tokenizer.encode(readable, out_type=str)]

    def _nearest_known(self, character: str) -> str:
        """T5 has no ñ, and would write Peña as "Pea"; it can write "Pena"."""
        if self._tokenizer.unk_id() not in self._tokenizer.encode(character):
            return character
        parts = unicodedata.normalize("NFD", character)
        return "".join(part for part in parts if not unicodedata.combining(part))

    def _text(self, article: Article) -> str:
        style = self.style(article.style)
        kind = style.name
        if kind == UNLABELLED_STYLE:
            kind = "question" if style.asks_question else "news"
        opening = article.text[: self.max_length * _LONGEST_PIECE]
        return f"{self.instruction.format(style=kind)} {opening}"
