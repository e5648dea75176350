"""The lower layers of bert-base-chinese, rounded so that they fit in the package."""

import os
import unicodedata
from pathlib import Path

import numpy as np
import safetensors.numpy

from qhg.generation.bert import END, MAX_CHARACTERS, START, UNKNOWN

NAME = "google-bert/bert-base-chinese"

# Each further layer makes a better critic. These are as many as fit, at about 5 bits a weight.
_LAYERS = 8
_STEP_SHARE = 1 / 8
_DENSE = {
    "heads": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention": ["attention.output.dense"],
    "inner": ["intermediate.dense"],
    "outer": ["output.dense"],
}
_NORMS = {"attention": "attention.output.LayerNorm", "outer": "output.LayerNorm"}
# BERT has no piece for these, so each takes its nearest.
_PIECES = {
    UNKNOWN: "[UNK]",
    START: "[CLS]",
    END: "[SEP]",
    " ": "[unused1]",
    **dict(zip("“”‘’—–…", "「」『』--.", strict=True)),
}


def weights_for(characters: str, name: str = NAME) -> dict[str, np.ndarray]:
    """What `qhg.generation.critic.read_bert` reads. `name` is a folder, or on Hugging Face."""
    if not os.path.isdir(name):
        import huggingface_hub

        name = huggingface_hub.snapshot_download(
            name, allow_patterns=["model.safetensors", "vocab.txt"]
        )
    stored = safetensors.numpy.load_file(Path(name, "model.safetensors"))
    pieces = Path(name, "vocab.txt").read_text("utf-8").split("\n")
    ids = {piece: number for number, piece in enumerate(pieces)}
    rows = {each: row for each in UNKNOWN + START + END + characters if (row := _row(each, ids))}
    words, places, segments = (
        stored[f"bert.embeddings.{kind}_embeddings.weight"]
        for kind in ("word", "position", "token_type")
    )
    weights = {
        "listed": np.array("".join(rows)),
        "positions": places[: MAX_CHARACTERS + 2] + segments[0],
        **_rounded("characters", words[list(rows.values())]),
    }
    norms = {"embedding": "bert.embeddings.LayerNorm"}
    for layer in range(_LAYERS):
        prefix = f"bert.encoder.layer.{layer}."
        norms |= {f"{layer}.{ours}": prefix + theirs for ours, theirs in _NORMS.items()}
        for ours, theirs in _DENSE.items():
            kernel = np.hstack([stored[f"{prefix}{each}.weight"].T for each in theirs])
            weights |= _rounded(f"{layer}.{ours}.kernel", kernel)
            weights[f"{layer}.{ours}.bias"] = np.hstack(
                [stored[f"{prefix}{e}.bias"] for e in theirs]
            )
    for ours, norm in norms.items():
        weights[f"{ours}.scale"] = stored[f"{norm}.gamma"]
        weights[f"{ours}.shift"] = stored[f"{norm}.beta"]
    return weights


def _rounded(name: str, matrix: np.ndarray) -> dict[str, np.ndarray]:
    step = np.maximum(_STEP_SHARE * matrix.std(axis=0), np.abs(matrix).max(axis=0) / 127)
    return {name: np.round(matrix / step).astype(np.int8), f"{name}.step": step}


def _row(character: str, ids: dict[str, int]) -> int | None:
    plain = unicodedata.normalize("NFKD", character)[0].lower()
    return ids.get(_PIECES.get(character, character), ids.get(plain))
