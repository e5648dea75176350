"""Python's string operations, as TensorFlow's. Its patterns are RE2's, where \\w is ASCII alone."""

import re
from collections.abc import Iterable, Mapping

import tensorflow as tf

from qhg.ops.common import Tensor

ALPHANUMERIC = r"\pL\pN"


def table(values: Mapping[str, int], default: int) -> tf.lookup.StaticHashTable:
    # A table cannot be empty, and no word is.
    entries = {"": default} | dict(values)
    return tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(list(entries), list(map(int, entries.values()))),
        default,
    )


def numbering(words: Iterable[str]) -> tf.lookup.StaticHashTable:
    """Gives each word's place, and −1 for any other."""
    return table({word: place for place, word in enumerate(words)}, -1)


def any_of(characters: Iterable[str]) -> str:
    return f"[{re.escape(''.join(sorted(characters)))}]"


def in_re2(pattern: re.Pattern[str]) -> str:
    return pattern.pattern.replace(r"\W", f"[^{ALPHANUMERIC}_]").replace(r"\d", r"\p{Nd}")


def search(texts: Tensor, pattern: str) -> Tensor:
    return tf.strings.regex_full_match(texts, f"(?s).*(?:{pattern}).*")


def find_all(text: Tensor, pattern: str) -> Tensor:
    """`text` must hold no tab."""
    return tf.strings.split(tf.strings.regex_replace(text, pattern, "\t\\0\t"), "\t")[1::2]


def length(texts: Tensor) -> Tensor:
    return tf.strings.length(texts, "UTF8_CHAR")


def is_among(texts: Tensor, others: Tensor) -> Tensor:
    return tf.reduce_any(texts[:, None] == others, axis=1)


def is_within(parts: Tensor, text: Tensor) -> Tensor:
    """`part in text` for each of `parts`, none of them empty."""
    return tf.map_fn(
        lambda part: tf.size(tf.strings.split(text, part, maxsplit=1)) > 1,
        parts,
        fn_output_signature=tf.bool,
    )
