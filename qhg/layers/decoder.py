"""The attentional decoder with its vocabulary gate (section 4.3)."""

from typing import Any, Self

import keras
from keras import ops

from qhg.layers.gru import gru_step
from qhg.ops.attentive_gru import scan_attentive_gru
from qhg.ops.common import IMPOSSIBLE, Shape, Tensor, add_matrix, masked_softmax, project
from qhg.ops.gru import GRUStep, split_gates
from qhg.ops.softmax import WordSampler, score_targets, word_probabilities

NO_WORD = -1


def attend(hidden: Tensor, sentences: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Returns α_t and c_t (equations 6 and 17), for h_{t−1} [batch, queries, dim]."""
    attention = masked_softmax(ops.einsum("bqd,bsd->bqs", hidden, sentences), mask[:, None, :])
    return attention, ops.matmul(ops.cast(attention, sentences.dtype), sentences)


def recur(
    hidden: Tensor, inputs: Tensor, sentences: Tensor, mask: Tensor, *kernels: Tensor
) -> tuple[Tensor, Tensor, GRUStep]:
    """Returns α_t, c_t and the step to h_t (equation 16). `inputs` is W y + b [rows, 3 * dim].

    The step has a row for each of the batch's queries.
    """
    (context_kernel, *gru_kernels), dim = kernels, hidden.shape[-1]
    attention, context = attend(hidden, sentences, mask)
    inputs = inputs + ops.matmul(ops.reshape(context, (-1, dim)), context_kernel)
    step = gru_step(ops.reshape(hidden, (-1, dim)), *split_gates(inputs), *gru_kernels)
    return attention, context, step


@keras.saving.register_keras_serializable("qhg")
class VocabularyGateDecoder(keras.Layer):
    """A GRU that attends over sentences and picks each word from one of two vocabularies.

        h_0 = c'                                                     (18)
        α_t = softmax_i(h_i · h_{t−1});  c_t = Σ_i α_ti h_i          (6, 17)
        h_t = GRU([y_{t−1} ‖ c_t], h_{t−1})                          (16)
        τ_t = σ(W_K [h_t ‖ y_{t−1} ‖ c_t] + b_K)                     (13)
        P_q = softmax(W_Q [h_t ‖ y_{t−1}] + b_Q), and P_g likewise   (14, 15)
        o_t = [τ_t P_q ; (1 − τ_t) P_g]                              (19)

    The two vocabularies are the gate's branches. Output ids number the question words first.
    `call` scores a known headline; `start` and `step` decode word by word.

    Args:
        question_size: 0 leaves the gate out, as in the paper's "no VoG" models.
        sampled_words: above 0, training estimates P_g from this many words; see `WordSampler`.

    Call arguments:
        previous_vectors: y_{t−1} [batch, steps, dim].
        targets: output ids [batch, steps]; `NO_WORD` at padding.
        initial_state: c' [batch, state_dim], as wide as the sentence states.
        encoded: what `HierarchicalEncoder` returns.

    Returns a dict, in float32:
        log_likelihood: log o_t of each target [batch, steps]; zero at padding.
        gate_log_probabilities: log τ_t and log(1 − τ_t) [batch, steps, branches].
        branch_log_likelihoods: log of what each branch adds to o_t [batch, steps, branches].
        target_branches: which branch has each target [batch, steps, branches]; none at padding.
        attention: α [batch, steps, sentences].
        word_inputs: what equations 14 and 15 read [batch, steps, ·].
    """

    output_shape = (None, None)

    def __init__(
        self,
        question_size: int,
        generic_size: int,
        *,
        dropout: float = 0.0,
        sampled_words: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.question_size = question_size
        self.generic_size = generic_size
        self.dropout = dropout
        self.sampled_words = sampled_words
        self.sampler = WordSampler.if_useful(sampled_words, generic_size)
        self.before_output = keras.layers.Dropout(dropout, dtype=self.dtype_policy)

    def build(self, previous_vectors_shape: Shape, initial_state_shape: Shape) -> None:
        vector_dim, dim = previous_vectors_shape[-1], initial_state_shape[-1]
        self._add_weights(vector_dim, dim, word_input_dim=dim + vector_dim)
        if self.question_size:
            self.gate_kernel = add_matrix(self, "gate_kernel", 2 * dim + vector_dim, 1)
            self.gate_bias = add_matrix(self, "gate_bias", 1)

    def _add_weights(self, input_dim: int, dim: int, word_input_dim: int) -> None:
        self.input_kernel = add_matrix(self, "input_kernel", input_dim, 3 * dim)
        self.context_kernel = add_matrix(self, "context_kernel", dim, 3 * dim)
        self.gru_gate_kernel = add_matrix(self, "gru_gate_kernel", dim, 2 * dim)
        self.gru_state_kernel = add_matrix(self, "gru_state_kernel", dim, dim)
        self.gru_bias = add_matrix(self, "gru_bias", 3 * dim)
        self.generic_kernel = add_matrix(self, "generic_kernel", word_input_dim, self.generic_size)
        self.generic_bias = add_matrix(self, "generic_bias", self.generic_size)
        if size := self.question_size:
            self.question_kernel = add_matrix(self, "question_kernel", word_input_dim, size)
            self.question_bias = add_matrix(self, "question_bias", size)

    def call(
        self,
        previous_vectors: Tensor,
        targets: Tensor,
        initial_state: Tensor,
        encoded: dict[str, Tensor],
        training: bool = False,
    ) -> dict[str, Tensor]:
        attention, contexts, hidden = self._all_steps(initial_state, previous_vectors, encoded)
        word_inputs, gate_inputs = self._inputs(hidden, previous_vectors, contexts, training)
        branches = self._score_branches(word_inputs, targets, training)
        return self._outputs(self._gate(gate_inputs), branches, attention, word_inputs)

    def start(self, initial_state: Tensor, beams: int = 1) -> Tensor:
        """Equation 18: returns h_0 for each hypothesis [batch, beams, state_dim]."""
        return ops.repeat(initial_state[:, None, :], beams, axis=1)

    def step(
        self, hidden: Tensor, previous_vectors: Tensor, encoded: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Returns o_t [batch, beams, output words] and h_t, for y_{t−1} [batch, beams, dim]."""
        contexts, hidden = self._one_step(hidden, previous_vectors, encoded)
        word_inputs, gate_inputs = self._inputs(hidden, previous_vectors, contexts)
        return self._distribution(ops.exp(self._gate(gate_inputs)), word_inputs), hidden

    def _recurrence_inputs(self, encoded: dict[str, Tensor]) -> tuple[Tensor, ...]:
        kernels = self.context_kernel, self.gru_gate_kernel, self.gru_state_kernel
        return encoded["sentence_states"], encoded["sentence_mask"], *kernels

    def _one_step(
        self, hidden: Tensor, vectors: Tensor, encoded: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Returns c_t and h_t."""
        inputs = project(vectors, self.input_kernel, self.gru_bias)
        rows = ops.reshape(inputs, (-1, inputs.shape[-1]))
        _, contexts, step = recur(hidden, rows, *self._recurrence_inputs(encoded))
        return contexts, ops.reshape(step.state, ops.shape(hidden))

    def _all_steps(
        self, initial_state: Tensor, vectors: Tensor, encoded: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns α_t, c_t and h_t, each [batch, steps, ·]."""
        inputs = project(vectors, self.input_kernel, self.gru_bias)
        hidden = scan_attentive_gru(recur, initial_state, inputs, *self._recurrence_inputs(encoded))
        before = ops.concatenate([initial_state[:, None], hidden[:, :-1]], axis=1)
        return *attend(before, encoded["sentence_states"], encoded["sentence_mask"]), hidden

    def _inputs(
        self, hidden: Tensor, vectors: Tensor, contexts: Tensor, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Returns [h_t ‖ y_{t−1}] for the softmaxes, and [h_t ‖ y_{t−1} ‖ c_t] for the gate."""
        word_inputs = ops.concatenate([self.before_output(hidden, training=training), vectors], -1)
        return word_inputs, ops.concatenate([word_inputs, contexts], axis=-1)

    def _gate(self, inputs: Tensor) -> Tensor:
        """Equation 13 as log [τ, 1 − τ]. A softmax over [x, 0] is [σ(x), 1 − σ(x)]."""
        zero = ops.zeros_like(inputs[..., :1], "float32")
        logit = zero + IMPOSSIBLE
        if self.question_size:
            logit = ops.cast(project(inputs, self.gate_kernel, self.gate_bias), "float32")
        return ops.log_softmax(ops.concatenate([logit, zero], axis=-1))

    def _distribution(self, gate: Tensor, inputs: Tensor) -> Tensor:
        """Equations 14, 15 and 19 for every word."""
        generic = word_probabilities(inputs, self.generic_kernel, self.generic_bias)
        generic = gate[..., 1:2] * generic
        if not self.question_size:
            return generic
        question = word_probabilities(inputs, self.question_kernel, self.question_bias)
        return ops.concatenate([gate[..., :1] * question, generic], axis=-1)

    def _score_branches(
        self, inputs: Tensor, targets: Tensor, training: bool
    ) -> list[tuple[Tensor, Tensor]]:
        """For each branch, whether it has the target, and the target's log probability there."""
        size, sampler = self.question_size, self.sampler if training else None
        is_question, is_generic = (targets >= 0) & (targets < size), targets >= size
        question = ops.zeros_like(targets, "float32")
        if size:
            softmax = self.question_kernel, self.question_bias
            question = score_targets(inputs, *softmax, targets, is_question)
        softmax = self.generic_kernel, self.generic_bias
        generic = score_targets(inputs, *softmax, targets - size, is_generic, sampler)
        return [(is_question, question), (is_generic, generic)]

    def _outputs(
        self, gate: Tensor, branches: list[tuple], attention: Tensor, word_inputs: Tensor
    ) -> dict[str, Tensor]:
        """Takes equation 19 at the targets alone, in log space, where a saturated gate is safe."""
        has_target, scores = (ops.stack(list(part), -1) for part in zip(*branches, strict=True))
        by_branch = ops.where(has_target, gate + scores, IMPOSSIBLE)
        is_word = ops.any(has_target, axis=-1)
        return {
            "log_likelihood": ops.where(is_word, ops.logsumexp(by_branch, axis=-1), 0.0),
            "gate_log_probabilities": gate,
            "branch_log_likelihoods": by_branch,
            "target_branches": has_target,
            "attention": attention,
            "word_inputs": ops.cast(word_inputs, "float32"),
        }

    def get_config(self) -> dict[str, Any]:
        names = ("question_size", "generic_size", "dropout", "sampled_words")
        return super().get_config() | {name: getattr(self, name) for name in names}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """An older file has an argument that this layer has lost."""
        return cls(**dict(item for item in config.items() if item != ("copy", False)))
