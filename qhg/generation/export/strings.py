"""String operations in the graph. Its patterns are RE2's, where \\w is ASCII alone."""

import re
from collections.abc import Iterable, Mapping

import tensorflow as tf

from qhg.ops.common import Tensor
from qhg.text.tokens import Flag

ALPHANUMERIC = r"[\pL\pN]"


def table(values: Mapping[str, int], default: int) -> tf.lookup.StaticHashTable:
    entries = tf.lookup.KeyValueTensorInitializer(list(values), list(map(int, values.values())))
    return tf.lookup.StaticHashTable(entries, default)


def numbering(texts: Iterable[str]) -> tf.lookup.StaticHashTable:
    """Gives each text's place, and −1 for any other."""
    return table({text: place for place, text in enumerate(texts)}, -1)


def any_of(characters: Iterable[str]) -> str:
    return f"[{re.escape(''.join(sorted(characters)))}]"


def search(texts: Tensor, pattern: str) -> Tensor:
    return tf.strings.regex_full_match(texts, f"(?s).*(?:{pattern}).*")


def find_all(text: Tensor, pattern: str) -> Tensor:
    """`text` must hold no tab."""
    return tf.strings.split(tf.strings.regex_replace(text, pattern, "\t\\0\t"), "\t")[1::2]


def is_within(parts: Tensor, text: Tensor) -> Tensor:
    """`part in text` for each of `parts`, none of them empty."""
    return tf.map_fn(
        lambda part: tf.size(tf.strings.split(text, part, maxsplit=1)) > 1,
        parts,
        fn_output_signature=tf.bool,
    )


def detokenize(texts: Tensor, flags: Tensor) -> Tensor:
    """Joins tokens along the last axis. One that has no flags adds no space."""
    after = tf.bitwise.bitwise_and(tf.roll(flags, 1, axis=-1), int(Flag.SPACE_AFTER)) > 0
    before = tf.bitwise.bitwise_and(flags, int(Flag.SPACE_BEFORE)) > 0
    spaced = tf.where(after & before, " " + texts, texts)
    return tf.strings.strip(tf.strings.reduce_join(spaced, axis=-1))
