"""Equation 7, for one step and for whole lanes of sentences."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
from keras import ops

from qhg.layers.common import Shape, Tensor, add_matrix, project
from qhg.layers.scan import scan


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
    gates = ops.sigmoid(inputs[:, : 2 * units] + ops.matmul(previous, gate_kernel))
    update, reset = ops.split(gates, 2, axis=-1)
    candidate = ops.tanh(inputs[:, 2 * units :] + ops.matmul(previous * reset, state_kernel))
    return GRUStep(candidate + update * (previous - candidate), previous, gates, candidate)


def _scan_lanes(
    inputs: Tensor, keep: Tensor, kernels: tuple[Tensor, Tensor], reverse: bool
) -> Tensor:
    """Runs `gru_step` over time, with a gradient written by hand.

    Automatic differentiation adds a small product to each kernel's gradient at every step. Here the
    backward loop carries only the state's gradient, and each kernel takes one large product after.
    """
    units = kernels[1].shape[0]

    @ops.custom_gradient
    def run(inputs: Tensor, gate_kernel: Tensor, state_kernel: Tensor) -> tuple[Tensor, Callable]:
        def forward(last: Tensor, step_inputs: Tensor, kept: Tensor) -> tuple[Tensor, GRUStep]:
            step = gru_step(last * kept, step_inputs, gate_kernel, state_kernel)
            return step.state, step

        zeros = ops.zeros_like(inputs[0, :, :units])
        widths = (units, units, 2 * units, units)
        steps = GRUStep(*scan(forward, zeros, (inputs, keep), widths, reverse))

        def gradient(upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            gate_transposed, state_transposed = (
                ops.transpose(gate_kernel),
                ops.transpose(state_kernel),
            )

            def backward(d_later: Tensor, *now: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
                d_output, kept, previous, gates, candidate = now
                update, reset = ops.split(gates, 2, axis=-1)
                d_state = d_later + d_output
                d_carried = d_state * update
                d_candidate = (d_state - d_carried) * (1 - ops.square(candidate))
                d_reset_state = ops.matmul(d_candidate, state_transposed)
                d_gates = (gates - ops.square(gates)) * ops.concatenate(
                    [d_state * (previous - candidate), d_reset_state * previous], axis=-1
                )
                d_previous = (
                    d_carried + d_reset_state * reset + ops.matmul(d_gates, gate_transposed)
                )
                return d_previous * kept, (d_gates, d_candidate, previous * reset)

            known = (ops.convert_to_tensor(upstream), keep, *steps[1:])
            d_gates, d_candidate, reset_state = scan(
                backward, zeros, known, (2 * units, units, units), not reverse
            )
            return (
                ops.concatenate([d_gates, d_candidate], axis=-1),
                _outer_sum(steps.previous, d_gates),
                _outer_sum(reset_state, d_candidate),
            )

        return steps.state, gradient

    # A custom gradient takes tensors, and converting an eager variable leaves it a variable.
    return run(inputs, *(kernel * 1 for kernel in kernels))


def _outer_sum(left: Tensor, right: Tensor) -> Tensor:
    rows = [ops.reshape(side, (-1, side.shape[-1])) for side in (left, right)]
    return ops.einsum("ni,nj->ij", *rows)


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

    def call(self, inputs: Tensor, restart: Tensor) -> Tensor:
        keep = 1 - ops.cast(restart, self.compute_dtype)[..., None]
        projected = project(inputs, self.kernel, self.bias)
        return _scan_lanes(projected, keep, (self.gate_kernel, self.state_kernel), self.reverse)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "reverse": self.reverse}
