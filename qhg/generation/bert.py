"""BERT's lower layers, for headlines. NumPy runs them, so there is no graph to trace first."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import scipy.special

# Stand for BERT's [UNK], [CLS] and [SEP] in a list of characters.
UNKNOWN, START, END = "\x01\x02\x03"
MAX_CHARACTERS = 64

_HEAD_DIM = 64


class BertEncoder:
    """Reads one character as one piece.

    Args:
        characters: the rows of the weight `characters`.
        weights: `characters`, `positions` and `embedding.*`, then `<layer>.<name>.<part>`.
    """

    def __init__(self, characters: str, weights: Mapping[str, np.ndarray]) -> None:
        self._ids = {character: row for row, character in enumerate(characters)}
        self._weights = weights
        self._layers = sum(name.endswith("inner.bias") for name in weights)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's last states; [texts, width]."""
        marked = [START + text[:MAX_CHARACTERS] + END for text in texts]
        ids = [self._ids.get(each, self._ids[UNKNOWN]) for each in "".join(marked)]
        places = [place for text in marked for place in range(len(text))]
        # The texts lie end to end, so that none is padded.
        ends = list(itertools.accumulate(map(len, marked)))[:-1]
        states = self._weights["characters"][ids] + self._weights["positions"][places]
        states = self._normalize("embedding", states)
        for layer in range(self._layers):
            projected = np.split(self._dense(f"{layer}.heads", states), ends)
            attended = self._dense(f"{layer}.attention", np.vstack(list(map(_attend, projected))))
            states = self._normalize(f"{layer}.attention", states + attended)
            fed = self._dense(f"{layer}.outer", _gelu(self._dense(f"{layer}.inner", states)))
            states = self._normalize(f"{layer}.outer", states + fed)
        return np.array([own.mean(axis=0) for own in np.split(states, ends)])

    def _dense(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[f"{name}.kernel"] + self._weights[f"{name}.bias"]

    def _normalize(self, name: str, values: np.ndarray) -> np.ndarray:
        scaled = (values - values.mean(axis=-1, keepdims=True)) / values.std(axis=-1, keepdims=True)
        return scaled * self._weights[f"{name}.scale"] + self._weights[f"{name}.shift"]


def _attend(projected: np.ndarray) -> np.ndarray:
    """`projected` [characters, 3 * width] holds queries, keys and values side by side."""
    queries, keys, values = projected.reshape(len(projected), 3, -1, _HEAD_DIM).transpose(
        1, 2, 0, 3
    )
    attention = scipy.special.softmax(queries @ keys.swapaxes(1, 2) / _HEAD_DIM**0.5, axis=-1)
    return (attention @ values).swapaxes(0, 1).reshape(len(projected), -1)


def _gelu(values: np.ndarray) -> np.ndarray:
    """The tanh form, which NumPy computes several times sooner."""
    return 0.5 * values * (1 + np.tanh(values * (0.7978846 + 0.0356774 * values * values)))
