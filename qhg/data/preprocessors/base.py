"""What every preprocessor does: raw text as a model's batches."""

import abc
import functools
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from qhg.data import text_columns
from qhg.data.encoding import Example, collate
from qhg.data.pairs import Pair
from qhg.data.preparation import segment_all
from qhg.errors import InputError
from qhg.text.article import Article
from qhg.text.base import Language
from qhg.text.languages import find_language
from qhg.text.styles import HasStyles, style_key
from qhg.text.tokens import Token, detokenize
from qhg.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from qhg.data.batches import Dataset

# Keras's own.
DEFAULT_BATCH_SIZE = 32

_MOST_CHARACTERS = {"article": 1_000_000, "headline": 1000}


class BasePreprocessor(HasStyles, abc.ABC):
    """A model's `preprocessor`. A subclass says what its tokens are; id 0 is padding.

    `articles` and `headlines` are lists, arrays, pandas columns or string tensors. `style` is one
    of `styles` for all the pairs, or one for each; None is the default style.

    Attributes:
        max_length: how many tokens of an article are read, which messages call `unit`.
        start_id: what the decoder reads first.
        end, unknown: two of `tokens`. A required token that is not among them is scored as unknown.
        copies: the model has a pointer, and an encoded article has `article_copy_ids`.
        open_vocabulary: the model can write any word of its article, so its headlines must pass
            the whole fact check. Otherwise only their numbers must.
        is_cased: tokens keep their letter case, so a headline needs none put back.
        no_repeat_ngram: no run of this many tokens may occur twice in a headline.
        framing_words: words that ask about an article, and so need no support in it.
        vocabulary: word counts from a training corpus, which the ranker needs.
    """

    language: Language
    max_length: int | None
    unit = "tokens"
    start_id: int
    end: Token
    unknown: Token
    copies = False
    open_vocabulary = True
    is_cased = False
    no_repeat_ngram = 2
    vocabulary: Vocabulary | None = None

    @property
    @abc.abstractmethod
    def tokens(self) -> Sequence[Token]:
        """What the model can write, in the order of `decode_step`'s probabilities."""

    @abc.abstractmethod
    def token(self, text: str) -> Token:
        """The token that is spelled so, whether or not the model knows it."""

    @abc.abstractmethod
    def tokenize(self, phrase: str) -> list[Token]:
        """The tokens of a cleaned phrase."""

    @abc.abstractmethod
    def article_tokens(self, article: Article) -> list[Token]:
        """The token at each position of the encoded `article`."""

    @abc.abstractmethod
    def encode_article(self, article: Article) -> Example:
        """Arrays with no batch axis: `article` [tokens], `style` and whatever else the model reads.

        The name of an array that runs along the article starts with `article`.
        """

    @abc.abstractmethod
    def encode_pair(self, pair: Pair) -> Example:
        """Those of the article, and `headline` [steps], whose last id is the end's."""

    @abc.abstractmethod
    def is_cut(self, article: Article) -> bool:
        """Whether the article goes on past what the model reads."""

    @functools.cached_property
    def framing_words(self) -> frozenset[str]:
        return frozenset(self.language.question_words())

    def words(self, tokens: Sequence[Token]) -> list[str]:
        """The words of a finished headline, spelled as an article's `sentences` are."""
        return self.language.segment(detokenize(tokens))

    def headline_tokens(self, pair: Pair) -> list[Token]:
        """The token at each step of the encoded `headline`, before its end."""
        return self.tokenize(pair.headline)

    def count_sentences(self, example: Example) -> int:
        """Batches group articles by this, and then by length."""
        return 1

    def batch(self, examples: Sequence[Example]) -> Example:
        """Pads with zeros on the right."""
        return collate(examples)

    def __call__(
        self,
        articles: Any,
        headlines: Any,
        sample_weight: Any = None,
        *,
        style: Any = None,
        fixed_shapes: bool = False,
    ) -> Example:
        """Returns one batch in the order given, as a dict of arrays.

        It also works as the function of a batched dataset's `map`.
        """
        if _is_symbolic(articles):
            import tensorflow as tf

            in_graph = tf.autograph.experimental.do_not_convert(self._in_graph)
            return in_graph(articles, headlines, sample_weight, style, fixed_shapes)
        return self.batch_pairs(self.pairs(articles, headlines, style), sample_weight, fixed_shapes)

    def dataset(
        self,
        articles: Any,
        headlines: Any,
        batch_size: int = DEFAULT_BATCH_SIZE,
        *,
        style: Any = None,
        sample_weight: Any = None,
        shuffle: bool = True,
        seed: int | None = None,
        fixed_shapes: bool = False,
    ) -> "Dataset":
        """Segments the pairs once, and returns their batches for `fit` or `evaluate`.

        Args:
            shuffle: each pass draws new batches of articles of like length. False keeps the order.
            seed: by default it follows from `keras.utils.set_random_seed`.
            fixed_shapes: pads batches to a few shapes, as `compile(jit_compile=True)` needs.
        """
        from qhg.data.batches import Batches, Examples  # Imports Keras, which takes seconds.

        pairs = self.pairs(articles, headlines, style)
        if sample_weight is not None:
            sample_weight = text_columns.weights(sample_weight, len(pairs))
        encoded = list(map(self.encode_pair, pairs))
        examples = Examples(encoded, list(map(self.count_sentences, encoded)))
        batches = Batches(
            examples, self, batch_size, fixed_shapes=fixed_shapes, sample_weight=sample_weight
        )
        if not shuffle:
            return batches.in_order()
        return batches.dataset(random.getrandbits(32) if seed is None else seed)

    def pairs(self, articles: Any, headlines: Any, style: Any = None) -> list[Pair]:
        """The words that the model reads: each pair's `sentences` and `headline_words`."""
        pairs = read_pairs(articles, headlines, style, self.default_style, self.language.code)
        for name in dict.fromkeys(pair.style for pair in pairs):
            self.style_id(name)  # Refuses one that it lacks.
        return pairs

    def batch_pairs(
        self, pairs: Sequence[Pair], sample_weight: Any = None, fixed_shapes: bool = False
    ) -> Example:
        """Numbers and pads what `pairs` returned."""
        from qhg.data import batches

        examples = list(map(self.encode_pair, pairs))
        batch = self.batch(examples)
        if sample_weight is not None:
            batch["sample_weight"] = text_columns.weights(sample_weight, len(pairs))
        if batches.are_fixed(fixed_shapes):
            return batches.rounded_up(batch, max(map(self.count_sentences, examples)))
        return batch

    def _in_graph(
        self, articles: Any, headlines: Any, sample_weight: Any, style: Any, fixed_shapes: bool
    ) -> dict[str, Any]:
        import tensorflow as tf

        given = dict(
            articles=articles, headlines=headlines, sample_weight=sample_weight, style=style
        )
        tensors = {name: value for name, value in given.items() if tf.is_tensor(value)}
        pair = Pair("a", "a", self.default_style, [["a"]], ["a"])
        like = self.batch_pairs([pair], None if sample_weight is None else [1], fixed_shapes)

        def encode(*values: np.ndarray) -> list[np.ndarray]:
            batch = self(
                **given | dict(zip(tensors, values, strict=True)), fixed_shapes=fixed_shapes
            )
            return [batch[name] for name in like]

        dtypes = [tf.as_dtype(array.dtype) for array in like.values()]
        arrays = tf.numpy_function(encode, list(tensors.values()), dtypes, stateful=False)
        return {
            name: tf.ensure_shape(array, [None] * like[name].ndim)
            for name, array in zip(like, arrays, strict=True)
        }


