"""The paper's decoder, with copying from the article as a third branch of its gate."""

from typing import Any, NamedTuple

import keras
from keras import ops

from qhg.layers.decoder import VocabularyGateDecoder
from qhg.models.copying.pointer import RECENT_WORDS, CopyHistory, CopyPointer, copy_history, matches
from qhg.ops.common import IMPOSSIBLE, Shape, Tensor, add_matrix, project, shift_right

_SMALLEST_PROBABILITY = 1e-30


class CopyingState(NamedTuple):
    """h_t, the last words' copy ids (latest first) and `CopyHistory.used`; [batch, beams, ·]."""

    hidden: Tensor
    recent_ids: Tensor
    used: Tensor


@keras.saving.register_keras_serializable("qhg")
class CopyingDecoder(VocabularyGateDecoder):
    """The third branch is a `CopyPointer` a_t over the article's words.

    τ_t is a softmax over the three, and a word's probability sums over the branches that have it.
    The GRU also reads the key m_j of the word that it last copied, and equations 13 to 15 read
    tanh(W [h_t ‖ y_{t−1} ‖ c_t ‖ Σ_j a_tj m_j] + b).

    `encoded` is what `prepare_memory` returns. A target that can only be copied is `NO_WORD`, and
    `target_copy_ids` [batch, steps] says which it is. `call` also returns a as `copy_attention`
    [batch, steps, words], and the pointer's `salience` [batch, words].
    """

    def __init__(self, question_size: int, generic_size: int, **kwargs: Any) -> None:
        super().__init__(question_size, generic_size, **kwargs)
        self.pointer = CopyPointer(dtype=self.dtype_policy, name="pointer")

    def build(self, previous_vectors_shape: Shape, initial_state_shape: Shape) -> None:
        self.pointer.build(initial_state_shape)
        dim, input_dim = initial_state_shape[-1], previous_vectors_shape[-1] + self.pointer.key_dim
        self.readout_kernel = self.add_weight(
            (2 * dim + input_dim, dim), "glorot_uniform", name="readout_kernel"
        )
        self.readout_bias = add_matrix(self, "readout_bias", dim)
        self._add_weights(input_dim, dim, word_input_dim=dim)
        logits = 2 if self.question_size else 1
        self.gate_kernel = add_matrix(self, "gate_kernel", dim, logits)
        self.gate_bias = add_matrix(self, "gate_bias", logits)

    def prepare_memory(self, encoded: dict[str, Tensor], copy_ids: Tensor) -> dict[str, Tensor]:
        """`copy_ids` [batch, words] are equal for equal spellings, and 0 for a marker."""
        keys, salience = self.pointer.keys(encoded)
        sentences = {name: encoded[name] for name in ("sentence_states", "sentence_mask")}
        return sentences | {"word_keys": keys, "salience": salience, "copy_ids": copy_ids}

    def call(  # type: ignore[override]
        self,
        previous_vectors: Tensor,
        targets: Tensor,
        initial_state: Tensor,
        encoded: dict[str, Tensor],
        target_copy_ids: Tensor,
        training: bool = False,
    ) -> dict[str, Tensor]:
        recent = [
            matches(shift_right(target_copy_ids, back + 1), encoded, self.compute_dtype)
            for back in range(RECENT_WORDS)
        ]
        history = copy_history(recent, ops.minimum(ops.cumsum(recent[0], axis=1), 1))
        inputs = _with_copied_key(previous_vectors, history, encoded)
        attention, contexts, hidden = self._all_steps(initial_state, inputs, encoded)
        readout, pointed = self._read(
            hidden, previous_vectors, contexts, history, encoded, training
        )

        sources = matches(target_copy_ids, encoded, "float32")
        copied = ops.log(ops.sum(pointed * sources, axis=-1) + _SMALLEST_PROBABILITY)
        branches = self._score_branches(readout, targets, training)
        branches.append((ops.max(sources, axis=-1) > 0, copied))
        own = {"copy_attention": pointed, "salience": ops.cast(encoded["salience"], "float32")}
        return self._outputs(self._gate(readout), branches, attention, readout) | own

    def start_copying(self, hidden: Tensor, memory: dict[str, Tensor]) -> CopyingState:
        """Adds an empty history to what `start` returns."""
        beams, words = ops.shape(hidden)[:2], ops.shape(memory["copy_ids"])[1]
        recent_ids = ops.zeros((*beams, RECENT_WORDS), "int32")
        return CopyingState(hidden, recent_ids, ops.zeros((*beams, words), self.compute_dtype))

    def step(  # type: ignore[override]
        self, state: CopyingState, vectors: Tensor, memory: dict[str, Tensor], copy_ids: Tensor
    ) -> tuple[Tensor, Tensor, CopyingState]:
        """Reads each hypothesis's last word: `vectors` [batch, beams, dim], `copy_ids` [·, ·].

        Returns the probabilities of writing each output word and of copying each position, and the
        next state.
        """
        recent_ids = ops.concatenate([copy_ids[..., None], state.recent_ids[..., :-1]], axis=-1)
        recent = [
            matches(ids, memory, self.compute_dtype)
            for ids in ops.unstack(recent_ids, RECENT_WORDS, axis=-1)
        ]
        history = copy_history(recent, ops.maximum(state.used, recent[0]))
        inputs = _with_copied_key(vectors, history, memory)
        contexts, hidden = self._one_step(state.hidden, inputs, memory)
        readout, pointed = self._read(hidden, vectors, contexts, history, memory)
        gate = ops.exp(self._gate(readout))
        following = CopyingState(hidden, recent_ids, history.used)
        return self._distribution(gate, readout), gate[..., 2:] * pointed, following

    def _read(
        self,
        hidden: Tensor,
        vectors: Tensor,
        contexts: Tensor,
        history: CopyHistory,
        memory: dict[str, Tensor],
        training: bool = False,
    ) -> tuple[Tensor, Tensor]:
        """Returns the input of equations 13 to 15, and a_t."""
        _, inputs = self._inputs(hidden, vectors, contexts, training)
        pointed = self.pointer(hidden, history, memory)
        source = ops.matmul(ops.cast(pointed, self.compute_dtype), memory["word_keys"])
        inputs = ops.concatenate([inputs, source], axis=-1)
        readout = ops.tanh(project(inputs, self.readout_kernel, self.readout_bias))
        return self.before_output(readout, training=training), pointed

    def _gate(self, inputs: Tensor) -> Tensor:
        """Log probabilities of a question word, a generic word and a copy."""
        logits = ops.cast(project(inputs, self.gate_kernel, self.gate_bias), "float32")
        generic = ops.zeros_like(logits[..., 0])
        question = logits[..., 0] if self.question_size else generic + IMPOSSIBLE
        return ops.log_softmax(ops.stack([question, generic, logits[..., -1]], axis=-1))


def _with_copied_key(vectors: Tensor, history: CopyHistory, memory: dict[str, Tensor]) -> Tensor:
    return ops.concatenate([vectors, ops.matmul(history.place, memory["word_keys"])], axis=-1)
