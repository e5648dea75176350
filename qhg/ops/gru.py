"""Runs the GRU of `qhg.layers.gru` over time, with a gradient written by hand."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from keras import ops

from qhg.ops.common import Tensor, as_tensor, outer_sum
from qhg.ops.scan import scan, scan_ragged


class GRUStep(NamedTuple):
    """One step's new state, with the values that its gradient needs. Each is [rows, ·]."""

    state: Tensor
    previous: Tensor
    gates: Tensor
    candidate: Tensor


def split_gates(values: Tensor) -> tuple[Tensor, Tensor]:
    """Cuts a last axis that holds z, r and h into the gates' part and the state's."""
    width = values.shape[-1] // 3 * 2
    return values[..., :width], values[..., width:]


def halves(gates: Tensor) -> tuple[Tensor, Tensor]:
    """z and r. On a CPU, slices of a matrix are several times quicker than `split`."""
    units = gates.shape[-1] // 2
    return gates[:, :units], gates[:, units:]


def gru_step_gradient(
    d_state: Tensor, step: GRUStep, gate_transposed: Tensor, state_transposed: Tensor
) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor]]:
    """Returns the previous state's gradient, and what the kernels' gradients are summed from:
    those of the gates' and the candidate's inputs, and h ∘ r."""
    _, previous, gates, candidate = step
    update, reset = halves(gates)
    d_carried = d_state * update
    d_replaced = d_state - d_carried
    d_candidate = d_replaced * (1 - ops.square(candidate))
    d_reset = ops.matmul(d_candidate, state_transposed) * reset
    reset_state = previous * reset
    d_gates = ops.concatenate(
        [d_replaced * update * (previous - candidate), d_reset * (previous - reset_state)], axis=-1
    )
    d_previous = d_carried + d_reset + ops.matmul(d_gates, gate_transposed)
    return d_previous, (d_gates, d_candidate, reset_state)


def scan_gru(
    gru_step: Callable[..., GRUStep],
    inputs: Sequence[Tensor],
    kernels: Sequence[Tensor],
    restart: Tensor | None,
    reverse: bool,
    sizes: Tensor | None = None,
) -> Tensor:
    """Returns the states [time, batch, units], zeroing them first where `restart` [time, batch].

    With `sizes`, one axis of cells stands for time and batch; see `scan_ragged`.

    Automatic differentiation adds a small product to each kernel's gradient at every step. Here the
    backward loop carries only the state's gradient, and each kernel takes one large product after.
    """
    units = inputs[1].shape[-1]
    keep = [] if restart is None else [1 - ops.cast(restart, inputs[0].dtype)[..., None]]

    def over_time(step: Callable, known: Sequence[Tensor], widths: tuple, back: bool) -> list:
        if sizes is not None:
            return scan_ragged(step, units, [*known, *keep], widths, back, sizes)
        return scan(step, ops.zeros_like(known[0][0, :, :units]), [*known, *keep], widths, back)

    @ops.custom_gradient
    def run(gate_inputs: Tensor, state_inputs: Tensor, *kernels: Tensor) -> tuple[Tensor, Callable]:
        def forward(last: Tensor, *now: Tensor) -> tuple[Tensor, GRUStep]:
            step = gru_step(last * now[-1] if keep else last, *now[:2], *kernels)
            return step.state, step

        widths = (units, units, 2 * units, units)
        steps = GRUStep(*over_time(forward, (gate_inputs, state_inputs), widths, reverse))

        def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
            transposed = [ops.transpose(kernel) for kernel in kernels]

            def backward(d_later: Tensor, d_output: Tensor, *now: Tensor) -> tuple:
                step = GRUStep(None, *now[:3])
                d_previous, parts = gru_step_gradient(d_later + d_output, step, *transposed)
                return d_previous * now[-1] if keep else d_previous, parts

            known = (ops.convert_to_tensor(upstream), *steps[1:])
            d_gates, d_candidate, reset_state = over_time(
                backward, known, (2 * units, units, units), not reverse
            )
            d_kernels = outer_sum(steps.previous, d_gates), outer_sum(reset_state, d_candidate)
            return d_gates, d_candidate, *d_kernels

        return steps.state, gradient

    return run(*inputs, *map(as_tensor, kernels))
