"""`ExampleEncoder` and `LexiconBuilder` in the graph, for a headline with no controls."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from qhg.generation.export import strings
from qhg.generation.export.spelling import Speller, has
from qhg.generation.extended_vocabulary import Flag, Lexicon
from qhg.generation.support import CHINESE_NUMBER
from qhg.ops.common import Tensor
from qhg.text.languages import CHINESE
from qhg.text.punctuation import BRACKETS, NUMBER
from qhg.text.vocabulary import EOD_ID, EOS_ID, MARKERS, UNK_ID, Vocabulary

_EOS, _EOD = MARKERS[EOS_ID], MARKERS[EOD_ID]


class Read(NamedTuple):
    """One article. Its arrays are as long as the model's window, padded with "" or 0.

    Attributes:
        text: the whole of it, joined.
        lacks: [numerals], true for each output word with a Chinese numeral that it does not hold.
    """

    window: Tensor
    slots: Tensor
    counts: Tensor
    text: Tensor
    lacks: Tensor


class ArticleReader(tf.Module):
    """The lexicon's entries are the output words, the closing marks, and then each position."""

    def __init__(
        self, vocabulary: Vocabulary, output_ids: Sequence[int], max_words: int, copy: bool
    ) -> None:
        super().__init__()
        language = self._language = vocabulary.text
        self._max_words, self._copy = max_words, copy
        outputs = [vocabulary.words[word_id] for word_id in output_ids]
        closers = [language.question_mark, *BRACKETS.values()]
        fixed = list(dict.fromkeys([*outputs, *closers]))
        self.end, self.unknown = fixed.index(_EOS), fixed.index(MARKERS[UNK_ID])
        self.speller = Speller(language)
        self._word_ids = strings.table(vocabulary.ids, UNK_ID)
        self._entries = strings.numbering(fixed)
        self._fixed = tf.constant(fixed)
        self._fixed_parts = tf.stack(self._describe(self._fixed))
        self._closers = tf.constant(list(map(fixed.index, closers)))
        numerals = [entry for entry, word in enumerate(fixed) if CHINESE_NUMBER.search(word)]
        self._numerals = tf.constant(numerals, tf.int32)

    def read(self, articles: Tensor) -> Read:
        """`articles` [batch] holds words parted by white space."""
        kinds = Read(tf.string, tf.int32, tf.int32, tf.string, tf.bool)
        read = tf.map_fn(self._read_one, articles, fn_output_signature=kinds)
        longest = tf.reduce_max(tf.math.count_nonzero(read.window, axis=1, dtype=tf.int32))
        return Read(*(part[:, :longest] for part in read[:3]), *read[3:])

    def batch(self, read: Read) -> dict[str, Tensor]:
        real = read.window != ""
        return {
            "article": tf.where(real, self._ids(read.window), 0),
            "article_copy_ids": read.slots,
            "article_counts": read.counts,
            "article_classes": tf.cast(self.speller.describe(read.window)[0], tf.int8),
        }

    def lexicon(self, read: Read) -> tuple[Lexicon, Tensor]:
        """Returns the arrays, and the spelling of each entry [batch, entries]."""

        def each(values: Tensor) -> Tensor:
            return tf.repeat(tf.convert_to_tensor(values)[None], tf.shape(read.window)[0], axis=0)

        word_ids, characters, flags, brackets = (
            tf.concat([each(fixed), own], axis=1)
            for fixed, own in zip(
                tf.unstack(self._fixed_parts), self._describe(read.window), strict=True
            )
        )
        fixed = self._entries.lookup(read.window)
        copied = (read.slots > 0) & self._copy
        own = tf.where(copied, tf.size(self._fixed) + read.slots - 1, self.end)
        article = tf.where(read.window == "", 0, tf.where(fixed < 0, own, fixed))

        def by_entry(values: Tensor, entries: Tensor) -> Tensor:
            rows = tf.range(tf.shape(flags)[0])[:, None] * tf.shape(flags)[1]
            greatest = tf.math.unsorted_segment_max(
                tf.cast(values, tf.int32), rows + entries, tf.size(flags)
            )
            return tf.reshape(tf.maximum(greatest, 0), tf.shape(flags))

        bound, bare = self._numbers(read.window, tf.gather(flags, article, batch_dims=1), copied)
        flags += int(Flag.HAS_UNIT) * by_entry(bound, article) * (1 - by_entry(bare, article))
        banned = has(flags, Flag.BANNED) | (by_entry(read.lacks, each(self._numerals)) > 0)
        lexicon = Lexicon(
            word_ids,
            by_entry(tf.where(copied, read.slots, 0), article),
            characters,
            flags,
            brackets,
            writable=tf.cast(~banned, tf.int32),
            article=article,
            closers=each(self._closers),
            script=each([self.end]),
            script_forced=each([0]),
            script_left=each([0]),
            exclusions=tf.zeros_like(flags)[:, None],
        )
        return lexicon, tf.concat([each(self._fixed), read.window], axis=1)

    def _ids(self, words: Tensor) -> Tensor:
        return self._word_ids.lookup(tf.strings.regex_replace(words, strings.in_re2(NUMBER), "#"))

    def _describe(self, words: Tensor) -> list[Tensor]:
        return [self._ids(words), *self.speller.describe(words)[1:]]

    def _numbers(self, window: Tensor, flags: Tensor, copied: Tensor) -> tuple[Tensor, Tensor]:
        """Where a number that ends in a digit has a unit after it, and where it has none."""
        following = tf.pad(flags[:, 1:], [(0, 0), (0, 1)])
        numbers = copied & has(flags, Flag.NUMBER) & strings.search(window, r"\p{Nd}$")
        return numbers & has(following, Flag.UNIT), numbers & ~has(following, Flag.UNIT)

    def _read_one(self, article: Tensor) -> Read:
        sentences = self._sentences(article)
        marked = tf.strings.reduce_join(sentences + f" {_EOS} ") + _EOD
        words = tf.strings.split(marked)
        _, kinds, counts = tf.unique_with_counts(words)
        firsts = tf.math.unsorted_segment_min(tf.range(tf.size(words)), kinds, tf.size(counts))
        slots = tf.where((words == _EOS) | (words == _EOD), 0, tf.gather(firsts, kinds) + 1)

        def windowed(values: Tensor) -> Tensor:
            values, filler = values[: self._max_words], tf.zeros((), values.dtype)
            return tf.pad(values, [(0, self._max_words - tf.size(values))], constant_values=filler)

        text = self.speller.join(tf.where(words[:-1] == _EOS, "\n", words[:-1]))
        lacks = ~strings.is_within(tf.gather(self._fixed, self._numerals), text)
        counts = tf.gather(counts, kinds)
        return Read(windowed(words), windowed(slots), windowed(counts), text, lacks)

    def _sentences(self, article: Tensor) -> Tensor:
        """They end at `<eos>` or, in an article with none, at stops and line ends."""
        spaced = tf.strings.regex_replace(article, rf"[\pZ\t\r]+|{MARKERS[0]}|{_EOD}", " ")
        if self._language is not CHINESE:
            spaced = tf.strings.lower(spaced, "utf-8")
        stop = strings.any_of({*"。！？!?", self._language.full_stop})
        ending = rf" {stop}(?: *{stop})*(?: +{strings.any_of(BRACKETS.values())})*(?: |$)|\n"
        guessed = tf.strings.regex_replace(spaced, ending, rf"\0 {_EOS} ")
        sentences = tf.strings.split(tf.where(strings.search(spaced, _EOS), spaced, guessed), _EOS)
        return sentences[strings.search(sentences, f"[{strings.ALPHANUMERIC}]")]
