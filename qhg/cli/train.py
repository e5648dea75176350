"""Trains a model and keeps the version with the lowest dev perplexity.

Run the same command again to resume. Flags with no default take their value from --preset.
"""

import dataclasses
import logging
import os
import sys
import typing
from collections.abc import Container

from absl.flags import FlagValues

from qhg.cli import options, runtime
from qhg.cli.options import add
from qhg.data.corpus import Corpus
from qhg.training.settings import TrainingSettings

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    add(flags, "data_dir", str, None, "Corpus folder written by `qhg prepare`.")
    add(flags, "model_dir", str, None, "Folder for the model, checkpoint and logs.")
    add(flags, "backend", ("tensorflow", "jax"), "tensorflow", "Keras back end.")
    define_settings(flags)


def define_settings(flags: FlagValues, without: Container[str] = ()) -> None:
    for field in dataclasses.fields(TrainingSettings):
        if field.name not in without:
            kind = (*typing.get_args(field.type), field.type)[0]
            add(flags, field.name, kind, field.default, field.metadata["help"])


def settings_of(flags: FlagValues) -> dict[str, typing.Any]:
    names = (field.name for field in dataclasses.fields(TrainingSettings))
    return {name: flags[name].value for name in names if name in flags}


def run(flags: FlagValues) -> None:
    options.require(flags, "data_dir", "model_dir")
    settings = settings_of(flags)
    # Mistakes are reported before the seconds that TensorFlow takes to load.
    TrainingSettings(**settings)
    corpus = Corpus.load(flags.data_dir)
    runtime.prefer_fast_kernels()
    runtime.start_backend(flags.backend)
    from qhg.training.cluster import LostWorker
    from qhg.training.run import train

    try:
        train(corpus, flags.model_dir, **settings)
    except LostWorker as error:
        _log.warning("%s Waiting for it to restart.", error)
        # TensorFlow cannot join a cluster twice in one process.
        given = flags.flags_into_string().splitlines()
        os.execv(sys.executable, [sys.executable, "-m", "qhg", "train", *filter(None, given)])
    print(f"The model is in {flags.model_dir}. Try `qhg generate --model_dir={flags.model_dir}`.")
