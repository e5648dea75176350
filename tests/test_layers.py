"""Equations 7 to 19 against NumPy, and the packed encoder against Keras's own GRU."""

import keras
import numpy as np
import numpy_paper
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from qhg import layers
from qhg.data.encoding import stack_padded
from qhg.layers.self_attention import SCALINGS
from qhg.text.vocabulary import EOD_ID, EOS_ID

DIM, HIDDEN = 5, 4
SENTENCE_LENGTHS = [[3, 1, 6, 2], [4], [2, 7]]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def normal(random, *shape):
    return random.normal(size=shape).astype(np.float32)


def enlarge_weights(layer, random):
    """Near zero every activation is linear, which would hide a misplaced one."""
    layer.set_weights([0.6 * normal(random, *weight.shape) for weight in layer.weights])
    return layer


def word_ids():
    rows = [[i for n in lengths for i in [9] * (n - 1) + [EOS_ID]] for lengths in SENTENCE_LENGTHS]
    rows[0][-2:] = [EOS_ID, EOD_ID]
    return stack_padded([np.array(row, np.int32) for row in rows])


def sentences_of(vectors, lengths):
    ends = np.cumsum(lengths)
    return [vectors[end - length : end] for end, length in zip(ends, lengths, strict=True)]


@pytest.fixture
def encoder(random):
    layer = layers.HierarchicalEncoder(HIDDEN)
    layer.build((None, None, DIM))
    return enlarge_weights(layer, random)


@pytest.fixture
def padded_states(random):
    mask = np.arange(4) < np.array([[4], [1], [2]])
    return normal(random, 3, 4, 6), mask


def test_equation_7_at_both_levels(encoder, random):
    ids = word_ids()
    vectors = normal(random, *ids.shape, DIM)
    encoded = encoder(vectors, ids)
    for row, lengths in enumerate(SENTENCE_LENGTHS):
        words, states, summary = numpy_paper.encode(encoder, sentences_of(vectors[row], lengths))
        assert_allclose(encoded["word_states"][row, : sum(lengths)], words, atol=1e-5)
        assert_allclose(encoded["sentence_states"][row, : len(lengths)], states, atol=1e-5)
        assert_allclose(encoded["summary"][row], summary, atol=1e-5)
        assert np.sum(encoded["sentence_mask"][row]) == len(lengths)


def keras_twin(forward, backward):
    cell = keras.layers.GRU(HIDDEN, reset_after=False, return_sequences=True, return_state=True)
    twin = keras.layers.Bidirectional(cell)
    twin.build((None, None, forward.kernel.shape[0]))
    for ours, theirs in ((forward, twin.forward_layer), (backward, twin.backward_layer)):
        recurrent = np.hstack([ours.gate_kernel.numpy(), ours.state_kernel.numpy()])
        theirs.set_weights([ours.kernel.numpy(), recurrent, ours.bias.numpy()])
    return twin


def run_padded(twin, sequences):
    lengths = [len(sequence) for sequence in sequences]
    padded = tf.stack([tf.pad(s, [(0, max(lengths) - len(s)), (0, 0)]) for s in sequences])
    states, *last = twin(padded, mask=tf.sequence_mask(lengths))
    return tf.boolean_mask(states, tf.sequence_mask(lengths)), tf.concat(last, axis=-1)


@pytest.mark.parametrize("compiled", [lambda function: function, tf.function])
def test_packed_encoder_equals_padded_keras_gru_in_outputs_and_gradients(encoder, random, compiled):
    ids = word_ids()
    vectors = tf.Variable(normal(random, *ids.shape, DIM))
    word_twin = keras_twin(encoder.word_forward, encoder.word_backward)
    sentence_twin = keras_twin(encoder.sentence_forward, encoder.sentence_backward)

    def packed():
        encoded = encoder(vectors, ids)
        words = tf.boolean_mask(encoded["word_states"], ids > 0)
        states = tf.boolean_mask(encoded["sentence_states"], encoded["sentence_mask"])
        return words, states, encoded["summary"]

    def padded():
        rows = enumerate(SENTENCE_LENGTHS)
        sentences = [s for row, lengths in rows for s in sentences_of(vectors[row], lengths)]
        words, ends = run_padded(word_twin, sentences)
        return words, *run_padded(sentence_twin, tf.split(ends, list(map(len, SENTENCE_LENGTHS))))

    def with_gradients(run, weights):
        with tf.GradientTape() as tape:
            outputs = run()
            loss = sum(tf.reduce_sum(tf.sin(3 * output)) for output in outputs)
        return outputs, tape.gradient(loss, [vectors, *weights])

    ours, (by_input, *by_weight) = compiled(lambda: with_gradients(packed, encoder.weights))()
    theirs, expected = with_gradients(padded, word_twin.weights + sentence_twin.weights)
    gradients = [by_input]
    for at in range(0, len(by_weight), 4):
        kernel, gate_kernel, state_kernel, bias = by_weight[at : at + 4]
        gradients += [kernel, np.hstack([gate_kernel, state_kernel]), bias]
    for got, wanted in zip([*ours, *gradients], [*theirs, *expected], strict=True):
        assert_allclose(got, wanted, atol=1e-4)


