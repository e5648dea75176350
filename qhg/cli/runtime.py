"""Sets up the process for a command: threads, garbage collection and the Keras back end."""

import atexit
import gc
import importlib.util
import os
import platform
from typing import Any

from qhg.errors import InputError

_STANDARD_ERROR = 2


def prefer_fast_kernels() -> None:
    """TensorFlow leaves oneDNN off without AVX-512, where it still speeds training by a fifth."""
    if platform.machine() in ("x86_64", "AMD64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def limit_threads(count: int) -> None:
    """Holds for libraries not yet started and for child processes, unless the user set a limit."""
    for name in ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
        os.environ.setdefault(name, str(count))


def collect_garbage_rarely() -> None:
    # Importing and tracing make millions of lasting objects, which Python would sweep many times.
    gc.set_threshold(100_000)
    # It would sweep them for a second more on the way out.
    atexit.register(gc.freeze)


def start_backend(name: str = "tensorflow") -> None:
    """Imports it quietly. Its start-up notes are about hardware, not the user's work."""
    if not importlib.util.find_spec(name):
        raise InputError(f"The {name} back end is not installed. Run `pip install {name}`.")
    os.environ["KERAS_BACKEND"] = name
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow would otherwise claim all of a GPU's memory at once.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    collect_garbage_rarely()
    # Some of the notes ignore the log level, and go straight to the file descriptor.
    with open(os.devnull, "w") as nowhere, os.fdopen(os.dup(_STANDARD_ERROR), "w") as usual:
        os.dup2(nowhere.fileno(), _STANDARD_ERROR)
        try:
            importlib.import_module(name)
        finally:
            os.dup2(usual.fileno(), _STANDARD_ERROR)


def load_model(path: str) -> Any:
    start_backend()
    from qhg.models.storage import load

    return load(path)
