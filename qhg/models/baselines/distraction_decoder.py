"""The decoder of Chen, Zhu, Ling, Wei and Jiang (2016), which turns away from what it has read."""

from typing import Any, NamedTuple

import keras
from keras import ops

from qhg.layers.gru import gru_step
from qhg.ops.common import Tensor, add_matrix, masked_softmax, project
from qhg.ops.gru import split_gates
from qhg.ops.scan import scan


class RecurrentState(NamedTuple):
    """The decoder's recurrent state. Each is [batch, queries, ·].

    Attributes:
        hidden: s.
        attended: the sum of all attention so far, over the words.
        absorbed: the sum of all contexts so far.
    """

    hidden: Tensor
    attended: Tensor
    absorbed: Tensor


class DistractionDecoder(keras.Layer):
    """Two GRUs around an attention that knows its own history.

        s'_t = GRU₁(y_{t−1}, s_{t−1})
        α_t = softmax_j(vᵀ tanh(W s'_t + U h_j − b_α Σ_{k<t} α_kj))
        c_t = tanh(a ∘ Σ_j α_tj h_j + b ∘ Σ_{k<t} c_k)
        s_t = GRU₂(c_t, s'_t)
        o_t = tanh(W_o [s_t ‖ y_{t−1} ‖ c_t] + b_o)

    Call with `previous_vectors` y [batch, steps, vector_dim], the first `RecurrentState` and what
    `prepare_memory` returns. Returns o [batch, steps, state_dim].
    """

    def __init__(self, vector_dim: int, state_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # Narrow, as in the authors' code: every step makes a [words, attention_dim] table.
        attention_dim = max(state_dim // 8, 8)
        self.input_kernel = add_matrix(self, "input_kernel", vector_dim, 3 * state_dim)
        self.context_kernel = add_matrix(self, "context_kernel", state_dim, 3 * state_dim)
        self.biases = add_matrix(self, "biases", 2, 3 * state_dim)
        self.gate_kernels = [add_matrix(self, f"gate_{n}", state_dim, 2 * state_dim) for n in "12"]
        self.state_kernels = [add_matrix(self, f"state_{n}", state_dim, state_dim) for n in "12"]
        self.query_kernel = add_matrix(self, "query_kernel", state_dim, attention_dim)
        self.key_kernel = add_matrix(self, "key_kernel", state_dim, attention_dim)
        self.history_weights = add_matrix(self, "history_weights", attention_dim)
        self.score_kernel = add_matrix(self, "score_kernel", attention_dim, 1)
        self.context_weights = self.add_weight((state_dim,), "ones", name="context_weights")
        self.absorbed_weights = add_matrix(self, "absorbed_weights", state_dim)
        self.output_kernel = add_matrix(
            self, "output_kernel", 2 * state_dim + vector_dim, state_dim
        )
        self.output_bias = add_matrix(self, "output_bias", state_dim)
        self.output_shape = (None, None, state_dim)
        self.build((None, None, vector_dim))

    def prepare_memory(self, word_states: Tensor, mask: Tensor) -> dict[str, Tensor]:
        return {"states": word_states, "keys": project(word_states, self.key_kernel), "mask": mask}

    def call(
        self, previous_vectors: Tensor, first: RecurrentState, memory: dict[str, Tensor]
    ) -> Tensor:
        def advance(last: tuple, inputs: Tensor) -> tuple[tuple, list[Tensor]]:
            state, _, context = self._advance(RecurrentState(*last), inputs[:, None, :], memory)
            return tuple(state), [ops.squeeze(state.hidden, 1), ops.squeeze(context, 1)]

        inputs = ops.transpose(self._inputs(previous_vectors), (1, 0, 2))
        by_time = scan(advance, tuple(first), [inputs], [self.output_bias.shape[0]] * 2)
        hidden, contexts = (ops.transpose(part, (1, 0, 2)) for part in by_time)
        return self._read_out(hidden, previous_vectors, contexts)

    def step(
        self, last: RecurrentState, previous_vectors: Tensor, memory: dict[str, Tensor]
    ) -> tuple[Tensor, RecurrentState, Tensor, Tensor]:
        """Returns o_t, the next state, α_t and c_t, each [batch, queries, ·]."""
        state, attention, context = self._advance(last, self._inputs(previous_vectors), memory)
        return self._read_out(state.hidden, previous_vectors, context), state, attention, context

    def _inputs(self, vectors: Tensor) -> Tensor:
        return project(vectors, self.input_kernel, self.biases[0])

    def _advance(
        self, last: RecurrentState, inputs: Tensor, memory: dict[str, Tensor]
    ) -> tuple[RecurrentState, Tensor, Tensor]:
        proposal = self._gru(0, last.hidden, inputs)
        features = (  # [batch, queries, words, attention_dim]
            ops.expand_dims(project(proposal, self.query_kernel), 2)
            + ops.expand_dims(memory["keys"], 1)
            - ops.expand_dims(last.attended, -1) * self.history_weights
        )
        scores = ops.squeeze(project(ops.tanh(features), self.score_kernel), -1)
        attention = ops.cast(masked_softmax(scores, memory["mask"][:, None, :]), inputs.dtype)
        context = ops.tanh(
            self.context_weights * ops.matmul(attention, memory["states"])
            + self.absorbed_weights * last.absorbed
        )
        hidden = self._gru(1, proposal, project(context, self.context_kernel, self.biases[1]))
        state = RecurrentState(hidden, last.attended + attention, last.absorbed + context)
        return state, attention, context

    def _gru(self, level: int, hidden: Tensor, inputs: Tensor) -> Tensor:
        dim, kernels = hidden.shape[-1], (self.gate_kernels[level], self.state_kernels[level])
        rows = split_gates(ops.reshape(inputs, (-1, 3 * dim)))
        step = gru_step(ops.reshape(hidden, (-1, dim)), *rows, *kernels)
        return ops.reshape(step.state, ops.shape(hidden))

    def _read_out(self, hidden: Tensor, vectors: Tensor, contexts: Tensor) -> Tensor:
        joined = ops.concatenate([hidden, vectors, contexts], axis=-1)
        return ops.tanh(project(joined, self.output_kernel, self.output_bias))
