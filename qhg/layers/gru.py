"""The GRU (equation 7): one step, one direction, and both directions."""

from typing import Any

import keras
from keras import ops

from qhg.ops.common import Shape, Tensor, add_matrix, project, take_rows
from qhg.ops.gru import GRUStep, halves, scan_gru, split_gates
from qhg.ops.packing import Packing, pack, states_at
from qhg.ops.ragged import Ragged, unpack
from qhg.ops.scan import needs_fixed_shapes


def gru_step(
    previous: Tensor, gate_inputs: Tensor, inputs: Tensor, gate_kernel: Tensor, state_kernel: Tensor
) -> GRUStep:
    """Equation 7. `gate_inputs` is W x + b for z and r, and `inputs` is W_h x + b_h.

    z, r = σ(W x + U h + b)
    h ← (1 − z) ∘ tanh(W_h x + U_h (h ∘ r) + b_h) + z ∘ h
    """
    gates = ops.sigmoid(gate_inputs + ops.matmul(previous, gate_kernel))
    update, reset = halves(gates)
    candidate = ops.tanh(inputs + ops.matmul(previous * reset, state_kernel))
    return GRUStep(candidate + update * (previous - candidate), previous, gates, candidate)


class PackedGRU(keras.Layer):
    """Runs `gru_step` over `inputs` [time, batch, dim], whose rows hold sequences end to end.

    Returns states [time, batch, units], as `keras.layers.GRU(reset_after=False)` would for each
    sequence alone. Given a `Ragged`, it takes and returns [cells, ·].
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

    def call(self, inputs: Tensor, packing: Packing | Ragged) -> Tensor:
        # Two products, so that no step has to cut its inputs apart.
        weights = zip(split_gates(self.kernel), split_gates(self.bias), strict=True)
        projected = [project(inputs, kernel, bias) for kernel, bias in weights]
        kernels = self.gate_kernel, self.state_kernel
        if isinstance(packing, Ragged):
            restart = packing.ends if self.reverse else None
            return scan_gru(gru_step, projected, kernels, restart, self.reverse, packing.sizes)
        restart = packing.ends if self.reverse else packing.starts
        return scan_gru(gru_step, projected, kernels, restart, self.reverse)


def bidirectional(
    forward: keras.Layer, backward: keras.Layer, inputs: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor]:
    """Reads `inputs` [time, batch, dim] as sequences of these `lengths` [batch, sequences].

    Returns [→h_t ‖ ←h_t] [batch, time, ·], and each sequence's [→h_T ‖ ←h_1] [sequences, batch, ·].
    """
    if isinstance(forward, PackedGRU) and not needs_fixed_shapes():
        ragged = unpack(lengths, ops.shape(inputs)[0])
        cells = take_rows(inputs, ragged.sources)
        ahead, behind = forward(cells, ragged), backward(cells, ragged)
        states = take_rows(ops.concatenate([ahead, behind], axis=-1), ragged.cells)
        last = [take_rows(ahead, ragged.last), take_rows(behind, ragged.first)]
        return states, ops.concatenate(last, axis=-1)
    packing = pack(lengths, ops.shape(inputs)[0])
    ahead, behind = forward(inputs, packing), backward(inputs, packing)
    states = ops.transpose(ops.concatenate([ahead, behind], axis=-1), (1, 0, 2))
    last = [states_at(ahead, packing.last), states_at(behind, packing.first)]
    return states, ops.concatenate(last, axis=-1)
