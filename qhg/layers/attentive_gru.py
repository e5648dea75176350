"""The decoder's recurrence (equations 6, 16 and 17), for one step and over a known headline.

`memory` holds `sentence_states` [batch, sentences, dim] and `sentence_mask` [batch, sentences].
"""

from collections.abc import Callable
from typing import NamedTuple

from keras import ops

from qhg.ops.common import Tensor, as_tensor, dot_scores, masked_softmax, outer_sum, project
from qhg.ops.gru import GRUStep, gru_step, gru_step_gradient
from qhg.ops.scan import scan


class Kernels(NamedTuple):
    context: Tensor
    gate: Tensor
    state: Tensor


def attend(hidden: Tensor, memory: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Returns c_t and α_t (equations 17 and 6), for `hidden` [batch, queries, dim]."""
    sentences = memory["sentence_states"]
    attention = masked_softmax(dot_scores(hidden, sentences), memory["sentence_mask"][:, None, :])
    return ops.matmul(ops.cast(attention, sentences.dtype), sentences), attention


def advance(hidden: Tensor, inputs: Tensor, contexts: Tensor, kernels: Kernels) -> Tensor:
    """Equation 16, for `hidden` [batch, queries, dim] and `inputs` W y + b [·, ·, 3 * dim]."""
    dim = kernels.state.shape[0]
    inputs = ops.reshape(inputs + project(contexts, kernels.context), (-1, 3 * dim))
    step = gru_step(ops.reshape(hidden, (-1, dim)), inputs, kernels.gate, kernels.state)
    return ops.reshape(step.state, ops.shape(hidden))


def unroll(
    inputs: Tensor, initial_state: Tensor, memory: dict[str, Tensor], kernels: Kernels
) -> Tensor:
    """Returns h_t [batch, steps, dim] for `inputs` [batch, steps, 3 * dim].

    As in `LaneGRU`, the gradient is written by hand so that the kernels' and the sentences' own
    gradients each take one product after the loop.
    """
    dim, mask = kernels.state.shape[0], memory["sentence_mask"]

    @ops.custom_gradient
    def run(inputs: Tensor, first: Tensor, sentences: Tensor, *weights: Tensor) -> tuple:
        def forward(last: Tensor, now: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
            attention = ops.cast(masked_softmax(_scores(last, sentences), mask), last.dtype)
            context = _mix(attention, sentences)
            step = gru_step(last, now + ops.matmul(context, weights[0]), *weights[1:])
            return step.state, (attention, context, *step)

        widths = (sentences.shape[1], dim, dim, dim, 2 * dim, dim)
        attention, contexts, *steps = scan(forward, first, [inputs], widths)
        return steps[0], _gradient(sentences, Kernels(*weights), attention, contexts, steps)

    by_time = ops.transpose(inputs, (1, 0, 2))
    states = run(by_time, initial_state, memory["sentence_states"], *map(as_tensor, kernels))
    return ops.transpose(states, (1, 0, 2))


def _gradient(
    sentences: Tensor, kernels: Kernels, attention: Tensor, contexts: Tensor, steps: list[Tensor]
) -> Callable:
    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        dim, previous = kernels.state.shape[0], steps[1]
        context_transposed, *transposed = map(ops.transpose, kernels)

        def backward(d_later: Tensor, d_output: Tensor, alpha: Tensor, *now: Tensor) -> tuple:
            d_previous, (d_gates, d_candidate, reset_state) = gru_step_gradient(
                d_later + d_output, GRUStep(None, *now), *transposed
            )
            d_inputs = ops.concatenate([d_gates, d_candidate], axis=-1)
            d_context = ops.matmul(d_inputs, context_transposed)
            weighted = alpha * _scores(d_context, sentences)
            d_scores = weighted - alpha * ops.sum(weighted, axis=-1, keepdims=True)
            d_previous = d_previous + _mix(d_scores, sentences)
            return d_previous, (d_previous, d_inputs, reset_state, d_context, d_scores)

        known = (ops.convert_to_tensor(upstream), attention, *steps[1:])
        widths = (dim, 3 * dim, dim, dim, sentences.shape[1])
        d_previous, d_inputs, reset_state, d_contexts, d_scores = scan(
            backward, ops.zeros_like(previous[0]), known, widths, reverse=True
        )
        return (
            d_inputs,
            d_previous[0],
            ops.einsum("tbs,tbd->bsd", attention, d_contexts)
            + ops.einsum("tbs,tbd->bsd", d_scores, previous),
            outer_sum(contexts, d_inputs),
            outer_sum(previous, d_inputs[..., : 2 * dim]),
            outer_sum(reset_state, d_inputs[..., 2 * dim :]),
        )

    return gradient


def _scores(query: Tensor, sentences: Tensor) -> Tensor:
    return ops.squeeze(ops.matmul(sentences, ops.expand_dims(query, -1)), -1)


def _mix(weights: Tensor, sentences: Tensor) -> Tensor:
    return ops.squeeze(ops.matmul(ops.expand_dims(weights, 1), sentences), 1)
