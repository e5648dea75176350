"""Trains the critic on verdicts."""

import itertools
import random
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf
from sklearn.decomposition import PCA

import qhg
from experiments.bundled.measuring import Pools
from qhg.generation.critic import VERDICTS, Critic

_WORDS, _VECTOR_DIM = 20_000, 48
_EPOCHS, _RATE = 6, 0.003
# Too few headlines get these verdicts to learn them apart.
_COUNTED_AS = {"statement": "broken", "stock": "off"}


def train(model: qhg.DASeq2Seq, batches: Sequence[Pools], seed: int = 0) -> Critic:
    """Its word vectors are the main components of `model`'s, and stay as they are."""
    keras.utils.set_random_seed(seed)
    critic = Critic(model.vocabulary.words[:_WORDS], _VECTOR_DIM)
    rows = critic.rows_of(model.vocabulary.words)
    examples = [(inputs_of(pools, rows), *_targets(pools.verdicts)) for pools in batches]
    critic(examples[0][0])
    vectors = PCA(_VECTOR_DIM, random_state=seed).fit_transform(model.embedding.table[:_WORDS])
    critic.embedding.set_weights([vectors / vectors.std() / 2])
    critic.embedding.trainable = False

    rate = keras.optimizers.schedules.CosineDecay(_RATE, _EPOCHS * len(examples))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    critic.compile(keras.optimizers.AdamW(rate, weight_decay=0.1), loss)
    signature = tf.nest.map_structure(_open_spec, examples[0])
    epochs = (random.sample(examples, len(examples)) for _ in range(_EPOCHS))
    stream = list(itertools.chain(*epochs))
    dataset = tf.data.Dataset.from_generator(lambda: stream, output_signature=signature)
    critic.fit(dataset, steps_per_epoch=len(stream), verbose=0, shuffle=False)
    return critic


def inputs_of(pools: Pools, rows: np.ndarray) -> dict[str, np.ndarray]:
    """`rows` is the critic's row for each of the model's words."""
    measures = pools.measures
    ids = {"words": rows[measures.words], "article": rows[pools.article]}
    return ids | {"cues": measures.cues, "topic": measures.topic}


def _targets(verdicts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    numbers = {
        name: VERDICTS.index(_COUNTED_AS.get(name, name)) for name in (*VERDICTS, *_COUNTED_AS)
    }
    targets = np.vectorize(lambda verdict: numbers.get(verdict, 0))(verdicts)
    return targets, (verdicts != "").astype(np.float32)


def _open_spec(array: np.ndarray) -> tf.TensorSpec:
    fixed = array.shape[3:]
    return tf.TensorSpec([None] * (array.ndim - len(fixed)) + list(fixed), array.dtype)
