"""The shortcut through the mean logit equals Keras's label smoothing over the whole softmax."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import qhg
from qhg.training import factory
from qhg.training.settings import TrainingSettings

SIZES = {"embedding_dim": 4, "hidden_dim": 3, "dropout": 0, "max_words": 16}


def model_and_batch(corpus, pairs, name):
    settings = TrainingSettings(model=name, label_smoothing=0.2, **SIZES).resolved()
    model, random = factory.new_model(corpus, settings), np.random.default_rng(0)
    model.set_weights([random.normal(0, 0.5, weight.shape) for weight in model.get_weights()])
    text = ([pair[part] for pair in pairs[:2]] for part in ("article", "headline"))
    return model, tf.nest.map_structure(tf.constant, model.preprocessor(*text))


@pytest.mark.parametrize("name", ["abs", "distraction", "seq2seq_flat", "daseq2seq"])
def test_it_adds_what_keras_adds_and_only_in_training(corpus, pairs, name):
    model, batch = model_and_batch(corpus, pairs, name)
    outputs, targets = model(batch), model.target_ids(batch).numpy()
    if hasattr(model, "words"):
        softmaxes = [(model.words.kernel, model.words.bias)]
    else:
        sides = ["question"] * bool(model.decoder.question_size) + ["generic"]
        softmaxes = [
            [getattr(model.decoder, f"{s}_{w}") for w in ("kernel", "bias")] for s in sides
        ]
    added, first = [], 0
    for kernel, bias in softmaxes:
        own = (first <= targets) & (targets < first + bias.shape[0])
        logits = outputs["word_inputs"].numpy()[own] @ kernel.numpy() + bias.numpy()
        wanted = keras.utils.to_categorical(targets[own] - first, bias.shape[0])
        smooth, plain = (
            keras.losses.categorical_crossentropy(wanted, logits, True, share) for share in (0.2, 0)
        )
        added, first = [*added, *(smooth - plain)], first + bias.shape[0]
    trained, measured = (
        model.compute_loss(batch, None, outputs, training=t) for t in (True, False)
    )
    assert_allclose(trained - measured, np.mean(added), atol=1e-5)
    assert abs(np.mean(added)) > 1e-3


def test_a_copied_words_logit_cannot_lower_the_loss_without_end(corpus, pairs):
    model, batch = model_and_batch(corpus, pairs, "daseq2seq_copy")
    copied = model.target_ids(batch).numpy()[batch["headline_copy_ids"] > 0]
    copied = copied[copied >= model.decoder.question_size] - model.decoder.question_size
    bias = model.decoder.generic_bias.numpy()
    bias[copied[0]] = -80
    model.decoder.generic_bias.assign(bias)
    with tf.GradientTape() as tape:
        loss = model.compute_loss(batch, y_pred=model(batch))
    gradients = tape.gradient(loss, [model.decoder.generic_bias, model.decoder.generic_kernel])
    assert all(isinstance(each, tf.Tensor) for each in gradients)
    assert gradients[0][copied[0]] <= 0


def test_a_share_of_one_is_refused(corpus):
    with pytest.raises(qhg.InputError, match="label_smoothing must be"):
        TrainingSettings(label_smoothing=1)
    with pytest.raises(qhg.InputError, match="label_smoothing must be"):
        qhg.DASeq2Seq(corpus.vocabulary, label_smoothing=1)
