"""Everything that a run needs to go on exactly where it stopped, in one NumPy archive."""

import dataclasses
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qhg.errors import InputError
from qhg.files import atomic_path, check_format_version

FORMAT_VERSION = 2


@dataclasses.dataclass
class Progress:
    """Where a run stands. Batches follow from the seed and the epoch, so `batch` is a position.

    Attributes:
        corpus: the fingerprint of the corpus being trained on.
        processor_seconds: CPU time in training steps, which other programs do not lengthen.
        history: the figures of each evaluation so far.
    """

    corpus: str
    settings: dict[str, Any]
    epoch: int = 0
    batch: int = 0
    training_seconds: float = 0.0
    processor_seconds: float = 0.0
    best_perplexity: float | None = None
    history: list[dict[str, float]] = dataclasses.field(default_factory=list)

    def epochs_since_best(self) -> int:
        """An evaluation within an epoch is left out, as an unbroken run would not have made it."""
        whole = [each["dev_perplexity"] for each in self.history if each["epoch"] % 1 == 0]
        return len(whole) - 1 - int(np.argmin(whole)) if whole else 0


def save_checkpoint(path: Path, progress: Progress, variables: Sequence[Any]) -> None:
    header = json.dumps({"format_version": FORMAT_VERSION, **dataclasses.asdict(progress)})
    with atomic_path(path) as scratch:
        np.savez(scratch, *(variable.numpy() for variable in variables), progress=np.array(header))


def read_progress(path: Path) -> Progress:
    (header,) = _read(path, ["progress"])
    stored = json.loads(str(header))
    check_format_version(stored, FORMAT_VERSION, str(path))
    del stored["format_version"]
    return Progress(**stored)


def restore_variables(path: Path, variables: Sequence[Any]) -> None:
    stored = _read(path, [f"arr_{index}" for index in range(len(variables))])
    for variable, values in zip(variables, stored, strict=True):
        variable.assign(values)


def _read(path: Path, names: Sequence[str]) -> list[np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return [archive[name] for name in names]
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
        raise InputError(f"{path} is damaged. Train into another model_dir.") from error
