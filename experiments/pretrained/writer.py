"""Teaches a model's writer the questions of each article, in one pass."""

from pathlib import Path
from types import ModuleType

import keras

from experiments.pretrained import batches, fitting
from qhg.data.encoding import Example
from qhg.models.storage import save_for_use
from qhg.models.transformer.adapted_model import AdaptedModel

_ARTICLES_IN_A_BATCH = 8
_RATE = 0.0015


def train(recipe: ModuleType, corpus_dir: Path, backbone: str, dtype: str, to: Path) -> None:
    """`recipe` is the module `chinese` or `english`."""
    keras.utils.set_random_seed(0)
    taught, dev = (recipe.questions(corpus_dir, split) for split in ("train", "dev"))
    model: AdaptedModel = recipe.new_model(backbone, batches.style_of(taught), dtype)

    def examples_of(rows: list[tuple[str, list[str]]]) -> list[Example]:
        examples = []
        for article, headlines in rows:
            own = (batches.encoded(model.preprocessor, article, each) for each in headlines)
            if kept := list(filter(recipe.is_teachable, own)):
                examples.append(batches.packed(kept))
        return examples

    examples = examples_of(list(taught.items()))
    model = recipe.fitted_to(model, examples)
    training, measuring = (
        batches.batches(model.preprocessor, rows, _ARTICLES_IN_A_BATCH)
        for rows in (examples[: recipe.ARTICLES], examples_of(list(dev.items())))
    )
    fitting.fit(model, training, measuring, _RATE, to.with_suffix(".npz"))
    save_for_use(model, to)
