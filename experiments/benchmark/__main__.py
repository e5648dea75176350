"""Measures qhg beside OpenNMT-tf and a padded Keras GRU. Run it on an idle machine.

python -m experiments.benchmark --data_dir=data/zh --model_dir=runs/paper --peer=peer/bin/python

docs/speed.md says how to install the peer, and how each figure is taken.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from absl import app, flags

from experiments.benchmark import commands
from experiments.benchmark.workload import BATCH_SIZE, sample_batches, write_for_peer
from qhg.cli.runtime import prefer_fast_kernels
from qhg.data.corpus import Corpus
from qhg.files import write_json
from qhg.training.settings import TrainingSettings

FLAGS = flags.FLAGS
_STEPS = {"small": 12, "paper": 3}
_DECODED_BATCHES = 5
_BEAM_SIZE = 4


def _run(command: list[str], job: dict[str, Any]) -> dict[str, Any]:
    quiet = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    done = subprocess.run([*command, json.dumps(job)], capture_output=True, text=True, env=quiet)
    if done.returncode:
        print(done.stderr[-2000:], file=sys.stderr)
        return {"failed": done.returncode}
    return json.loads(done.stdout.splitlines()[-1])


def _ours(task: str, **job: Any) -> dict[str, Any]:
    job |= {"task": task, "data_dir": FLAGS.data_dir}
    return _run([sys.executable, "-m", "experiments.benchmark.ours"], job)


def _peer(task: str, corpus: Corpus, preset: str, steps: int, **job: Any) -> dict[str, Any] | None:
    if not FLAGS.peer:
        return None
    settings = TrainingSettings("daseq2seq", preset).resolved()
    with tempfile.TemporaryDirectory() as scratch:
        job |= write_for_peer(Path(scratch), corpus, sample_batches(corpus, steps), settings)
        job |= {"embedding_dim": settings.embedding_dim, "hidden_dim": settings.hidden_dim}
        script = str(Path(__file__).with_name("peer.py"))
        return _run([FLAGS.peer, script], job | {"task": task, "batch_size": BATCH_SIZE})


def _fit(corpus: Corpus, preset: str) -> dict[str, Any]:
    variants: dict[str, dict[str, Any]] = {
        "float32": {},
        "sampled": {"sampled_words": 2000},
        "padded": {"cell": "cudnn"},
    }
    if FLAGS.bfloat16:
        variants["bfloat16"] = {"mixed_precision": "bfloat16"}
    steps = _STEPS[preset]
    found = {"peak": _ours("peak"), "peer": _peer("fit", corpus, preset, steps)}
    for name, changes in variants.items():
        found[name] = _ours("fit", settings={"preset": preset, **changes}, steps=steps)
    return found


def _decode_once(corpus: Corpus) -> dict[str, Any]:
    """The peer takes as many steps as the longest headline of our batches, on average."""
    if not FLAGS.model_dir:
        raise app.UsageError("decode needs --model_dir: a trained daseq2seq of the small preset.")
    ours = _ours("decode", model_dir=FLAGS.model_dir, steps=_DECODED_BATCHES, beam_size=_BEAM_SIZE)
    search = {"words": int(ours["words"]), "beam_size": _BEAM_SIZE}
    return {"ours": ours, "peer": _peer("decode", corpus, "small", _DECODED_BATCHES, **search)}


def _decode(corpus: Corpus) -> dict[str, Any]:
    """Each side's best of three, taken in turns."""
    turns = [_decode_once(corpus) for _ in range(3)]

    def speed(found: dict[str, Any] | None) -> float:
        return (found or {}).get("articles_per_second", 0.0)

    return {side: max((turn[side] for turn in turns), key=speed) for side in turns[0]}


PARTS: dict[str, Callable[[Corpus], Any]] = {
    "fit_small": lambda corpus: _fit(corpus, "small"),
    "fit_paper": lambda corpus: _fit(corpus, "paper"),
    "word_encoder": lambda _: _ours("word_encoder", settings={"preset": "small"}, steps=6),
    "decode": _decode,
    "latency": lambda _: _ours("latency"),
    "start_up": commands.start_up,
    "shapes": lambda _: {name: _ours("shapes", settings={"preset": name}) for name in _STEPS},
    "scale": commands.scale,
}


def main(_: list[str]) -> None:
    if unknown := set(FLAGS.parts) - set(PARTS):
        raise app.UsageError(f"Unknown parts {sorted(unknown)}. Choose from: {', '.join(PARTS)}.")
    prefer_fast_kernels()
    corpus, output = Corpus.load(FLAGS.data_dir), Path(FLAGS.output)
    results = json.loads(output.read_text("utf-8")) if output.exists() else {}
    for part in FLAGS.parts:
        results[part] = PARTS[part](corpus)
        print(part, json.dumps(results[part]), flush=True)
        write_json(output, results)


if __name__ == "__main__":
    flags.DEFINE_string("data_dir", None, "A prepared corpus.", required=True)
    flags.DEFINE_string("model_dir", None, "A trained daseq2seq of the small preset, to decode.")
    flags.DEFINE_string("peer", None, "The Python of an environment with OpenNMT-tf 2.32.")
    flags.DEFINE_list("parts", list(PARTS), "What to measure.")
    flags.DEFINE_boolean("bfloat16", False, "Times it too. Most CPUs are extremely slow at it.")
    flags.DEFINE_string("output", "runs/speed.json", "Parts not measured keep their figures here.")
    app.run(main)
