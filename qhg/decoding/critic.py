"""What a model's `CharacterReader` thinks of finished headlines."""

from collections.abc import Sequence

import numpy as np
import scipy.special
import tensorflow as tf

from qhg.data.encoding import stack_padded
from qhg.layers.reader import RUBRIC, VERDICTS, CharacterReader, Reading
from qhg.text.characters import HEADLINE_CHARACTERS, START, code_points


class Critic:
    def __init__(self, reader: CharacterReader) -> None:
        self._reader = reader
        self._traced = None

    def features(self, reading: Reading, headlines: Sequence[str]) -> list[dict[str, float]]:
        """`reading` is of one article. A headline is judged by as much of it as fits."""
        rows = [code_points(START + text)[:HEADLINE_CHARACTERS] for text in headlines]
        given = reading, stack_padded(rows)[None]
        if self._traced is None:
            signature = tf.nest.map_structure(_any_lengths, given)
            self._traced = tf.function(self._reader.judge, signature, autograph=False)
        assert self._traced
        likelihoods, logits = (part.numpy()[0] for part in self._traced(*given))
        halves = np.split(logits, [len(RUBRIC)], axis=-1)
        verdicts = np.hstack([scipy.special.log_softmax(half, axis=-1) for half in halves])
        return [
            {
                "critic_log_probability": scores.sum(),
                "critic_mean_log_probability": scores.sum() / len(row),
                "critic_least_log_probability": scores.min(),
                **{f"critic_{name}": value for name, value in zip(VERDICTS, own, strict=True)},
            }
            for row, scores, own in zip(rows, likelihoods, verdicts, strict=True)
        ]


def _any_lengths(values: np.ndarray) -> tf.TensorSpec:
    return tf.TensorSpec([None] * len(values.shape), values.dtype)
