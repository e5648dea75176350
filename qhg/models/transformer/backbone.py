"""Finds a pretrained checkpoint, on Hugging Face or in a folder, and reads it. Any kind will do."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import safetensors
from huggingface_hub import errors

from qhg.errors import InputError

# Names a folder that holds checkpoints under their own names, such as flan-t5-base.
FOLDER_VARIABLE = "QHG_BACKBONE_DIR"

_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"


class Backbone:
    """A checkpoint's files. A model stores `get_config()`, and so finds the same ones again.

    Args:
        name: a folder, or a repository on Hugging Face.
        revision: the repository's commit. With it, files in the cache need no network.
        checksum: what `verify` must find.
    """

    def __init__(self, name: str, revision: str | None = None, checksum: str | None = None) -> None:
        # A model that came from the hub is not led astray by a folder that shares the name.
        is_folder = os.path.isabs(name) or (not revision and os.path.isdir(name))
        self.name = os.path.abspath(name) if is_folder else name
        self.revision, self.checksum = revision, checksum
        self._folder = Path(self.name) if is_folder else None
        copies = os.environ.get(FOLDER_VARIABLE)
        if copies and (copy := Path(copies, Path(self.name).name)).is_dir():
            self._folder = copy
        self._config_file = self.file("config.json")
        if not self._folder:
            self.revision = self._config_file.parent.name
        with self.reading():
            self.config: dict[str, Any] = dict(json.loads(self._config_file.read_bytes()))

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "revision": self.revision, "checksum": self.checksum}

    def require(self, *kinds: str) -> str:
        """Returns the checkpoint's `model_type`, if it is one of `kinds`."""
        if (kind := self.config.get("model_type")) not in kinds:
            wanted = " or ".join(kinds)
            raise InputError(f"The backbone {self.name} is of type {kind}, and must be {wanted}.")
        return str(kind)

    def file(self, name: str) -> Path:
        """Downloads it, unless it is in the folder or in Hugging Face's cache."""
        if found := self._find(name):
            return found
        if self._folder and not self._folder.is_dir():
            raise InputError(
                f"The backbone's folder {self._folder} is gone. Set {FOLDER_VARIABLE} to the "
                f"folder that now holds {self._folder.name}."
            )
        raise InputError(f"The backbone {self._folder or self.name} has no {name}.")

    def _find(self, name: str) -> Path | None:
        if self._folder:
            return path if (path := self._folder / name).is_file() else None
        try:
            cached = huggingface_hub.try_to_load_from_cache(self.name, name, revision=self.revision)
            if self.revision and isinstance(cached, str):
                return Path(cached)  # The call below would first send telemetry.
            return Path(huggingface_hub.hf_hub_download(self.name, name, revision=self.revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise InputError(
                f"The backbone {self.name} is neither a folder nor an open model on Hugging Face."
            ) from error
        # The hub's two ways to download each have errors of their own.
        except Exception as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise InputError(
                f"Could not download {self.name} from Hugging Face ({cause}). Try again, set "
                f"HF_ENDPOINT to a mirror, or set {FOLDER_VARIABLE} to a folder that holds a copy "
                f"named {Path(self.name).name}. The Chinese model `bundled` needs no download."
            ) from error

    def _weight_files(self) -> list[Path]:
        whole = self._find(_WEIGHTS)
        if whole or not (index := self._find(_SHARD_INDEX)):
            return [whole or self.file(_WEIGHTS)]
        with self.reading():
            shards = set(json.loads(index.read_bytes())["weight_map"].values())
        return [self.file(shard) for shard in sorted(shards)]

    def verify(self, *others: str) -> None:
        """Takes the checksum of the weights and the `others`; adapters suit no different ones."""
        digest = hashlib.sha256()
        for path in (*map(self.file, others), *self._weight_files()):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        if self.checksum not in (None, digest.hexdigest()):
            raise self._damaged()
        self.checksum = digest.hexdigest()

    @contextlib.contextmanager
    def weights(
        self, dtype: str, unused: Sequence[str], rename: Callable[[str], str] = str
    ) -> Iterator["Weights"]:
        """The block must read every tensor, except any whose name starts as one of `unused`."""
        files = self._weight_files()
        with self.reading():
            weights = Weights(self.name, files, dtype, rename)
        yield weights
        if unread := sorted(name for name in weights.unread if not name.startswith(tuple(unused))):
            raise InputError(
                f"The backbone {self.name} has weights that qhg has no layer for: {unread[0]}"
                + f" and {len(unread) - 1} more" * (len(unread) > 1)
                + "."
            )

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """If the block cannot parse a file, the checkpoint counts as damaged."""
        try:
            yield
        except InputError:
            raise
        except (
            safetensors.SafetensorError,
            ValueError,
            KeyError,
            TypeError,
            RuntimeError,
        ) as error:
            raise self._damaged() from error

    def _damaged(self) -> InputError:
        if self._folder:
            return InputError(
                f"The backbone in {self._folder} is damaged, or is not the one that the model was "
                "trained on."
            )
        return InputError(
            f"The download of {self.name} is damaged. Delete {self._config_file.parents[2]} to "
            "fetch it again. The Chinese model `bundled` needs no download."
        )


class Weights:
    """Hands out a checkpoint's tensors one at a time, so that memory never holds them twice."""

    def __init__(
        self, backbone: str, files: Sequence[Path], dtype: str, rename: Callable[[str], str]
    ) -> None:
        self._backbone, self._dtype = backbone, dtype
        self._files = {
            rename(name): (path, name) for path in files for name in _open(path).offset_keys()
        }
        self.unread = set(self._files)

    def __call__(self, name: str, shape: tuple[int, ...]) -> np.ndarray:
        # An open file's pages count as the process's memory, so each is closed again.
        path, stored = self._files.get(name, (None, name))
        values = _open(path).get_tensor(stored) if path else None
        if values is None or values.shape != shape:
            raise InputError(f"The backbone {self._backbone} has no {name} of shape {shape}.")
        self.unread.discard(name)
        return values.astype(self._dtype, copy=False)


def _open(path: Path) -> Any:
    return safetensors.safe_open(path, "numpy")
