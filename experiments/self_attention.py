"""Whether β learns: trains for a few steps, then measures β and the kernel's gradient on dev.

python -m experiments.self_attention --data_dir=data/zh --preset=small --steps=300
"""

import json
import logging
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from absl import app, flags

from qhg.cli import train
from qhg.data.corpus import Corpus
from qhg.training import factory
from qhg.training.settings import TrainingSettings

FLAGS = flags.FLAGS
flags.DEFINE_string("data_dir", None, "A prepared corpus with a dev split.", required=True)
flags.DEFINE_integer("steps", 300, "Training steps for each attention.", lower_bound=1)
flags.DEFINE_list("attentions", ["global", "distributed"], "The attentions to train.")
train.define_settings(FLAGS, without=("self_attention", "init_from", "max_minutes", "strategy"))


def trained(corpus: Corpus, settings: TrainingSettings) -> Any:
    keras.utils.set_random_seed(settings.seed)
    model = factory.new_model(corpus, settings)
    factory.compile_model(model, settings, FLAGS.steps)
    with tempfile.TemporaryDirectory() as scratch:
        factory.initialize_embeddings(model, corpus, settings, Path(scratch, "word2vec.bin"))
    batches = corpus.dataset("train", settings.batch_size or 0, max_words=model.max_words)
    model.fit(batches.repeat().take(FLAGS.steps), shuffle=False, verbose=0)
    return model


def measure(model: Any, corpus: Corpus) -> dict[str, float]:
    """Articles of one sentence are left out, since their β is always 1."""
    batches = corpus.dataset("dev", 16, max_words=model.max_words)

    @tf.function(input_signature=[batches.element_spec], autograph=False)
    def read(batch: Any) -> Any:
        with tf.GradientTape() as tape:
            outputs = model(batch)
            loss = model.compute_loss(batch, y_pred=outputs)
        gradient = tape.gradient(loss, model.sentence_attention.kernel.value)
        counts = tf.math.count_nonzero(outputs["sentence_mask"], axis=-1)
        return tf.reduce_max(outputs["importance"], axis=-1), counts, tf.norm(gradient)[None]

    model.reset_metrics()
    greatest, counts, norms = map(np.concatenate, zip(*map(read, batches), strict=True))
    logged = model.get_metrics_result()
    return {
        "kernel_gradient_norm": float(np.median(norms)),
        "greatest_beta": float(np.median(greatest[counts > 1])),
        "times_even_share": float(np.median((greatest * counts)[counts > 1])),
        **{name: float(logged[name]) for name in ("beta_entropy", "perplexity")},
    }


def main(_: list[str]) -> None:
    logging.getLogger("gensim").setLevel(logging.WARNING)
    corpus = Corpus.load(FLAGS.data_dir)
    for attention in FLAGS.attentions:
        settings = TrainingSettings(**train.settings_of(FLAGS), self_attention=attention).resolved()
        print(attention, json.dumps(measure(trained(corpus, settings), corpus)), flush=True)


if __name__ == "__main__":
    app.run(main)
