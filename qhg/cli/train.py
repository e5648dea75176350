"""Trains a model and keeps the one of lowest dev perplexity. The same command resumes a run.

A flag with no default takes the preset's value.
"""

import dataclasses
import logging
import os
import platform
import sys
import typing
from collections.abc import Container

from absl.flags import FlagValues

from qhg.cli import common
from qhg.data.corpus import Corpus
from qhg.training.settings import TrainingSettings

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    common.add(flags, "data_dir", str, None, "A folder made by `qhg prepare`.")
    common.add(flags, "model_dir", str, None, "The folder for the model, checkpoint and logs.")
    common.add(flags, "backend", ("tensorflow", "jax"), "tensorflow", "The Keras back end.")
    define_settings(flags)


def define_settings(flags: FlagValues, without: Container[str] = ()) -> None:
    for field in dataclasses.fields(TrainingSettings):
        if field.name not in without:
            kind = (*typing.get_args(field.type), field.type)[0]
            common.add(flags, field.name, kind, field.default, field.metadata["help"])


def settings_of(flags: FlagValues) -> dict[str, typing.Any]:
    names = (field.name for field in dataclasses.fields(TrainingSettings))
    return {name: flags[name].value for name in names if name in flags}


def prefer_fast_kernels() -> None:
    """TensorFlow leaves oneDNN off without AVX-512, where it still speeds training by a fifth."""
    if platform.machine() in ("x86_64", "AMD64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def run(flags: FlagValues) -> None:
    common.require(flags, "data_dir", "model_dir")
    settings = settings_of(flags)
    # Mistakes are reported before the seconds that TensorFlow takes to load.
    TrainingSettings(**settings)
    corpus = Corpus.load(flags.data_dir)
    prefer_fast_kernels()
    common.start_backend(flags.backend)
    from qhg.training.cluster import LostWorker
    from qhg.training.run import train

    try:
        train(corpus, flags.model_dir, **settings)
    except LostWorker as error:
        _log.warning("%s Waiting for it.", error)
        # TensorFlow cannot join a cluster twice in one process.
        given = flags.flags_into_string().splitlines()
        os.execv(sys.executable, [sys.executable, "-m", "qhg", "train", *filter(None, given)])
    print(f"The model is in {flags.model_dir}. Try `qhg generate --model_dir={flags.model_dir}`.")