def _is_symbolic(value: Any) -> bool:
    return hasattr(value, "graph")  # An eager tensor has none.


def read_pairs(
    articles: Any, headlines: Any, style: Any, default_style: str, language: str
) -> list[Pair]:
    if headlines is None:
        raise InputError("The articles need their headlines, as the second argument.")
    texts = {
        "article": text_columns.texts(articles, "article"),
        "headline": text_columns.texts(headlines, "headline"),
    }
    if (count := len(texts["article"])) != len(texts["headline"]):
        raise InputError(f"There are {count} articles but {len(texts['headline'])} headlines.")
    if not count:
        raise InputError("There are no articles.")
    for role, most in _MOST_CHARACTERS.items():
        for number, text in enumerate(texts[role], start=1):
            if len(text) > most:
                raise InputError(f"{role.capitalize()} {number} is over {most:,} characters.")
    styles = _styles(style, count, default_style)
    rows = zip(texts["article"], texts["headline"], styles, strict=True)
    pairs = list(segment_all((*row, language) for row in rows))
    rules = find_language(language)
    for number, pair in enumerate(pairs, start=1):
        if not pair.sentences or not pair.headline_words:
            raise InputError(f"{'Headline' if pair.sentences else 'Article'} {number} is blank.")
        if rules.is_foreign("".join(map("".join, pair.sentences))):
            raise InputError(f"Article {number} is not in {rules.name}.")
    return pairs


def _styles(style: Any, count: int, default: str) -> list[str]:
    """An empty cell has the default style. Each style keeps the spelling it was first seen in."""
    labels = text_columns.column(style, "style")
    if style is None or isinstance(style, str):
        labels *= count
    if len(labels) != count:
        raise InputError(f"There are {count} articles but {len(labels)} styles.")
    spellings: dict[str, str] = {}
    names = (text_columns.label(label) or default for label in labels)
    return [spellings.setdefault(style_key(name), name) for name in names]
