"""The attentional decoder with its vocabulary gate (section 4.3)."""

from typing import Any, NamedTuple

import keras
from keras import ops

from qhg.layers.attentive_gru import Kernels, advance, attend, unroll
from qhg.layers.pointer import RECENT_WORDS, CopyPointer, Trail, find_trail, slot_matches
from qhg.ops.common import IMPOSSIBLE, Shape, Tensor, add_matrix, project, shift_right
from qhg.ops.softmax import WordSampler, score_targets, word_probabilities
from qhg.text.vocabulary import SIDES

NO_WORD = -1

_SMALLEST_PROBABILITY = 1e-30


class DecoderState(NamedTuple):
    """What free decoding carries from one word to the next, for each hypothesis.

    Attributes:
        hidden: [batch, beams, state_dim].
        recent_slots: [batch, beams, RECENT_WORDS], latest first.
        used: [batch, beams, words]; see `Trail`. Empty without copying.
    """

    hidden: Tensor
    recent_slots: Tensor
    used: Tensor


@keras.saving.register_keras_serializable("qhg")
class VocabularyGateDecoder(keras.Layer):
    """A GRU that attends over sentences and picks each word from one of two vocabularies.

        h_0 = c'                                                     (18)
        α_t = softmax_i(h_i · h_{t−1});  c_t = Σ_i α_ti h_i          (6, 17)
        h_t = GRU([y_{t−1} ‖ c_t], h_{t−1})                          (16)
        τ_t = σ(W_K [h_t ‖ y_{t−1} ‖ c_t] + b_K)                     (13)
        P_q = softmax(W_Q [h_t ‖ y_{t−1}] + b_Q), and P_g likewise   (14, 15)
        o_t = [τ_t P_q ; (1 − τ_t) P_g]                              (19)

    With `copy`, a `CopyPointer` a_t over the article's words is a third side, τ_t is a softmax over
    the three, and a word's probability sums over the sides that can give it. The GRU also reads the
    key m_j of the word it last copied, and 13 to 15 read
    tanh(W [h_t ‖ y_{t−1} ‖ c_t ‖ Σ_j a_tj m_j] + b).

    Output ids number the question words first, then the generic words. `call` scores a known
    headline; `start` and `step` decode freely.

    Args:
        question_size: 0 leaves the question side out, as in the paper's "no VoG" models.
        sampled_words: above 0, training estimates P_g from this many words; see `WordSampler`.

    Call arguments:
        previous_vectors: y_{t−1} [batch, steps, dim].
        targets: output ids [batch, steps]; −1 at padding and at words that can only be copied.
        initial_state: c' [batch, state_dim], as wide as the sentence states.
        encoded: what `HierarchicalEncoder` returns.
        word_slots, target_slots: with `copy`, [batch, words] and [batch, steps]: equal numbers for
            equal spellings, and 0 for what cannot be copied.

    Returns a dict, in float32 and zero at padding:
        log_likelihood: log o_t of each target [batch, steps].
        gate_log_probabilities: [batch, steps, 3], in the order of `SIDES`.
        side_log_likelihoods: log of what each side adds to o_t [batch, steps, 3].
        target_sides: which sides can give each target [batch, steps, 3].
        attention: α [batch, steps, sentences].
        word_inputs: what equations 14 and 15 read [batch, steps, ·]; meaningless at padding.
        copy_attention, salience: with `copy`, a [batch, steps, words] and s [batch, words].
    """

    def __init__(
        self,
        question_size: int,
        generic_size: int,
        copy: bool = False,
        dropout: float = 0.0,
        sampled_words: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.question_size = question_size
        self.generic_size = generic_size
        self.copy = copy
        self.dropout = dropout
        self.sampled_words = sampled_words
        self.sampler = WordSampler.if_useful(sampled_words, generic_size)
        self.before_output = keras.layers.Dropout(dropout, dtype=self.dtype_policy)
        self.pointer = CopyPointer(dtype=self.dtype_policy, name="pointer") if copy else None

    def build(self, previous_vectors_shape: Shape, initial_state_shape: Shape) -> None:
        vector_dim, state_dim = previous_vectors_shape[-1], initial_state_shape[-1]
        assert vector_dim is not None and state_dim is not None
        input_dim = vector_dim
        word_input_dim, gate_input_dim = state_dim + vector_dim, 2 * state_dim + vector_dim
        if self.pointer:
            self.pointer.build(initial_state_shape)
            input_dim += self.pointer.key_dim
            readout_input_dim = gate_input_dim + self.pointer.key_dim
            self.readout_kernel = self.add_weight(
                (readout_input_dim, state_dim), "glorot_uniform", name="readout_kernel"
            )
            self.readout_bias = add_matrix(self, "readout_bias", state_dim)
            word_input_dim = gate_input_dim = state_dim
        self.input_kernel = add_matrix(self, "input_kernel", input_dim, 3 * state_dim)
        self.context_kernel = add_matrix(self, "context_kernel", state_dim, 3 * state_dim)
        self.gru_gate_kernel = add_matrix(self, "gru_gate_kernel", state_dim, 2 * state_dim)
        self.gru_state_kernel = add_matrix(self, "gru_state_kernel", state_dim, state_dim)
        self.gru_bias = add_matrix(self, "gru_bias", 3 * state_dim)
        self.generic_kernel = add_matrix(self, "generic_kernel", word_input_dim, self.generic_size)
        self.generic_bias = add_matrix(self, "generic_bias", self.generic_size)
        if self.question_size:
            self.question_kernel = add_matrix(
                self, "question_kernel", word_input_dim, self.question_size
            )
            self.question_bias = add_matrix(self, "question_bias", self.question_size)
        if gated_sides := bool(self.question_size) + self.copy:
            self.gate_kernel = add_matrix(self, "gate_kernel", gate_input_dim, gated_sides)
            self.gate_bias = add_matrix(self, "gate_bias", gated_sides)

    def call(
        self,
        previous_vectors: Tensor,
        targets: Tensor,
        initial_state: Tensor,
        encoded: dict[str, Tensor],
        word_slots: Tensor | None = None,
        target_slots: Tensor | None = None,
        training: bool = False,
    ) -> dict[str, Tensor]:
        memory = self.remember(encoded, word_slots)
        trail = None
        if self.copy:
            recent = [
                slot_matches(shift_right(target_slots, back + 1), word_slots, self.compute_dtype)
                for back in range(RECENT_WORDS)
            ]
            trail = find_trail(recent, ops.minimum(ops.cumsum(recent[0], axis=1), 1))
        inputs = self._gru_inputs(previous_vectors, trail, memory)
        states = unroll(inputs, initial_state, memory, self._recurrent_kernels())
        before = ops.concatenate([initial_state[:, None], states[:, :-1]], axis=1)
        contexts, attention = attend(before, memory)
        word_inputs, gate, pointed = self._read_out(
            states, previous_vectors, contexts, trail, memory, training
        )

        is_generic = targets >= self.question_size
        is_question = (targets >= 0) & ~is_generic
        question = copied = ops.zeros_like(targets, "float32")
        can_copy = ops.zeros_like(is_generic)
        generic = score_targets(
            word_inputs,
            self.generic_kernel,
            self.generic_bias,
            targets - self.question_size,
            is_generic,
            self.sampler if training else None,
        )
        if self.question_size:
            question = score_targets(
                word_inputs, self.question_kernel, self.question_bias, targets, is_question
            )
        outputs = {"attention": attention, "word_inputs": ops.cast(word_inputs, "float32")}
        if self.copy:
            sources = slot_matches(target_slots, word_slots, "float32")
            can_copy = ops.max(sources, axis=-1) > 0
            copied = ops.log(ops.sum(pointed * sources, axis=-1) + _SMALLEST_PROBABILITY)
            outputs |= {
                "copy_attention": pointed,
                "salience": ops.cast(memory["salience"], "float32"),
            }

        sides = ops.stack([is_question, is_generic, can_copy], axis=-1)
        by_side = ops.where(
            sides, gate + ops.stack([question, generic, copied], axis=-1), IMPOSSIBLE
        )
        return outputs | {
            "log_likelihood": ops.where(
                ops.any(sides, axis=-1), ops.logsumexp(by_side, axis=-1), 0.0
            ),
            "gate_log_probabilities": gate,
            "side_log_likelihoods": by_side,
            "target_sides": sides,
        }

    def remember(
        self, encoded: dict[str, Tensor], word_slots: Tensor | None = None
    ) -> dict[str, Tensor]:
        """Returns what every step reads of the article."""
        memory = {name: encoded[name] for name in ("sentence_states", "sentence_mask")}
        if self.pointer:
            keys, salience = self.pointer.keys(encoded)
            memory |= {"word_keys": keys, "salience": salience, "word_slots": word_slots}
        return memory

    def start(
        self, initial_state: Tensor, memory: dict[str, Tensor], beams: int = 1
    ) -> DecoderState:
        batch = ops.shape(initial_state)[0]
        words = ops.shape(memory["word_slots"])[1] if self.copy else 0
        return DecoderState(
            hidden=ops.repeat(initial_state[:, None, :], beams, axis=1),
            recent_slots=ops.zeros((batch, beams, RECENT_WORDS), "int32"),
            used=ops.zeros((batch, beams, words), self.compute_dtype),
        )

    def step(
        self,
        state: DecoderState,
        previous_vectors: Tensor,
        previous_slots: Tensor,
        memory: dict[str, Tensor],
    ) -> tuple[Tensor, Tensor | None, DecoderState]:
        """Reads one word for each hypothesis: vectors [batch, beams, dim], slots [batch, beams].

        Returns:
            Equation 19's probabilities [batch, beams, question_size + generic_size]; with `copy`,
            those of copying each position [batch, beams, words], else None; and the next state.
        """
        recent_slots = ops.concatenate(
            [previous_slots[..., None], state.recent_slots[..., :-1]], -1
        )
        trail, used = None, state.used
        if self.copy:
            recent = [
                slot_matches(slots, memory["word_slots"], self.compute_dtype)
                for slots in ops.unstack(recent_slots, RECENT_WORDS, axis=-1)
            ]
            used = ops.maximum(used, recent[0])
            trail = find_trail(recent, used)
        contexts, _ = attend(state.hidden, memory)
        inputs = self._gru_inputs(previous_vectors, trail, memory)
        hidden = advance(state.hidden, inputs, contexts, self._recurrent_kernels())
        word_inputs, gate, pointed = self._read_out(
            hidden, previous_vectors, contexts, trail, memory
        )

        question, generic, copy = ops.split(ops.exp(gate), len(SIDES), axis=-1)
        words = generic * word_probabilities(word_inputs, self.generic_kernel, self.generic_bias)
        if self.question_size:
            asked = question * word_probabilities(
                word_inputs, self.question_kernel, self.question_bias
            )
            words = ops.concatenate([asked, words], axis=-1)
        return (
            words,
            copy * pointed if self.copy else None,
            DecoderState(hidden, recent_slots, used),
        )

    def _gru_inputs(
        self, vectors: Tensor, trail: Trail | None, memory: dict[str, Tensor]
    ) -> Tensor:
        if trail is not None:
            vectors = ops.concatenate(
                [vectors, ops.matmul(trail.place, memory["word_keys"])], axis=-1
            )
        return project(vectors, self.input_kernel, self.gru_bias)

    def _recurrent_kernels(self) -> Kernels:
        return Kernels(self.context_kernel, self.gru_gate_kernel, self.gru_state_kernel)

    def _read_out(
        self,
        hidden: Tensor,
        vectors: Tensor,
        contexts: Tensor,
        trail: Trail | None,
        memory: dict[str, Tensor],
        training: bool = False,
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Returns the input of equations 14 and 15, the gate's log probabilities and a_t."""
        word_inputs = ops.concatenate([self.before_output(hidden, training=training), vectors], -1)
        gate_inputs = ops.concatenate([word_inputs, contexts], axis=-1)
        pointed = None
        if self.pointer:
            pointed = self.pointer(hidden, trail, memory)
            source = ops.matmul(ops.cast(pointed, self.compute_dtype), memory["word_keys"])
            readout = project(
                ops.concatenate([gate_inputs, source], -1), self.readout_kernel, self.readout_bias
            )
            word_inputs = gate_inputs = self.before_output(ops.tanh(readout), training=training)
        return word_inputs, self._gate(gate_inputs), pointed

    def _gate(self, inputs: Tensor) -> Tensor:
        """Equation 13 in log space: with the generic logit at 0, a softmax is the sigmoid."""
        generic = ops.zeros_like(inputs[..., 0], "float32")
        question = copy = generic + IMPOSSIBLE
        if self.question_size or self.copy:
            logits = ops.cast(project(inputs, self.gate_kernel, self.gate_bias), "float32")
            question = logits[..., 0] if self.question_size else question
            copy = logits[..., -1] if self.copy else copy
        return ops.log_softmax(ops.stack([question, generic, copy], axis=-1))

    def get_config(self) -> dict[str, Any]:
        names = ("question_size", "generic_size", "copy", "dropout", "sampled_words")
        return super().get_config() | {name: getattr(self, name) for name in names}
