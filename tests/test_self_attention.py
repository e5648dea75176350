"""That β can learn, and that stored models keep the scaling that they were trained with."""

import json
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import qhg
from qhg import layers
from qhg.models.loss import normalized_entropy
from qhg.training.settings import TrainingSettings

LAYERS = {"global": layers.GlobalSelfAttention, "distributed": layers.DistributedSelfAttention}


def weigh(layer, states, mask):
    summary = [states[:, 0]] * isinstance(layer, layers.GlobalSelfAttention)
    return layer(states, *summary, mask)


@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16"])
@pytest.mark.parametrize("width", [256, 1200])
@pytest.mark.parametrize("attention", LAYERS)
def test_a_shared_vector_and_a_grown_kernel_do_not_saturate_beta(attention, width, dtype):
    random, layer = np.random.default_rng(0), LAYERS[attention](dtype=dtype)
    shared, own = random.choice([-0.8, 0.8], width), random.normal(0, 0.1, (3, 6, width))
    states = tf.constant(shared + own, tf.float32)
    mask = np.arange(6) < np.array([[6], [2], [1]])
    layer.build(states.shape)
    # The worst case: a huge kernel that points straight at the first article's third sentence.
    layer.kernel.assign(100 * np.outer(own[0, 2], shared))
    with tf.GradientTape() as tape:
        tape.watch(states)
        beta = weigh(layer, states, mask)[1]
        chosen = tf.reduce_sum(beta[:, 0])
    assert np.argmax(beta[0]) == 2 and 1.3 / 6 < beta[0, 2] < 0.9 and np.max(beta[1]) < 0.9
    for gradient in tape.gradient(chosen, [states, layer.kernel]):
        assert np.isfinite(gradient).all() and np.any(gradient)


def key_sentence_task(random, articles):
    """Each of 6 sentences has one of 8 topics. One is marked, and its topic is the answer."""
    topics = random.permuted(np.tile(np.arange(8), (articles, 1)), axis=1)[:, :6]
    keys = random.integers(6, size=articles)
    sentences = topics + 8 * (np.arange(6) == keys[:, None])
    return sentences, keys, topics[np.arange(articles), keys]


def learn_key_sentences(attention, seed=0, width=64):
    """Returns the held-out shares of keys found and of right answers.

    The states stand in for an encoder's: nine tenths of their energy is one shared vector.
    """
    keras.utils.set_random_seed(seed)
    random = np.random.default_rng(seed)
    shared, topics, mark = (random.normal(size=(rows, width)) for rows in (1, 8, 1))
    state_of = 0.6 * shared + 0.18 * np.vstack([topics, topics + mark])
    states, mask = keras.Input((6, width)), keras.Input((6,), dtype="bool")
    pooled, beta = keras.ops.mean(states, axis=1), keras.ops.cast(mask, "float32") / 6
    if attention:
        summary = [pooled] * (attention == "global")
        pooled, beta = LAYERS[attention]()(states, *summary, mask)
    # To a random classifier the mark is noise, and β can settle on avoiding the key.
    logits = keras.layers.Dense(8, kernel_initializer="zeros")(pooled)
    model = keras.Model([states, mask], logits)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.01), loss, steps_per_execution=50)

    def inputs(sentences):
        return [state_of[sentences].astype(np.float32), np.ones(sentences.shape, bool)]

    sentences, _, answers = key_sentence_task(random, 32 * 300)
    model.fit(inputs(sentences), answers, batch_size=32, shuffle=False, verbose=0)
    sentences, keys, answers = key_sentence_task(random, 500)
    beta, logits = keras.Model([states, mask], [beta, logits])(inputs(sentences))
    return np.mean(np.argmax(beta, axis=1) == keys), np.mean(np.argmax(logits, axis=1) == answers)


def test_both_attentions_find_a_key_sentence_at_a_random_place_and_beat_none():
    _, without = learn_key_sentences(None)
    for attention in LAYERS:
        found, right = learn_key_sentences(attention)
        assert found >= 0.9 and right > without + 0.3


def test_entropy_is_1_for_even_weights_and_0_for_one_hot_and_skips_single_sentences():
    beta = np.array([[0.5, 0.5, 0], [0, 1, 0], [1, 0, 0]], np.float32)
    entropy, weights = normalized_entropy(beta, np.arange(3) < np.array([[2], [3], [1]]))
    assert_allclose([entropy, weights], [[1, 0, 0], [1, 1, 0]], atol=1e-6)


@pytest.mark.parametrize("attention", LAYERS)
def test_the_flag_turns_either_attentions_scaling_off(corpus, attention):
    def scaling(**settings):
        model = qhg.DASeq2Seq(corpus.vocabulary, attention, True, 2, 2, **settings)
        return type(model).from_config(model.get_config()).sentence_attention.scaling

    assert scaling() == scaling(scale_self_attention=True) == "normalized"
    assert scaling(scale_self_attention=False) == "none"
    with pytest.raises(qhg.InputError, match="must be one of"):
        scaling(score_scaling="cosine")


@pytest.mark.parametrize(
    ("attention", "scaled", "kept"),
    [("distributed", True, "sqrt"), ("distributed", False, "none"), ("global", True, "none")],
)
def test_what_was_stored_without_a_scaling_keeps_its_own(corpus, attention, scaled, kept):
    config = qhg.DASeq2Seq(corpus.vocabulary, attention, True, 2, 2).get_config()
    del config["score_scaling"]
    old = config | {"format_version": 2, "scale_self_attention": scaled}
    assert qhg.DASeq2Seq.from_config(old).sentence_attention.scaling == kept

    old_layer = {"scaled": scaled} if attention == "distributed" else {}
    assert LAYERS[attention].from_config(old_layer).scaling == kept

    with np.load(Path(__file__).with_name("stored") / "v2/run/checkpoint.npz") as archive:
        earlier = json.loads(str(archive["progress"]))["settings"]
    earlier |= {"self_attention": attention, "scale_self_attention": scaled}
    asked = TrainingSettings(**earlier)
    for _ in range(2):  # The first resumption stores the scaling, and the second finds it.
        settings, earlier = asked.resuming(earlier)
        assert settings.score_scaling == kept and not settings.differences(earlier)
        earlier = vars(settings)
