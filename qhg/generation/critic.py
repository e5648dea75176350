"""A small network that reads a Chinese headline with its alignment, and predicts its verdict.

It ships with the package and has word vectors of its own, so it judges any model's headlines.
`experiments.bundled.critic` trains it.
"""

from collections.abc import Sequence
from importlib import resources
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from qhg.files import PathLike, check_format_version
from qhg.ops.common import Tensor
from qhg.text.vocabulary import UNK_ID

FORMAT_VERSION = 1
CRITIC_FILE = "critic.npz"
VERDICTS = ("good", "false", "broken", "off")


class Critic(keras.Model):
    """Returns the log probabilities of `VERDICTS` [batch, hypotheses, verdicts].

        x_t = tanh(W [E w_t ‖ E before_t ‖ E after_t ‖ cues_t])
        h_t = two residual convolutions over x
        a = Σ_j topic_j E article_j / Σ_j topic_j
        P = softmax(MLP([max of h over the last clause ‖ max over the rest ‖ mean of h ‖ W a]))

    Call with a dict of `words`, `cues` and `topic` as in `Measures`, and `article`
    [batch, positions]. The ids in `words` and `article` are places in this model's `words`.
    """

    def __init__(self, words: Sequence[str], vector_dim: int, dim: int = 64, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rows = {word: row for row, word in enumerate(words)}.get
        self.listed, self.dim = "\n".join(words), dim
        self.embedding = keras.layers.Embedding(len(words), vector_dim)
        self.mixer = keras.layers.Dense(dim, "tanh")
        self.convolutions = [keras.layers.Dense(dim, "relu") for _ in range(2)]
        self.topic = keras.layers.Dense(dim, "tanh")
        self.hidden = keras.layers.Dense(dim, "relu")
        self.verdicts = keras.layers.Dense(len(VERDICTS))
        self.dropout = keras.layers.Dropout(0.2)

    def rows_of(self, words: Sequence[str]) -> np.ndarray:
        return np.array([self._rows(word, UNK_ID) for word in words], np.int32)

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        cues, topic = inputs["cues"], inputs["topic"][..., None]
        real, question = cues[..., :1], cues[..., 1:2]
        vectors = ops.unstack(
            self.dropout(self.embedding(inputs["words"]), training=training), 3, -2
        )
        states = self.mixer(ops.concatenate([*vectors, cues], axis=-1)) * real
        for convolution in self.convolutions:
            padded = ops.pad(states, [(0, 0), (0, 0), (1, 1), (0, 0)])
            window = ops.concatenate([padded[:, :, :-2], states, padded[:, :, 2:]], axis=-1)
            found = convolution(window) * real
            states += found
        article = ops.sum(self.embedding(inputs["article"]) * topic, axis=1)
        article = self.topic(article / ops.maximum(ops.sum(topic, axis=1), 1e-6))[:, None]
        mean = ops.sum(states, axis=2) / ops.maximum(ops.sum(real, axis=2), 1.0)
        pooled = [ops.max(found * part, axis=2) for part in (question, real - question)]
        pooled = ops.concatenate([*pooled, mean, article + 0 * mean], axis=-1)
        hidden = self.hidden(self.dropout(pooled, training=training))
        return ops.log_softmax(self.verdicts(hidden))

    def store(self, path: PathLike) -> None:
        weights = [each.astype(np.float16) for each in self.get_weights()]
        np.savez_compressed(path, *weights, words=self.listed, format_version=FORMAT_VERSION)

    @classmethod
    def load(cls, path: PathLike | None = None) -> Self:
        """By default, the package's."""
        with np.load(str(path or resources.files("qhg.pretrained") / CRITIC_FILE)) as stored:
            version = {"format_version": int(stored["format_version"])}
            check_format_version(version, FORMAT_VERSION, "This critic")
            weights = [stored[name] for name in stored.files if name.startswith("arr_")]
            vector_dim, (inputs, dim) = weights[0].shape[1], weights[1].shape
            critic = cls(str(stored["words"]).split("\n"), vector_dim, dim, dtype="float32")
        words, cues = np.zeros((1, 1, 1, 3), np.int32), np.zeros((1, 1, 1, inputs - 3 * vector_dim))
        critic({"words": words, "cues": cues, "article": words[0, 0], "topic": np.ones((1, 3))})
        critic.set_weights(weights)
        return critic
