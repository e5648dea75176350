"""Saving a trained model for use, and finding one again."""

import os
import tempfile
import zipfile
from importlib import resources
from pathlib import Path
from typing import Any

import keras
import numpy as np

import qhg
from qhg.errors import InputError
from qhg.files import PathLike, atomic_path
from qhg.models.base import HeadlineModel
from qhg.models.choice import ADAPTER_FILES
from qhg.models.word_model import WordModel

BUNDLED = "bundled"
BUNDLED_FILE = "zh.keras"
MODEL_FILE = "model.keras"

_WEIGHTS_MEMBER = "model.weights.h5"
# A matrix is rounded to steps of at most this share of its spread, which adds under 4% of noise.
_STEP_SHARE = 1 / 8


def model_class(name: str) -> type[WordModel]:
    return getattr(qhg if name == "DASeq2Seq" else qhg.baselines, name)


def load(path: PathLike | None = None) -> Any:
    """Returns the model in a `qhg train` folder or a `.keras` file; by default, the bundled one.

    "zh-large" and "en" name the larger Chinese model and the English one. Each downloads its
    backbone on first use.
    """
    if path is None or path == BUNDLED:
        with resources.as_file(resources.files("qhg.pretrained") / BUNDLED_FILE) as bundled:
            return load(bundled)
    file = Path(path, MODEL_FILE) if os.path.isdir(path) else Path(path)
    if path in ADAPTER_FILES and not file.is_file():
        return load(ADAPTER_FILES[str(path)])
    if not file.is_file():
        raise InputError(f"There is no trained model at {path}. Run `qhg train` first.")
    try:
        # Keras would fetch a name that looks like a URL; an absolute path never does.
        model = keras.saving.load_model(file.absolute(), compile=False, safe_mode=True)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{file} is damaged, or is not a qhg model.") from error
    if not isinstance(model, HeadlineModel):
        raise InputError(f"{file} is a Keras model, but not one of qhg's.")
    return model


def save_for_use(model: HeadlineModel, path: PathLike) -> None:
    """Saves atomically, and without the optimizer's state, which is twice the model's size.

    It computes in float32 however it was trained, since most CPUs are very slow at anything else.
    """
    bare = type(model).from_config(model.get_config() | {"dtype": "float32"})
    for copy, weight in zip(bare.weights, model.weights, strict=True):
        copy.assign(weight.numpy())  # One at a time, as a backbone can fill the memory.
    with atomic_path(path) as scratch:
        bare.save(scratch)


def shrink(source: PathLike, target: PathLike) -> None:
    """Rewrites what `save_for_use` saved, with weights rounded and compressed to a byte or so."""
    model = load(source)
    if isinstance(model, WordModel):
        half = type(model).from_config(model.get_config() | {"dtype": "float16"})
        half.set_weights([_rounded(weight) for weight in model.get_weights()])
    else:
        half = model
        for weight in model.saved_weights:
            weight.assign(_rounded(weight.numpy()))
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(source) as archive,
        atomic_path(target) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as shrunk,
    ):
        half.save_weights(weights := Path(folder, _WEIGHTS_MEMBER))
        for name in archive.namelist():
            shrunk.writestr(
                name, weights.read_bytes() if name == weights.name else archive.read(name)
            )


def _rounded(weight: np.ndarray) -> np.ndarray:
    if weight.ndim != 2 or not weight.std():
        return weight
    # A power of two leaves float16's last bits at 0, where the compression finds them.
    step = 2 ** np.floor(np.log2(_STEP_SHARE * weight.std()))
    return np.round(weight / step) * step
