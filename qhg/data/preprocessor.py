"""Raw text in memory as a vocabulary, and as a model's batches."""

import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from qhg.data import text_columns
from qhg.data.encoding import Example, ExampleEncoder
from qhg.data.pairs import Pair
from qhg.data.preparation import DEFAULT_VOCABULARY_SIZE, choose_question_words, segment_all
from qhg.errors import InputError
from qhg.files import PathLike
from qhg.text.languages import find_language
from qhg.text.vocabulary import UNLABELLED_STYLE, Vocabulary, VocabularyCounter, style_key

if TYPE_CHECKING:
    from qhg.data.batches import Dataset

# Keras's own.
DEFAULT_BATCH_SIZE = 32

_MOST_CHARACTERS = {"article": 1_000_000, "headline": 1000}


def build_vocabulary(
    articles: Any,
    headlines: Any,
    *,
    style: Any = None,
    vocabulary_size: int = DEFAULT_VOCABULARY_SIZE,
    language: str = "zh",
    question_words: PathLike | Sequence[str] | None = None,
) -> Vocabulary:
    """Counts the vocabulary of these pairs as `prepare` does, but drops none and writes no file.

    Args:
        articles, headlines: lists, arrays or pandas columns.
        style: a label for all the pairs, or one for each.
        language, question_words: see `prepare`.
    """
    text = find_language(language)
    question_words = choose_question_words(question_words, text, vocabulary_size)
    counter = VocabularyCounter(text)
    for pair in _read_pairs(articles, headlines, style, UNLABELLED_STYLE, language):
        counter.add(pair.sentences, pair.headline_words, pair.style, pair.article)
    return counter.build(vocabulary_size, question_words, language)


class Preprocessor:
    """Cleans, segments and numbers text for a model. It is each model's `preprocessor`.

    `articles` and `headlines` are lists, arrays, pandas columns or string tensors. `style` is one
    of the vocabulary's for all the pairs, or one for each; None is its default style.

    Args:
        max_words: how many of an article's words and markers are kept.
    """

    def __init__(self, vocabulary: Vocabulary, max_words: int | None = None) -> None:
        self.vocabulary = vocabulary
        self.max_words = max_words
        self._encoder = ExampleEncoder(vocabulary, max_words)

    def __call__(
        self,
        articles: Any,
        headlines: Any,
        sample_weight: Any = None,
        *,
        style: Any = None,
        fixed_shapes: bool = False,
    ) -> Example:
        """Returns one batch in the order given: the arrays that `qhg.data.encoding` lists.

        It also works as the function of a batched dataset's `map`.
        """
        if _is_symbolic(articles):
            import tensorflow as tf

            in_graph = tf.autograph.experimental.do_not_convert(self._in_graph)
            return in_graph(articles, headlines, sample_weight, style, fixed_shapes)
        return self.batch(self.pairs(articles, headlines, style), sample_weight, fixed_shapes)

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
        from qhg.data.batches import Batches  # Imports Keras, which a vocabulary does not need.

        pairs = self.pairs(articles, headlines, style)
        if sample_weight is not None:
            sample_weight = text_columns.weights(sample_weight, len(pairs))
        batches = Batches(
            pairs, self._encoder, batch_size, fixed_shapes=fixed_shapes, sample_weight=sample_weight
        )
        if not shuffle:
            return batches.in_order()
        return batches.dataset(random.getrandbits(32) if seed is None else seed)

    def pairs(self, articles: Any, headlines: Any, style: Any = None) -> list[Pair]:
        """The words that the model reads: each pair's `sentences` and `headline_words`."""
        vocabulary = self.vocabulary
        pairs = _read_pairs(
            articles, headlines, style, vocabulary.default_style, vocabulary.language
        )
        for name in dict.fromkeys(pair.style for pair in pairs):
            vocabulary.style_id(name)  # Refuses one that it lacks.
        return pairs

    def batch(
        self, pairs: Sequence[Pair], sample_weight: Any = None, fixed_shapes: bool = False
    ) -> Example:
        """Numbers and pads what `pairs` returned."""
        from qhg.data import batches

        batch = self._encoder.batch([self._encoder.pair(pair) for pair in pairs])
        if sample_weight is not None:
            batch["sample_weight"] = text_columns.weights(sample_weight, len(pairs))
        return batches.rounded_up(batch) if batches.are_fixed(fixed_shapes) else batch

    def _in_graph(
        self, articles: Any, headlines: Any, sample_weight: Any, style: Any, fixed_shapes: bool
    ) -> dict[str, Any]:
        import tensorflow as tf

        given = dict(
            articles=articles, headlines=headlines, sample_weight=sample_weight, style=style
        )
        tensors = {name: value for name, value in given.items() if tf.is_tensor(value)}
        pair = Pair("", "", self.vocabulary.default_style, [["a"]], ["a"])
        like = self.batch([pair], None if sample_weight is None else [1], fixed_shapes)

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


def _read_pairs(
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
