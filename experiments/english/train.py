"""Trains the English model's adapters. Run it again after a stop, and it goes on from there.

python -m experiments.english.train --pairs=corpora/en/written-train.jsonl.gz \\
    --output=qhg/pretrained/en.keras
"""

import random
import statistics
from pathlib import Path

import keras
import more_itertools
import numpy as np
import tensorflow as tf
from absl import app, flags

import qhg
from experiments.english.pairs import support
from qhg.data.encoding import Example
from qhg.data.pairs import Pair
from qhg.files import PathLike, atomic_path
from qhg.io.readers import ARTICLE, HEADLINE, read_rows
from qhg.models.storage import save_for_use
from qhg.text.tokens import detokenize

BACKBONE = "google/flan-t5-base"

_BATCH_SIZE = 8
_BATCHES_SORTED_TOGETHER = 16
_STEPS_BETWEEN_SAVES, _SAVES_AVERAGED = 10, 3
_PEAK_RATE, _FINAL_RATE_SHARE, _WARMUP_SHARE = 0.0015, 0.02, 15 / 350


def train(pairs: PathLike, backbone: str, steps: int, stop: int, work: Path) -> qhg.T5HeadlineModel:
    """Plans one pass over the `steps` best supported batches, and takes `stop` of those steps."""
    rows = [
        (row.text(ARTICLE), row.text(HEADLINE)) for row in read_rows(pairs, [ARTICLE, HEADLINE])
    ]
    if (checkpoint := work / "state.keras").exists():
        model = keras.saving.load_model(checkpoint)
    else:
        keras.utils.set_random_seed(0)
        length = statistics.fmean(len(headline) for _, headline in rows)
        model = qhg.T5HeadlineModel(backbone, [qhg.Style("question", len(rows), True, length)])
        model.compile(_optimizer(steps), jit_compile=False)
    batches = _batches(model.preprocessor, rows, steps)
    signature = {
        name: tf.TensorSpec([None] * each.ndim, each.dtype) for name, each in batches[0].items()
    }
    left = batches[int(model.optimizer.iterations) : stop]
    for some in more_itertools.chunked(left, _STEPS_BETWEEN_SAVES):
        dataset = tf.data.Dataset.from_generator(some.__iter__, output_signature=signature)
        model.fit(dataset, steps_per_epoch=len(some), shuffle=False, verbose=2)
        with atomic_path(work / f"{int(model.optimizer.iterations):06}.npz") as scratch:
            np.savez(scratch, *(weight.numpy() for weight in model.trainable_weights))
        with atomic_path(checkpoint) as scratch:
            model.save(scratch)
    # A run that stops early ends at a high rate, and a mean of its last weights has less noise.
    last = [dict(np.load(file)) for file in sorted(work.glob("[0-9]*.npz"))[-_SAVES_AVERAGED:]]
    for number, weight in enumerate(model.trainable_weights):
        weight.assign(np.mean([saved[f"arr_{number}"] for saved in last], axis=0))
    return model


def _optimizer(steps: int) -> keras.optimizers.Optimizer:
    warmup = round(_WARMUP_SHARE * steps)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warmup, _FINAL_RATE_SHARE, warmup_target=_PEAK_RATE, warmup_steps=warmup
    )
    return keras.optimizers.Adam(rate, beta_2=0.98, global_clipnorm=1.0)


def _batches(
    preprocessor: qhg.SubwordPreprocessor, rows: list[tuple[str, str]], steps: int
) -> list[Example]:
    scored = []
    for article, headline in rows:
        example = preprocessor.encode_pair(Pair(article, headline, "question", [], []))
        if preprocessor.unknown.id not in example["headline"]:
            opening = detokenize([preprocessor.tokens[each] for each in example["article"]])
            scored.append((support(headline, opening), example))
    scored.sort(key=lambda each: -each[0])
    chosen, shuffler = [example for _, example in scored[: steps * _BATCH_SIZE]], random.Random(0)
    shuffler.shuffle(chosen)
    batches = []
    for pool in more_itertools.chunked(chosen, _BATCH_SIZE * _BATCHES_SORTED_TOGETHER):
        pool.sort(key=lambda example: len(example["headline"]))
        batches += list(map(preprocessor.batch, more_itertools.chunked(pool, _BATCH_SIZE)))
    shuffler.shuffle(batches)
    return batches


def main(_: list[str]) -> None:
    given = flags.FLAGS
    model = train(given.pairs, given.backbone, given.steps, given.stop, Path(given.work_dir))
    save_for_use(model, given.output)


if __name__ == "__main__":
    flags.DEFINE_string("pairs", None, "Articles with their questions.", required=True)
    flags.DEFINE_string("backbone", BACKBONE, "On Hugging Face, or a folder.")
    flags.DEFINE_integer("steps", 350, "Batches of 8; no pair is shown twice.", lower_bound=2)
    flags.DEFINE_integer("stop", 260, "Ends the run after this step.", lower_bound=1)
    flags.DEFINE_string("work_dir", "runs/english", "Keeps the run's progress.")
    flags.DEFINE_string("output", "runs/english/en.keras", "The finished model.")
    app.run(main)
