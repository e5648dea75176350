"""Measures qhg beside OpenNMT-tf and an earlier release. Run it on an idle machine.

python -m experiments.benchmark --data_dir=data/zh --model_dir=runs/paper --peer=peer/bin/python

docs/speed.md says how to install the peer, and how each figure is taken.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from absl import app, flags

from experiments.benchmark import commands, workload
from experiments.benchmark.workload import BATCH_SIZE, WARM_UP_STEPS
from qhg.cli.runtime import prefer_fast_kernels
from qhg.data.corpus import Corpus
from qhg.files import write_json
from qhg.text.vocabulary import Vocabulary
from qhg.training.settings import TrainingSettings

FLAGS = flags.FLAGS
_STEPS = {"small": 16, "paper": 3}
_VARIANTS: dict[str, dict[str, Any]] = {
    "sampled": {"sampled_words": 2000},
    "padded": {"cell": "cudnn"},
    "bfloat16": {"mixed_precision": "bfloat16"},
}
_DECODED_BATCHES = 5
_BEAM_SIZE = 4
_ONEDNN = "TF_ENABLE_ONEDNN_OPTS"

# Changes to a process's environment. None removes a variable.
Variables = Mapping[str, str | None]


def _run(command: list[str], job: dict[str, Any], variables: Variables) -> dict[str, Any]:
    given = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", **variables}
    env = {name: value for name, value in given.items() if value is not None}
    done = subprocess.run([*command, json.dumps(job)], capture_output=True, text=True, env=env)
    if done.returncode:
        print(done.stderr[-2000:], file=sys.stderr)
        return {"failed": done.returncode}
    return json.loads(done.stdout.splitlines()[-1])


def _ours(task: str, variables: Variables | None = None, **job: Any) -> dict[str, Any]:
    job |= {"task": task, "data_dir": FLAGS.data_dir}
    return _run([sys.executable, "-m", "experiments.benchmark.ours"], job, variables or {})


def _peer_on(
    texts: workload.Texts, vocabulary: Vocabulary, preset: str, variables: Variables, **job: Any
) -> dict[str, Any] | None:
    if not FLAGS.peer:
        return None
    settings = TrainingSettings("daseq2seq", preset).resolved()
    with tempfile.TemporaryDirectory() as scratch:
        job |= workload.write_for_peer(Path(scratch), vocabulary, texts, settings)
        job |= {"embedding_dim": settings.embedding_dim, "hidden_dim": settings.hidden_dim}
        command = [FLAGS.peer, str(Path(__file__).with_name("peer.py"))]
        # oneDNN brings its own allocator, which `import qhg` would replace.
        variables = {"TF_CPU_ALLOCATOR_USE_BFC": None, **variables}
        return _run(command, job | {"batch_size": BATCH_SIZE}, variables)


def _peer(task: str, corpus: Corpus, preset: str, steps: int, **job: Any) -> dict[str, Any] | None:
    window = TrainingSettings("daseq2seq", preset).resolved().max_words or workload.MAX_WORDS
    texts = workload.words_of_pairs(workload.sample_batches(corpus, steps), window)
    return _peer_on(texts, corpus.vocabulary, preset, {}, task=task, **job)


def _our_fit(preset: str, variables: Variables, **changes: Any) -> dict[str, Any]:
    """oneDNN is left to TensorFlow, as it is in a user's own program."""
    settings, variables = {"preset": preset, **changes}, {_ONEDNN: None, **variables}
    return _ours("fit", variables, settings=settings, steps=_STEPS[preset])


def _fit(preset: str, avx2: bool, corpus: Corpus) -> dict[str, Any]:
    """On a CPU with only AVX2, TensorFlow leaves oneDNN off. The peer still gets it."""
    limit = {"ONEDNN_MAX_CPU_ISA": "AVX2"} if avx2 else {}
    batches = workload.training_batches(corpus, 0, WARM_UP_STEPS + _STEPS[preset])
    texts = workload.words_of_ids(batches, corpus.vocabulary)
    job = {"task": "fit", "warm_up_steps": WARM_UP_STEPS}
    peer = _peer_on(texts, workload.full_vocabulary(corpus), preset, limit, **job)
    ours = _our_fit(preset, limit | {_ONEDNN: "0"} if avx2 else {})
    timed = texts[0][WARM_UP_STEPS * BATCH_SIZE :]
    found = {"peer": peer, "float32": ours, "mean_words": sum(map(len, timed)) / len(timed)}
    if peer and "failed" not in peer | ours:
        found["ratio"] = ours["articles_per_second"] / peer["articles_per_second"]
    return found


def _variant(preset: str, name: str, _: Corpus) -> dict[str, Any]:
    return _our_fit(preset, {}, **_VARIANTS[name])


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


def _latency(_: Corpus) -> dict[str, Any]:
    command = [sys.executable, str(Path(__file__).with_name("latency.py"))]
    job = {"data_dir": FLAGS.data_dir}
    earlier = {"PYTHONPATH": FLAGS.release, "TF_CPU_ALLOCATOR_USE_BFC": None}
    return {
        "ours": _run(command, job, {}),
        "release": FLAGS.release and _run(command, job, earlier),
    }


PARTS: dict[str, Callable[[Corpus], Any]] = {
    **{f"fit_{size}": functools.partial(_fit, size, False) for size in _STEPS},
    **{f"fit_{size}_avx2": functools.partial(_fit, size, True) for size in _STEPS},
    "encoder_steps": lambda _: _ours("encoder_steps", steps=100),
    "decode": _decode,
    "latency": _latency,
    "start_up": commands.start_up,
}
_USUAL_PARTS = list(PARTS)
PARTS |= {
    **{
        f"{name}_{size}": functools.partial(_variant, size, name)
        for name in _VARIANTS
        for size in _STEPS
    },
    "peak": lambda _: _ours("peak"),
    "word_encoder": lambda _: _ours("word_encoder", settings={"preset": "small"}, steps=6),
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
    flags.DEFINE_string("release", None, "A checkout of an earlier qhg, to time its `generate`.")
    flags.DEFINE_list("parts", _USUAL_PARTS, f"What to measure: {', '.join(PARTS)}.")
    flags.DEFINE_string("output", "runs/speed.json", "Parts not measured keep their figures here.")
    app.run(main)