def assert_pooled(outputs, states, mask, scores_of):
    for row, (pooled, beta) in enumerate(zip(*outputs, strict=True)):
        real = states[row, mask[row]]
        expected_pooled, expected_beta = numpy_paper.pool(real, scores_of(row, real))
        assert_allclose(pooled, expected_pooled, atol=1e-5)
        assert_allclose(beta[: len(real)], expected_beta, atol=1e-5)
        assert not np.any(beta[len(real) :])


@pytest.mark.parametrize("scaling", SCALINGS)
def test_equations_8_9_and_10(padded_states, random, scaling):
    states, mask = padded_states
    summary, layer = normal(random, 3, 6), layers.GlobalSelfAttention(scaling)
    layer.build(states.shape)
    kernel = enlarge_weights(layer, random).kernel.numpy()

    def scores(row, real):
        return numpy_paper.global_scores(real, summary[row], kernel, scaling)

    assert_pooled(layer(states, summary, mask), states, mask, scores)


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("similarity", ["bilinear", "dot", "tanh"])
def test_equations_11_and_12(padded_states, random, similarity, scaling):
    states, mask = padded_states
    layer = layers.DistributedSelfAttention(similarity, scaling=scaling)
    layer.build(states.shape)
    enlarge_weights(layer, random)
    kernel = np.eye(6) if similarity == "dot" else layer.kernel.numpy()
    activation = np.tanh if similarity == "tanh" else np.positive

    def scores(row, real):
        return numpy_paper.distributed_scores(real, kernel, scaling, activation)

    assert_pooled(layer(states, mask), states, mask, scores)


def test_equations_13_to_19(padded_states, random):
    states, mask = padded_states
    previous, initial = normal(random, 3, 4, DIM), normal(random, 3, 6)
    targets = np.array([[0, 5, 2, 9], [3, 1, -1, -1], [8, 8, 0, -1]], np.int32)
    decoder = layers.VocabularyGateDecoder(question_size=3, generic_size=7)
    decoder.build(previous.shape, initial.shape)
    encoded = {"sentence_states": tf.constant(states), "sentence_mask": tf.constant(mask)}
    forced = enlarge_weights(decoder, random)(previous, targets, initial, encoded)

    state, free = decoder.start(initial), []
    for vectors in np.split(previous, 4, axis=1):
        probabilities, state = decoder.step(state, vectors, encoded)
        free.append(probabilities[:, 0])
    for row in range(3):
        steps = numpy_paper.decode(decoder, previous[row], initial[row], states[row, mask[row]])
        for step, (alpha, tau, output) in enumerate(steps):
            target = targets[row, step]
            assert_allclose(forced["attention"][row, step, : len(alpha)], alpha, atol=1e-5)
            assert_allclose(np.exp(forced["gate_log_probabilities"][row, step, 0]), tau, atol=1e-5)
            assert_allclose(free[step][row], output, atol=1e-5)
            expected = np.log(output[target]) if target >= 0 else 0
            assert_allclose(forced["log_likelihood"][row, step], expected, atol=1e-4)


@pytest.mark.parametrize("weigher", [layers.GlobalSelfAttention, layers.DistributedSelfAttention])
def test_layers_fit_and_reload_inside_a_users_own_model(weigher, tmp_path):
    ids = keras.Input((None,), dtype="int32")
    encoded = layers.HierarchicalEncoder(HIDDEN)(keras.layers.Embedding(10, DIM)(ids), ids)
    summary = [encoded["summary"]] * (weigher is layers.GlobalSelfAttention)
    pooled, _ = weigher()(encoded["sentence_states"], *summary, encoded["sentence_mask"])
    model = keras.Model(ids, keras.layers.Dense(1)(pooled))
    model.compile(keras.optimizers.Adam(0.02), "mse")
    losses = model.fit(word_ids(), np.array([1.0, -1, 0]), epochs=10, verbose=0).history["loss"]
    assert losses[-1] < losses[0]

    model.save(tmp_path / "own.keras")
    reloaded = keras.saving.load_model(tmp_path / "own.keras")
    assert_allclose(reloaded(word_ids()), model(word_ids()), atol=1e-6)
