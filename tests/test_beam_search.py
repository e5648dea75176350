"""Beam search against exhaustive and greedy search, on a toy decoder of four tokens."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from qhg.generation.beam_search import NO_TOKEN, Choices, beam_search
from qhg.generation.shortlist import _likeliest, _sum_by_copy_id
from qhg.text.tokens import Flag

END, STEPS = 0, 4
# Row: the previous token, with END standing for the start too. Ending at once is likeliest.
LONGER_WINS = np.log(
    [
        [0.4, 0.35, 0.15, 0.1],
        [0.03, 0.02, 0.9, 0.05],
        [0.06, 0.03, 0.01, 0.9],
        [0.9, 0.05, 0.03, 0.02],
    ]
)
TABLES = [LONGER_WINS, *np.log(np.random.default_rng(0).dirichlet(np.ones(4), (4, 4)))]


def search(table, beams, length_penalty):
    def step(state, beams, time):
        last = tf.where(time > 0, beams.tokens[..., tf.maximum(time - 1, 0)], END)
        scores = tf.gather(tf.constant(table, tf.float32), last)
        return Choices(tf.broadcast_to(tf.range(4), tf.shape(scores)), scores, 0 * scores), state

    found = beam_search(
        step,
        tf.zeros((1, beams)),
        rows=1,
        beams=beams,
        max_steps=STEPS,
        end_token=END,
        length_penalty=length_penalty,
    )
    return [token for token in found.tokens[0, 0].numpy() if token != NO_TOKEN], float(
        found.scores[0, 0]
    )


def exhaustive(table, length_penalty):
    def score(tokens):
        steps = itertools.pairwise([END, *tokens])
        return sum(table[step] for step in steps) / len(tokens) ** length_penalty

    bodies = (body for n in range(STEPS) for body in itertools.product([1, 2, 3], repeat=n))
    best = max(([*body, END] for body in bodies), key=score)
    return best, score(best)


@pytest.mark.parametrize("length_penalty", [0.0, 1.0])
@pytest.mark.parametrize("table", TABLES)
def test_a_wide_beam_equals_exhaustive_search(table, length_penalty):
    tokens, score = search(table, 128, length_penalty)
    expected_tokens, expected_score = exhaustive(table, length_penalty)
    assert tokens == expected_tokens
    assert score == pytest.approx(expected_score, abs=1e-5)


def test_the_longer_sequence_wins_although_a_beam_of_shorter_ones_ends_first():
    assert search(LONGER_WINS, 4, 0.0)[0] == [END]
    assert search(LONGER_WINS, 4, 1.0)[0] == [1, 2, 3, END]


@pytest.mark.parametrize("table", TABLES)
def test_a_beam_of_one_is_greedy(table):
    greedy = [np.argmax(table[END])]
    while greedy[-1] != END and len(greedy) < STEPS:
        greedy.append(np.argmax(table[greedy[-1]]))
    assert search(table, 1, 1.0)[0] == (greedy if greedy[-1] == END else [])


@pytest.mark.parametrize("size", [5, 40, 41, 700, 701])
def test_the_blockwise_shortlist_equals_top_k_even_among_ties(size):
    values = np.random.default_rng(size).integers(0, 60, (2, 3, size)).astype("float32")
    count = min(size, 12)
    flags = np.zeros((2, size), np.int32)
    # The second article bans what would be its first hypothesis's four best tokens.
    flags[1, np.argsort(-values[1, 0])[:4]] = Flag.BANNED
    wanted = np.argsort(-values * (flags == 0)[:, None], kind="stable")[..., :count]
    np.testing.assert_array_equal(_likeliest(tf.constant(values), flags, count), wanted)


def test_a_spellings_probabilities_of_being_copied_add_up_over_its_positions():
    random = np.random.default_rng(0)
    copied, copy_ids = random.random((3, 4, 7), np.float32), random.integers(0, 8, (3, 7), np.int32)
    wanted = copied @ (copy_ids[..., None] == [-1, *range(1, 8)])
    np.testing.assert_allclose(_sum_by_copy_id(tf.constant(copied), copy_ids), wanted, rtol=1e-6)
