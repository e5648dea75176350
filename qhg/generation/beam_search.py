"""Batched beam search inside the graph, over any decoder."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from qhg.ops.common import HOST, IMPOSSIBLE, Tensor

NO_TOKEN = -1


class Choices(NamedTuple):
    """The tokens that may come next, each [rows, beams, choices].

    `adjustments` steer the search and are not part of a hypothesis's log probabilities.
    `IMPOSSIBLE` rules a choice out.
    """

    tokens: Tensor
    log_probabilities: Tensor
    adjustments: Tensor


class Hypotheses(NamedTuple):
    """Best first.

    Attributes:
        tokens: [rows, beams, steps], `NO_TOKEN` after the end.
        log_probabilities: of each token [rows, beams, steps], 0 after the end.
        scores: [rows, beams]; see `is_possible`.
    """

    tokens: Tensor
    log_probabilities: Tensor
    scores: Tensor


class Beams(NamedTuple):
    """The hypotheses that a step extends.

    Attributes:
        tokens: [rows, beams, steps], `NO_TOKEN` from this step on.
        parents: [rows, beams], the beam that each one was at the step before.
        alive: [rows, beams], false for a beam whose choices will not be used.
    """

    tokens: Tensor
    parents: Tensor
    alive: Tensor


Step = Callable[[Any, Beams, Tensor], tuple[Choices, Any]]


def is_possible(scores: Tensor) -> Tensor:
    """False for a beam that holds no hypothesis."""
    return scores > IMPOSSIBLE / 2


def beam_search(
    step: Step,
    state: Any,
    *,
    rows: Tensor,
    beams: Tensor,
    max_steps: Tensor,
    end_token: int,
    length_penalty: Tensor = 1.0,
) -> Hypotheses:
    """Returns each row's finished hypotheses, scored as log probability / length ** length_penalty.

    A row stops, whatever the other rows do, once `beams` hypotheses have ended and none that goes
    on scores better so far. So a beam of 1 is greedy, and no result depends on the batch.

    Args:
        step: `(state, beams, time)` to at least two choices and the next state.
        state: nested tensors, which `step` itself reorders by `parents`. Their first axis may
            change in length, and so may one that starts empty.
    """
    empty = Hypotheses(
        tf.fill((rows, beams, max_steps), NO_TOKEN),
        tf.zeros((rows, beams, max_steps)),
        tf.fill((rows, beams), IMPOSSIBLE),
    )
    first = empty._replace(scores=tf.where(tf.range(beams) == 0, 0.0, empty.scores))

    initial = (0, first, empty, tf.broadcast_to(tf.range(beams), (rows, beams)), state)
    initial = tf.nest.map_structure(tf.convert_to_tensor, initial)
    shapes = tf.nest.map_structure(open_shape, initial)

    def unfinished(time: Tensor, alive: Hypotheses, *rest: Any) -> Tensor:
        return (time < max_steps) & tf.reduce_any(is_possible(alive.scores))

    def extend(
        time: Tensor, alive: Hypotheses, ended: Hypotheses, parents: Tensor, state: Any
    ) -> tuple:
        choices, state = step(state, Beams(alive.tokens, parents, is_possible(alive.scores)), time)
        with tf.device(HOST):  # So that only a step's shortlist leaves a GPU.
            updated = (time + 1, *advance(time, alive, ended, choices), state)
        return tf.nest.map_structure(tf.ensure_shape, updated, shapes)

    def advance(time: Tensor, alive: Hypotheses, ended: Hypotheses, choices: Choices) -> tuple:
        grown, parents, last = _grow(alive, choices, time, 2 * beams)
        ends = last == end_token
        counted = ends & (tf.range(2 * beams) < beams) & is_possible(grown.scores)
        penalty = tf.cast(time + 1, tf.float32) ** length_penalty
        ending = tf.where(counted, grown.scores / penalty, IMPOSSIBLE)
        pool = tf.nest.map_structure(
            lambda *parts: tf.concat(parts, axis=1), ended, grown._replace(scores=ending)
        )
        going_on, kept = _best(
            grown._replace(scores=tf.where(ends, IMPOSSIBLE, grown.scores)), beams
        )
        finished, _ = _best(pool, beams)
        promising = going_on.scores[:, :1] / penalty > finished.scores[:, -1:]
        promising &= is_possible(going_on.scores)
        going_on = going_on._replace(scores=tf.where(promising, going_on.scores, IMPOSSIBLE))
        return going_on, finished, _pick(parents, kept)

    return tf.while_loop(unfinished, extend, initial, shape_invariants=shapes)[2]


def open_shape(values: Tensor) -> tf.TensorShape:
    return tf.TensorShape(
        [size if axis and size else None for axis, size in enumerate(values.shape)]
    )


def _grow(
    alive: Hypotheses, choices: Choices, time: Tensor, count: Tensor
) -> tuple[Hypotheses, Tensor, Tensor]:
    """Returns the `count` best extensions, with each one's parent beam and last token."""
    rows, _, width = tf.unstack(tf.shape(choices.tokens), 3)
    totals = alive.scores[..., None] + choices.log_probabilities + choices.adjustments
    scores, picked = tf.math.top_k(tf.reshape(totals, (rows, -1)), count)
    token, log_probability = (_pick(tf.reshape(part, (rows, -1)), picked) for part in choices[:2])
    parents = picked // width
    before = _pick(alive, parents)
    now = tf.range(tf.shape(alive.tokens)[-1]) == time
    grown = Hypotheses(
        tf.where(now, token[..., None], before.tokens),
        tf.where(now, log_probability[..., None], before.log_probabilities),
        scores,
    )
    return grown, parents, token


def _best(hypotheses: Hypotheses, count: Tensor) -> tuple[Hypotheses, Tensor]:
    kept = tf.math.top_k(hypotheses.scores, count).indices
    return _pick(hypotheses, kept), kept


def _pick(nested: Any, beams: Tensor) -> Any:
    return tf.nest.map_structure(lambda values: tf.gather(values, beams, batch_dims=1), nested)
