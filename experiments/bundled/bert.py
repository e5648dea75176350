"""The teacher's first weights: those of bert-base-chinese, for our characters and places."""

import os
import unicodedata
from pathlib import Path

import numpy as np
import safetensors.numpy

from experiments.bundled.network import Parameters
from experiments.bundled.rows import STARTS
from qhg.text.characters import ARTICLE_CHARACTERS, END, HEADLINE_CHARACTERS, PAD, START

NAME = "google-bert/bert-base-chinese"

_DENSE = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attention": "attention.output.dense",
    "inner": "intermediate.dense",
    "outer": "output.dense",
}
_NORMS = {"attention": "attention.output.LayerNorm", "outer": "output.LayerNorm"}
# BERT has no piece for these, so each starts from its nearest.
_PIECES = {
    PAD: "[PAD]",
    END: "[SEP]",
    "\n": "[SEP]",
    " ": "[unused1]",
    **dict.fromkeys([START, *STARTS.values()], "[CLS]"),
    **dict(zip("“”‘’—–…", "「」『』--.", strict=True)),
}


def load(name: str, characters: str, verdicts: int) -> Parameters:
    """`name` is a folder, or a model on Hugging Face."""
    if not os.path.isdir(name):
        import huggingface_hub

        name = huggingface_hub.snapshot_download(
            name, allow_patterns=["model.safetensors", "vocab.txt"]
        )
    stored = safetensors.numpy.load_file(Path(name, "model.safetensors"))
    listed = Path(name, "vocab.txt").read_text("utf-8").split("\n")
    ids = {piece: number for number, piece in enumerate(listed)}
    rows = [_nearest(character, ids) for character in characters]

    def dense(ours: str, theirs: str) -> dict[str, np.ndarray]:
        kernel, bias = stored[f"{theirs}.weight"].T, stored[f"{theirs}.bias"]
        return {f"{ours}_kernel": kernel, f"{ours}_bias": bias}

    def norm(ours: str, theirs: str) -> dict[str, np.ndarray]:
        return {
            f"{ours}_scale": stored[f"{theirs}.gamma"],
            f"{ours}_shift": stored[f"{theirs}.beta"],
        }

    layers = [
        {
            key: weight
            for read, names in ((dense, _DENSE), (norm, _NORMS))
            for ours, theirs in names.items()
            for key, weight in read(ours, f"bert.encoder.layer.{number}.{theirs}").items()
        }
        for number in range(sum(key.endswith("query.bias") for key in stored))
    ]
    words, places, segments = (
        stored[f"bert.embeddings.{kind}_embeddings.weight"]
        for kind in ("word", "position", "token_type")
    )
    segment = np.repeat([0, 1], [ARTICLE_CHARACTERS, HEADLINE_CHARACTERS])
    ends = {
        "character_table": words[rows],
        "character_bias": stored["cls.predictions.bias"][rows],
        "position_table": places[: len(segment)] + segments[segment],
        "verdict_kernel": np.zeros((2 * words.shape[1], verdicts), np.float32),
        "verdict_bias": np.zeros(verdicts, np.float32),
        **norm("embedding", "bert.embeddings.LayerNorm"),
        **dense("transform", "cls.predictions.transform.dense"),
        **norm("transform", "cls.predictions.transform.LayerNorm"),
    }
    stacked = {key: np.stack([layer[key] for layer in layers]) for key in layers[0]}
    return {"ends": ends, "layers": stacked}


def _nearest(character: str, ids: dict[str, int]) -> int:
    plain = unicodedata.normalize("NFKD", character)[0].lower()
    spellings = (_PIECES.get(character, character), plain, "[UNK]")
    return next(ids[each] for each in spellings if each in ids)
