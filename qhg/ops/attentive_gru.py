"""Runs the decoder of `qhg.layers.decoder` over a headline, with a gradient written by hand."""

from collections.abc import Callable, Sequence

from keras import ops

from qhg.ops.common import Tensor, as_tensor, outer_sum
from qhg.ops.gru import GRUStep, gru_step_gradient
from qhg.ops.scan import scan


def scan_attentive_gru(
    recur: Callable[..., tuple[Tensor, Tensor, GRUStep]],
    initial_state: Tensor,
    inputs: Tensor,
    sentences: Tensor,
    mask: Tensor,
    *kernels: Tensor,
) -> Tensor:
    """Returns h_t [batch, steps, dim] for `inputs` [batch, steps, 3 * dim].

    As in `scan_gru`, each kernel's gradient, and the sentences', takes one product after the loop.
    """
    dim = initial_state.shape[-1]

    @ops.custom_gradient
    def run(inputs: Tensor, first: Tensor, sentences: Tensor, *kernels: Tensor) -> tuple:
        def forward(last: Tensor, now: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
            *attended, step = recur(ops.expand_dims(last, 1), now, sentences, mask, *kernels)
            attention, context = (ops.cast(ops.squeeze(each, 1), last.dtype) for each in attended)
            return step.state, (attention, context, *step)

        widths = (sentences.shape[1], dim, dim, dim, 2 * dim, dim)
        attention, contexts, *steps = scan(forward, first, [inputs], widths)
        return steps[0], _gradient(sentences, kernels, attention, contexts, steps)

    by_time = ops.transpose(inputs, (1, 0, 2))
    states = run(by_time, initial_state, sentences, *map(as_tensor, kernels))
    return ops.transpose(states, (1, 0, 2))


def _gradient(
    sentences: Tensor, kernels: Sequence, attention: Tensor, contexts: Tensor, steps: list[Tensor]
) -> Callable:
    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        dim, previous = kernels[0].shape[0], steps[1]
        context_transposed, *transposed = map(ops.transpose, kernels)

        def backward(d_later: Tensor, d_output: Tensor, alpha: Tensor, *now: Tensor) -> tuple:
            d_previous, (d_gates, d_candidate, reset_state) = gru_step_gradient(
                d_later + d_output, GRUStep(None, *now), *transposed
            )
            d_inputs = ops.concatenate([d_gates, d_candidate], axis=-1)
            d_context = ops.matmul(d_inputs, context_transposed)
            weighted = alpha * ops.squeeze(ops.matmul(sentences, d_context[..., None]), -1)
            d_scores = weighted - alpha * ops.sum(weighted, axis=-1, keepdims=True)
            d_previous = d_previous + ops.squeeze(ops.matmul(d_scores[:, None], sentences), 1)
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
