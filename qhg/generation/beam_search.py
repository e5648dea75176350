"""Batched beam search inside the graph, over any decoder."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from qhg.ops.common import IMPOSSIBLE, Tensor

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


Step = Callable[..., tuple[Choices, Any]]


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
    tells_alive: bool = False,
) -> Hypotheses:
    """Returns each row's finished hypotheses, scored as log probability / length ** length_penalty.

    A row stops, whatever the other rows do, once `beams` hypotheses have ended and none that goes
    on scores better so far. So a beam of 1 is greedy, and no result depends on the batch.

    Args:
        step: `(state, tokens so far [rows, beams, steps], time)` to at least two choices and the
            next state.
        state: nested tensors, each [rows, beams, ...].
        tells_alive: `step` also gets which hypotheses go on [rows, beams], and may skip the rest.
    """
    empty = Hypotheses(
        tf.fill((rows, beams, max_steps), NO_TOKEN),
        tf.zeros((rows, beams, max_steps)),
        tf.fill((rows, beams), IMPOSSIBLE),
    )
    first = empty._replace(scores=tf.where(tf.range(beams) == 0, 0.0, empty.scores))

    def unfinished(time: Tensor, alive: Hypotheses, ended: Hypotheses, state: Any) -> Tensor:
        return (time < max_steps) & tf.reduce_any(is_possible(alive.scores))

    def extend(time: Tensor, alive: Hypotheses, ended: Hypotheses, state: Any) -> tuple:
        told = [is_possible(alive.scores)] if tells_alive else []
        choices, next_state = step(state, alive.tokens, time, *told)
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
        updated = (going_on, finished, _pick(next_state, _pick(parents, kept)))
        return time + 1, *tf.nest.map_structure(
            lambda new, old: tf.ensure_shape(new, old.shape), updated, (alive, ended, state)
        )

    return tf.while_loop(unfinished, extend, (0, first, empty, state))[2]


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
