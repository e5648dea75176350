"""A small network that reads the writer's states over a headline, and predicts its verdict."""

import keras
from keras import ops

from qhg.generation.critic import VERDICTS
from qhg.models.transformer.adapters import PlainLayer
from qhg.ops.common import IMPOSSIBLE, Tensor, shift_right

_WIDTH, _CUES, _DROPOUT = 64, 5, 0.2
_USUAL_STEPS = 25


def critic_layer(layers: int) -> int:
    """Whose states the critic reads. The last ones serve only the next piece, and tell it less."""
    return max(3 * layers // 4 - 1, 0)


class VerdictHead(PlainLayer):
    """Returns the log probabilities of `VERDICTS` [headlines, verdicts].

        x_t = gelu(W (norm(s_t) − mean) / deviation + U cues_t)
        h_t = x_t + relu(V [x_{t−1} ‖ x_t ‖ x_{t+1}])
        P = softmax(MLP([max_t h_t ‖ mean_t h_t]))

    Call with a dict of the states s [headlines, steps, width], and of `log_probabilities` and
    `real` [headlines, steps]. The cues are a step's place, and how surprising its piece was.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean = self.add_weight((width,), "zeros", trainable=False, name="mean")
        self.deviation = self.add_weight((width,), "ones", trainable=False, name="deviation")
        self.reader, self.cue_reader = _dense(width, _WIDTH), _dense(_CUES, _WIDTH)
        self.convolution = _dense(3 * _WIDTH, _WIDTH, "relu")
        self.hidden = _dense(2 * _WIDTH, _WIDTH, "gelu")
        self.verdicts = _dense(_WIDTH, len(VERDICTS))
        self.dropout = keras.layers.Dropout(_DROPOUT, dtype="float32")

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        real = ops.cast(inputs["real"], "float32")
        states = (normalized(inputs["states"]) - self.mean) / self.deviation
        read = self.dropout(self.reader(states) / 2, training=training)
        states = ops.gelu(read + self.cue_reader(2 * _cues(inputs["log_probabilities"], real)))
        real = real[..., None]
        padded = ops.pad(states * real, [(0, 0), (1, 1), (0, 0)])
        states += self.convolution(ops.concatenate([padded[:, :-2], states, padded[:, 2:]], -1))
        greatest = ops.max(states + (1 - real) * IMPOSSIBLE, axis=1)
        pooled = ops.concatenate([greatest, ops.sum(states * real, 1) / ops.sum(real, 1)], -1)
        return ops.log_softmax(self.verdicts(self.hidden(self.dropout(pooled, training=training))))


def normalized(states: Tensor) -> Tensor:
    """T5's states have no set size."""
    states = ops.cast(states, "float32")
    centred = states - ops.mean(states, axis=-1, keepdims=True)
    return centred * ops.rsqrt(ops.mean(ops.square(centred), axis=-1, keepdims=True) + 1e-5)


def _cues(log_probabilities: Tensor, real: Tensor) -> Tensor:
    surprise, place = ops.log1p(-ops.minimum(log_probabilities, 0.0)), ops.cumsum(real, axis=1)
    is_last = ops.cast(place == place[:, -1:], "float32")
    cues = surprise, shift_right(surprise), ops.exp(log_probabilities), place / _USUAL_STEPS
    return ops.stack([*cues, is_last], axis=-1)


def _dense(inputs: int, outputs: int, activation: str | None = None) -> keras.layers.Dense:
    start = keras.initializers.VarianceScaling(1 / 3, distribution="uniform")
    layer = keras.layers.Dense(outputs, activation, kernel_initializer=start, dtype="float32")
    layer.build((None, inputs))
    return layer
