"""The search's inputs for segmented articles with no controls, made in the graph."""

from typing import Any, NamedTuple

import tensorflow as tf

from qhg.data.preprocessors.subwords import SubwordPreprocessor
from qhg.data.preprocessors.words import Preprocessor
from qhg.errors import InputError
from qhg.generation.export import strings
from qhg.generation.export.tokenizers import SubwordTokenizer, WordTokenizer
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.ops.common import Tensor
from qhg.text.tokens import BRACKET_KINDS, Flag

_TOKENIZERS: dict[Any, Any] = {Preprocessor: WordTokenizer, SubwordPreprocessor: SubwordTokenizer}


class Read(NamedTuple):
    """`texts` [batch, tokens] spells `vocabulary`, and `articles` [batch] is the whole text."""

    batch: dict[str, Tensor]
    vocabulary: ExtendedVocabulary
    texts: Tensor
    articles: Tensor


class ArticleReader(tf.Module):
    """The extended vocabulary is the tokens that all articles have, and then each position."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        preprocessor, extender = model.preprocessor, model.generator.extender
        kind = next((kind for kind in _TOKENIZERS if isinstance(preprocessor, kind)), None)
        if not kind or type(preprocessor).encode_article is not kind.encode_article:
            raise InputError(f"A SavedModel cannot hold a {type(preprocessor).__name__}.")
        self._tokenizer = _TOKENIZERS[kind](preprocessor)
        self._length, self._copies = preprocessor.max_length, preprocessor.copies
        self._end = extender.places[preprocessor.end]
        self._places = strings.numbering(map(self._tokenizer.name, extender.tokens))
        self._brackets = strings.table(BRACKET_KINDS, 0)
        self._texts = tf.constant([token.text for token in extender.tokens])
        self._columns, self._closers = tf.constant(extender.columns), tf.constant(extender.closers)
        self._numerals = tf.constant(extender.numerals, tf.int32)

    def __call__(self, articles: Tensor) -> Read:
        rows = tf.map_fn(self._read_one, articles, fn_output_signature=self._signature())
        # Positions past the longest article are cut off, and so are their tokens.
        longest = tf.reduce_max(tf.math.count_nonzero(rows.batch["article"], 1, dtype=tf.int32))
        batch = {name: values[:, :longest] for name, values in rows.batch.items()}
        vocabulary = rows.vocabulary._replace(article=rows.vocabulary.article[:, :longest])
        return rows._replace(batch=batch, vocabulary=vocabulary)

    def _signature(self) -> Read:
        batch = dict.fromkeys(("article", "article_copy_ids", "article_counts"), tf.int32)
        vocabulary = ExtendedVocabulary(*[tf.int32] * len(ExtendedVocabulary._fields))
        return Read(batch | {"article_classes": tf.int8}, vocabulary, tf.string, tf.string)

    def _read_one(self, article: Tensor) -> Read:
        names = self._tokenizer.split(article)
        texts, ids, flags, classes = self._tokenizer.describe(names)
        whole = strings.detokenize(tf.where(ids == self._columns[0, self._end], "\n", texts), flags)
        _, kinds, counts = tf.unique_with_counts(names)
        firsts = tf.math.unsorted_segment_min(tf.range(tf.size(names)), kinds, tf.size(counts))
        copy_ids = tf.where(texts == "", 0, tf.gather(firsts, kinds) + 1)

        def window(values: Tensor) -> Tensor:
            values, filler = values[: self._length], tf.zeros((), values.dtype)
            return tf.pad(values, [(0, self._length - tf.size(values))], constant_values=filler)

        batch = {
            "article": window(ids),
            "article_copy_ids": window(copy_ids),
            "article_counts": window(tf.gather(counts, kinds)),
            "article_classes": tf.cast(window(classes), tf.int8),
        }
        copied, shared = copy_ids * int(self._copies), self._places.lookup(names)
        own = tf.where(copied > 0, tf.size(self._texts) + copied - 1, self._end)
        places = window(tf.where(shared < 0, own, shared))
        columns = ids, tf.strings.length(texts, "UTF8_CHAR"), flags, self._brackets.lookup(texts)
        columns = tf.concat([self._columns, tf.stack(list(map(window, columns)))], axis=1)
        ids, characters, flags, brackets = tf.unstack(columns, 4)
        absent = self._numerals[~strings.is_within(tf.gather(self._texts, self._numerals), whole)]
        banned = tf.scatter_nd(absent[:, None], 0 * absent + int(Flag.BANNED), tf.shape(flags))
        vocabulary = ExtendedVocabulary(
            ids,
            characters,
            tf.bitwise.bitwise_or(flags, banned),
            brackets,
            copy_ids=tf.tensor_scatter_nd_max(0 * ids, places[:, None], window(copied)),
            article=places,
            closers=self._closers,
            forced=tf.constant([self._end]),
            forced_at_once=tf.constant([0]),
            forced_characters=tf.constant([0]),
            exclusions=0 * ids[None],
        )
        return Read(batch, vocabulary, tf.concat([self._texts, window(texts)], axis=0), whole)
