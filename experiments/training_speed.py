"""Times `model.fit` on real batches, and reports peak memory. Run it on an idle machine.

python -m experiments.training_speed --data_dir=data/zh --model=daseq2seq --preset=small
"""

import itertools
import resource
import time

import keras
from absl import app, flags

import qhg
from qhg.data.batches import Batches
from qhg.data.encoding import ExampleEncoder
from qhg.training import factory
from qhg.training.settings import MODELS, PRESETS, TrainingSettings

_DATA_DIR = flags.DEFINE_string("data_dir", None, "A prepared corpus.", required=True)
_MODEL = flags.DEFINE_enum("model", "daseq2seq", MODELS, "The model to time.")
_PRESET = flags.DEFINE_enum("preset", "small", list(PRESETS), "Its size.")
_STEPS = flags.DEFINE_integer("steps", 100, "Steps to time, after two that trace the graph.")


def main(_: list[str]) -> None:
    settings = TrainingSettings(model=_MODEL.value, preset=_PRESET.value).resolved()
    assert settings.batch_size
    corpus = qhg.Corpus.load(_DATA_DIR.value)
    model = factory.new_model(corpus, settings)
    model.compile(optimizer=keras.optimizers.Adam(global_clipnorm=5.0))
    pairs = itertools.islice(corpus.pairs("train"), 100 * settings.batch_size)
    batches = Batches(
        pairs, ExampleEncoder(corpus.vocabulary, model.max_words), settings.batch_size
    )

    ends: list[float] = []
    clock = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: ends.append(time.perf_counter())
    )
    steps = batches.dataset(seed=0).repeat().take(_STEPS.value + 2)
    model.fit(steps, callbacks=[clock], shuffle=False, verbose=0)
    speed = _STEPS.value * settings.batch_size / (ends[-1] - ends[1])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{speed:.1f} articles a second, {peak:.1f} GiB at the peak")


if __name__ == "__main__":
    app.run(main)
