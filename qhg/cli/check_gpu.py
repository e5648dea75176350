"""Trains and decodes a few steps on the GPU on each path, and compares the results with the CPU's.

The data is made up. Rates are in articles per second. It fails if a path stops or disagrees.
"""

import functools
import importlib.util
import logging
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from absl.flags import FlagValues
from tabulate import tabulate

from qhg.cli import options, runtime
from qhg.cli.options import add
from qhg.errors import InputError
from qhg.training.device_paths import PATHS, DevicePath, Outcome, differences
from qhg.training.settings import PRESETS

_COLUMNS = ("Path", "Training", "on the CPU", "Decoding", "on the CPU", "Difference", "Result")

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    add(flags, "paths", list, None, f"What to check, by default all of: {', '.join(PATHS)}.")
    add(flags, "preset", tuple(PRESETS), "small", "Model size.")
    add(flags, "allow_cpu", bool, False, "Without a GPU, run the same paths on the CPU.")


def run(flags: FlagValues) -> None:
    names = options.listed(flags.paths or PATHS)
    if unknown := [name for name in names if name not in PATHS]:
        raise InputError(f"Unknown path {unknown[0]!r}. Choose from: {', '.join(PATHS)}.")
    backends = {PATHS[name].backend for name in names}
    gpus = {each: _in_new_process(_find_gpu, each) for each in sorted(backends)}
    if not any(gpus.values()) and not flags.allow_cpu:
        raise InputError(
            "No GPU was found. On Linux, `pip install 'tensorflow[and-cuda]'` adds CUDA's "
            "libraries. To run the same paths on the CPU, pass --allow_cpu."
        )
    for backend, gpu in gpus.items():
        print(f"{backend}: {gpu or 'no GPU was found'}")

    @functools.cache
    def trial(path: DevicePath, on_gpu: bool) -> Outcome:
        return _in_new_process(_trial, path, flags.preset, on_gpu)

    rows: list[list[Any]] = []
    for name in names:
        path, on_gpu = PATHS[name], bool(gpus[PATHS[name].backend])
        if not importlib.util.find_spec(path.backend) or not (on_gpu or flags.allow_cpu):
            rows.append([name, *[None] * 5, "skipped"])
            continue
        _log.info("Checking %s.", name)
        try:
            rows.append([name, *_compare(trial(path, on_gpu), trial(path.plain(), False), path)])
        except Exception as error:  # Whatever stops one path, the others are still worth knowing.
            _log.warning("%s stopped. %s", name, error)
            rows.append([name, *[None] * 5, "FAILED: stopped"])
    print(tabulate(rows, _COLUMNS, floatfmt=("", ".1f", ".1f", ".1f", ".1f", ".1e")))
    if failed := [row[0] for row in rows if row[-1].startswith("FAILED")]:
        raise InputError(f"These paths failed: {', '.join(failed)}.")


def _compare(found: Outcome, expected: Outcome, path: DevicePath) -> list[Any]:
    gaps = differences(found, expected)
    wrong = [name for name, gap in gaps.items() if gap > path.tolerance]
    rates = found.training_rate, expected.training_rate, found.decoding_rate, expected.decoding_rate
    return [*rates, max(gaps.values()), f"FAILED: {', '.join(wrong)} differ" if wrong else "ok"]


def _in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """A process chooses its back end and devices once, and a bad driver can crash it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _find_gpu(backend: str) -> str | None:
    if not importlib.util.find_spec(backend):
        return None
    runtime.start_backend(backend)
    library = importlib.import_module(backend)
    if backend == "jax":
        device = library.devices()[0]
        return None if device.platform == "cpu" else device.device_kind
    for gpu in library.config.list_physical_devices("GPU"):
        return library.config.experimental.get_device_details(gpu).get("device_name", gpu.name)
    return None


def _trial(path: DevicePath, preset: str, on_gpu: bool) -> Outcome:
    if not on_gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
        os.environ["JAX_PLATFORMS"] = "cpu"
    runtime.start_backend(path.backend)
    from qhg.training.trial import run_trial

    try:
        return run_trial(path, preset)
    except Exception as error:
        # Unpickling TensorFlow's own errors would load it in the first process.
        raise RuntimeError(f"{type(error).__name__}: {error}") from None
