"""The Distraction baseline (Chen et al. 2016), with its rewards in beam search."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from qhg.models import loss
from qhg.models.baselines.distraction_decoder import DistractionDecoder, RecurrentState
from qhg.models.baselines.layers import FlatEncoder, WordSoftmax
from qhg.models.word_model import WordModel
from qhg.ops.common import Tensor
from qhg.text.vocabulary import PAD_ID, Vocabulary

# How many earlier steps a new one is compared with: all those of any ordinary headline.
_HISTORY = 32
_TINY = 1e-8


class _State(NamedTuple):
    """`history` holds earlier α, c and s, each [batch, hypotheses, _HISTORY, ·], latest first."""

    recurrent: RecurrentState
    history: tuple[Tensor, ...]
    reward: Tensor


@keras.saving.register_keras_serializable("qhg")
class Distraction(WordModel):
    """A `FlatEncoder` and a `DistractionDecoder`. See `WordModel` for the other arguments.

    Args:
        rewards: what the search adds at each step for the attention's least KL divergence from an
            earlier one, and for the context's and the state's least cosine distance.
    """

    SETTINGS = (*WordModel.SETTINGS, "rewards")

    def __init__(
        self, vocabulary: Vocabulary, *, rewards: Sequence[float] = (0.1, 0.1, 0.1), **settings: Any
    ) -> None:
        super().__init__(vocabulary, **settings)
        self.rewards = tuple(rewards)
        state_dim, policy = 2 * self.hidden_dim, self.dtype_policy
        self.encoder = FlatEncoder(
            self.embedding_dim, self.hidden_dim, dtype=policy, name="encoder"
        )
        self.decoder = DistractionDecoder(
            self.embedding_dim, state_dim, dtype=policy, name="decoder"
        )
        self.before_output = keras.layers.Dropout(self.dropout, dtype=policy, name="before_output")
        self.before_output.build((None, None, state_dim))
        self.words = WordSoftmax(
            state_dim, len(self.output_words), self.sampled_words, dtype=policy, name="words"
        )
        self.build()

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        batch, previous_ids = self.read_batch(inputs)
        article, previous = self.embed([batch["article"], previous_ids], training)
        memory, first = self._encode(article, batch["article"], queries=1)
        outputs = self.before_output(self.decoder(previous, first, memory), training=training)
        scores = self.words(outputs, self.target_ids(batch), training=training)
        return {"log_likelihood": scores, "word_inputs": outputs}

    def _margins(self, outputs: Any, targets: Tensor) -> Tensor:
        return loss.margins(outputs["word_inputs"], (self.words.kernel, self.words.bias), targets)

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Tensor], _State]:
        vectors = self.embed([batch["article"]])[0]
        memory, first = self._encode(vectors, batch["article"], ops.shape(traits)[1])
        history = tuple(
            ops.repeat(ops.zeros_like(part, "float32")[:, :, None], _HISTORY, axis=2)
            for part in (first.attended, first.absorbed, first.hidden)
        )
        return memory, _State(first, history, ops.zeros(ops.shape(traits)[:2]))

    def decode_step(
        self, memory: dict[str, Tensor], state: _State, word_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, None, _State]:
        vectors = self.embed([word_ids])[0]
        outputs, recurrent, attention, context = self.decoder.step(state.recurrent, vectors, memory)
        attention, context, hidden = (
            ops.cast(part, "float32")[:, :, None] for part in (attention, context, recurrent.hidden)
        )
        now = (attention, ops.normalize(context), ops.normalize(hidden))
        history = tuple(
            ops.concatenate([new, old[:, :, :-1]], axis=2)
            for new, old in zip(now, state.history, strict=True)
        )
        following = _State(recurrent, history, self._reward(now, state.history))
        return self.words.probabilities(outputs), None, following

    def _encode(
        self, vectors: Tensor, word_ids: Tensor, queries: Tensor
    ) -> tuple[dict[str, Tensor], RecurrentState]:
        states, summary = self.encoder(vectors, word_ids)
        hidden = ops.repeat(summary[:, None, :], queries, axis=1)
        attended = ops.repeat(ops.zeros_like(word_ids, summary.dtype)[:, None, :], queries, axis=1)
        first = RecurrentState(hidden, attended, ops.zeros_like(hidden))
        return self.decoder.prepare_memory(states, word_ids != PAD_ID), first

    def _reward(self, now: Sequence[Tensor], history: Sequence[Tensor]) -> Tensor:
        log_ratio = ops.log(now[0] + _TINY) - ops.log(history[0] + _TINY)
        distances = [
            ops.sum(now[0] * log_ratio, axis=-1),
            *(
                1 - ops.sum(new * old, axis=-1)
                for new, old in zip(now[1:], history[1:], strict=True)
            ),
        ]
        happened = ops.sum(history[0], axis=-1) > 0
        reward = sum(
            weight * ops.min(ops.where(happened, distance, 1 / _TINY), axis=-1)
            for weight, distance in zip(self.rewards, distances, strict=True)
        )
        return ops.where(happened[..., 0], reward, 0.0)
