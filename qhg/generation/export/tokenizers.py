"""Segmented text as tokens. What the graph knows of a token, it looks up in a table from Python."""

import itertools
from typing import NamedTuple

import tensorflow as tf

from qhg.data.preprocessors.subwords import SubwordPreprocessor
from qhg.data.preprocessors.words import Preprocessor
from qhg.generation.export import strings
from qhg.ops.common import Tensor
from qhg.text.punctuation import BRACKETS, NUMBER
from qhg.text.tokens import SPACE, Token
from qhg.text.vocabulary import EOD_ID, EOS_ID, MARKERS, UNK_ID

_EOS, _EOD = MARKERS[EOS_ID], MARKERS[EOD_ID]
_SIGNS = "-−$£€%+#"
# A word that the table lacks stands for its shape: 12.5% for 1·%, and GPT-4o for x-x.
_SHAPES = {
    r"\p{Nd}+": "1",
    r"\p{Latin}+": "x",
    r"[^\PL\p{Latin}]+": "龥",
    rf"[^1x龥{strings.any_of(_SIGNS)[1:]}": "·",
    "^(..).+(.)$": r"\1\2",
}
_SYMBOLS = [
    *range(0x21, 0x100),
    *range(0x2010, 0x2500),
    *range(0x3001, 0x3040),
    *range(0xFF01, 0xFF66),
]


class Tokens(NamedTuple):
    """The fields of `Token`, and each one's `WordClass`."""

    texts: Tensor
    ids: Tensor
    flags: Tensor
    classes: Tensor


class WordTokenizer(tf.Module):
    def __init__(self, preprocessor: Preprocessor) -> None:
        super().__init__()
        language = self._language = preprocessor.language
        shapes = (itertools.product("1x龥·" + _SIGNS, repeat=length) for length in (1, 2, 3))
        listed = {*language.listed_words(), *preprocessor.vocabulary.words, *map(chr, _SYMBOLS)}
        listed |= {*map("".join, itertools.chain(*shapes)), *(f"{n:02}" for n in range(100))}
        words = sorted(listed)
        self._rows = strings.numbering(words)
        self._table = tf.constant(
            [(preprocessor.token(word).flags, language.word_class(word)) for word in words],
            tf.int32,
        )
        self._ids = strings.table(preprocessor.vocabulary.ids, UNK_ID)

    def name(self, token: Token) -> str:
        return token.text or MARKERS[token.id]

    def split(self, article: Tensor) -> Tensor:
        """Sentences end at `<eos>` or, in an article with none, at stops and line ends."""
        spaced = tf.strings.regex_replace(article, rf"[\pZ\t\r]+|{MARKERS[0]}|{_EOD}", " ")
        if self._language.lower("A") != "A":
            spaced = tf.strings.lower(spaced, "utf-8")
        stop = strings.any_of({*"。！？!?", self._language.full_stop})
        ending = rf" {stop}(?: *{stop})*(?: +{strings.any_of(BRACKETS.values())})*(?: |$)|\n"
        guessed = tf.strings.regex_replace(spaced, ending, rf"\0 {_EOS} ")
        sentences = tf.strings.split(tf.where(strings.search(spaced, _EOS), spaced, guessed), _EOS)
        sentences = sentences[strings.search(sentences, strings.ALPHANUMERIC)]
        return tf.strings.split(tf.strings.reduce_join(sentences + f" {_EOS} ") + _EOD)

    def describe(self, words: Tensor) -> Tokens:
        shapes = words
        for pattern, replacement in _SHAPES.items():
            shapes = tf.strings.regex_replace(shapes, pattern, replacement)
        rows = self._rows.lookup(tf.where(self._rows.lookup(words) < 0, shapes, words))
        flags, classes = tf.unstack(tf.gather(self._table, rows), axis=-1)
        digits = NUMBER.pattern.replace(r"\d", r"\p{Nd}")
        ids = self._ids.lookup(tf.strings.regex_replace(words, digits, "#"))
        return Tokens(tf.strings.regex_replace(words, "|".join(MARKERS), ""), ids, flags, classes)


class SubwordTokenizer(tf.Module):
    def __init__(self, preprocessor: SubwordPreprocessor) -> None:
        super().__init__()
        self._pieces, self._length = list(preprocessor.pieces), preprocessor.max_length
        self._prompt = " ".join(preprocessor.split(preprocessor.prompt.strip()))
        self._end = preprocessor.pieces[preprocessor.end.id]
        self._ids = strings.table(
            dict(zip(self._pieces, itertools.count())), preprocessor.unknown.id
        )
        tokens = list(map(preprocessor.token, self._pieces))
        self._texts = tf.constant([token.text for token in tokens])
        self._flags = tf.constant([int(token.flags) for token in tokens])

    def name(self, token: Token) -> str:
        piece = self._pieces[token.id]
        return piece if not token.text or piece.removeprefix(SPACE) == token.text else token.text

    def split(self, article: Tensor) -> Tensor:
        pieces = tf.strings.split(self._prompt + " " + article)
        return tf.concat([pieces[: self._length - 1], [self._end]], axis=0)

    def describe(self, pieces: Tensor) -> Tokens:
        ids = self._ids.lookup(pieces)
        return Tokens(tf.gather(self._texts, ids), ids, tf.gather(self._flags, ids), 0 * ids)
