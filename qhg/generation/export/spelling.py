"""`word_class` and `spelling_of` in the graph: by table for listed words, and else by pattern."""

import tensorflow as tf

from qhg.generation.export import strings
from qhg.generation.extended_vocabulary import NEVER_WRITTEN, UNIT_ENDINGS, Flag, spelling_of
from qhg.ops.common import Tensor
from qhg.text import english, segmentation
from qhg.text.languages import CHINESE, Language
from qhg.text.punctuation import BRACKETS, CLAUSE_MARKS
from qhg.text.vocabulary import MARKERS
from qhg.text.word_classes import CLAIMS, PARTICLES, WordClass

_SIGNS = "-−$£€"


class Speller(tf.Module):
    """Each method takes `words` of any shape."""

    def __init__(self, language: Language) -> None:
        super().__init__()
        self._language = language
        own = segmentation.dictionary_tags() if language is CHINESE else english.FUNCTION_WORDS
        marks = [*CLAUSE_MARKS, *BRACKETS, *BRACKETS.values(), *english.HUGGING, *PARTICLES]
        listed = sorted({*own, *marks, *MARKERS})
        self._places = strings.numbering(listed)
        self._listed = tf.constant(
            [(language.word_class(word), *spelling_of(word, language)) for word in listed], tf.int32
        )

    def describe(self, words: Tensor) -> list[Tensor]:
        """Their classes, characters, flags and brackets."""
        classes = self._unlisted_classes(words)
        flags = self._unlisted_flags(words, classes)
        unlisted = tf.stack([classes, strings.length(words), flags, 0 * flags], axis=-1)
        places = self._places.lookup(words)
        listed = tf.gather(self._listed, tf.maximum(places, 0))
        return tf.unstack(tf.where(places[..., None] < 0, unlisted, listed), 4, axis=-1)

    def join(self, words: Tensor) -> Tensor:
        """Along the last axis. Empty words pad it on the right."""
        flags = self.describe(words)[2]
        follows = tf.roll(has(flags, Flag.ENDS_LATIN), 1, axis=-1)
        follows &= tf.range(tf.shape(words)[-1]) > 0
        spaced = follows & has(flags, Flag.STARTS_LATIN) & (words != "")
        return tf.strings.reduce_join(tf.where(spaced, " " + words, words), axis=-1)

    def _unlisted_classes(self, words: Tensor) -> Tensor:
        class_of = self._language.word_class
        signs = [sign for sign in _SIGNS if class_of(sign + "1") == WordClass.NUMBER]
        # Two made-up words show what the language calls one that it does not know.
        classes = tf.where(strings.search(words, "^[[:ascii:]]"), class_of("xq"), class_of("龘龘"))
        is_number = strings.search(words, rf"^{strings.any_of(signs)}*\p{{Nd}}")
        classes = tf.where(is_number, int(WordClass.NUMBER), classes)
        is_word = strings.search(words, f"[{strings.ALPHANUMERIC}]")
        return tf.where(is_word, classes, int(WordClass.PUNCTUATION))

    def _unlisted_flags(self, words: Tensor, classes: Tensor) -> Tensor:
        always_spaced = self._language is not CHINESE
        holds = {
            Flag.BANNED: tf.strings.regex_full_match(words, strings.in_re2(NEVER_WRITTEN)),
            Flag.CONTENT: tf.gather([kind in CLAIMS for kind in WordClass], classes),
            Flag.NUMBER: classes == int(WordClass.NUMBER),
            Flag.STARTS_LATIN: strings.search(words, "^" + segmentation.STARTS_LATIN.pattern)
            | always_spaced,
            Flag.ENDS_LATIN: strings.search(words, segmentation.ENDS_LATIN.pattern) | always_spaced,
            Flag.ONLY_AS_IN_ARTICLE: ~strings.search(words, f"[{strings.ALPHANUMERIC}#]"),
            Flag.UNIT: tf.strings.regex_full_match(words, ".?" + strings.any_of(UNIT_ENDINGS)),
        }
        return tf.add_n([tf.where(held, int(flag), 0) for flag, held in holds.items()])


def has(flags: Tensor, flag: Flag) -> Tensor:
    return tf.bitwise.bitwise_and(flags, int(flag)) > 0
