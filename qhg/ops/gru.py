"""Equation 7, for one step and for whole lanes of sentences."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
from keras import ops

from qhg.ops.common import Shape, Tensor, add_matrix, as_tensor, outer_sum, project
from qhg.ops.scan import scan


class GRUStep(NamedTuple):
    """One step's new state, with the values that its gradient needs. Each is [lanes, ·]."""

    state: Tensor
    previous: Tensor
    gates: Tensor
    candidate: Tensor


def gru_step(
    previous: Tensor, inputs: Tensor, gate_kernel: Tensor, state_kernel: Tensor
) -> GRUStep:
    """Equation 7. `inputs` [lanes, 3 * units] is `W x + b` for z, r and h, in that order."""
    units = state_kernel.shape[0]
    return _step(
        previous, inputs[:, : 2 * units], inputs[:, 2 * units :], gate_kernel, state_kernel
    )


def _step(
    previous: Tensor,
    gate_inputs: Tensor,
    state_inputs: Tensor,
    gate_kernel: Tensor,
    state_kernel: Tensor,
) -> GRUStep:
    gates = ops.sigmoid(gate_inputs + ops.matmul(previous, gate_kernel))
    update, reset = ops.split(gates, 2, axis=-1)
    candidate = ops.tanh(state_inputs + ops.matmul(previous * reset, state_kernel))
    return GRUStep(candidate + update * (previous - candidate), previous, gates, candidate)


def gru_step_gradient(
    d_state: Tensor, step: GRUStep, gate_transposed: Tensor, state_transposed: Tensor
) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor]]:
    """Returns the previous state's gradient, and what the kernels' gradients are summed from:
    those of the gates' and the candidate's inputs, and h ∘ r."""
    _, previous, gates, candidate = step
    update, reset = ops.split(gates, 2, axis=-1)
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


def _scan_lanes(keep: Tensor, reverse: bool, *inputs_and_kernels: Tensor) -> Tensor:
    """Runs `_step` over time, with a gradient written by hand.

    Automatic differentiation adds a small product to each kernel's gradient at every step. Here the
    backward loop carries only the state's gradient, and each kernel takes one large product after.
    """

    @ops.custom_gradient
    def run(gate_inputs: Tensor, state_inputs: Tensor, *kernels: Tensor) -> tuple[Tensor, Callable]:
        def forward(last: Tensor, kept: Tensor, *now: Tensor) -> tuple[Tensor, GRUStep]:
            step = _step(last * kept, *now, *kernels)
            return step.state, step

        units, zeros = state_inputs.shape[-1], ops.zeros_like(state_inputs[0])
        widths = (units, units, 2 * units, units)
        steps = GRUStep(*scan(forward, zeros, (keep, gate_inputs, state_inputs), widths, reverse))

        def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
            transposed = [ops.transpose(kernel) for kernel in kernels]

            def backward(d_later: Tensor, d_output: Tensor, kept: Tensor, *now: Tensor) -> tuple:
                step = GRUStep(None, *now)
                d_previous, parts = gru_step_gradient(d_later + d_output, step, *transposed)
                return d_previous * kept, parts

            known = (ops.convert_to_tensor(upstream), keep, *steps[1:])
            d_gates, d_candidate, reset_state = scan(
                backward, zeros, known, (2 * units, units, units), not reverse
            )
            d_kernels = outer_sum(steps.previous, d_gates), outer_sum(reset_state, d_candidate)
            return d_gates, d_candidate, *d_kernels

        return steps.state, gradient

    return run(*inputs_and_kernels)


class LaneGRU(keras.Layer):
    """A GRU (equation 7) over lanes that each hold many sequences end to end.

        z, r = σ(W x + U h + b)
        h ← (1 − z) ∘ tanh(W_h x + U_h (h ∘ r) + b_h) + z ∘ h

    Call with `inputs` [time, lanes, dim] and `restart` [time, lanes], true where the state is
    zeroed before that step. Returns states [time, lanes, units]. It equals
    `keras.layers.GRU(reset_after=False)` on each sequence alone.
    """

    def __init__(self, units: int, reverse: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.reverse = reverse

    def build(self, inputs_shape: Shape) -> None:
        self.kernel = add_matrix(self, "kernel", inputs_shape[-1], 3 * self.units)
        self.gate_kernel = add_matrix(self, "gate_kernel", self.units, 2 * self.units)
        self.state_kernel = add_matrix(self, "state_kernel", self.units, self.units)
        self.bias = add_matrix(self, "bias", 3 * self.units)

    def call(self, inputs: Tensor, restart: Tensor, real: Tensor | None = None) -> Tensor:
        """`real` is for `PaddedGRU`; here padding is run like any other step."""
        keep = 1 - ops.cast(restart, self.compute_dtype)[..., None]
        # Two products, so that no step has to cut its inputs apart.
        kernels, biases = (ops.split(w, [2 * self.units], -1) for w in (self.kernel, self.bias))
        projected = [project(inputs, *weights) for weights in zip(kernels, biases, strict=True)]
        recurrent = as_tensor(self.gate_kernel), as_tensor(self.state_kernel)
        return _scan_lanes(keep, self.reverse, *projected, *recurrent)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "reverse": self.reverse}
