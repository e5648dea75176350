"""Kills a tiny run at random moments, and compares its last weights with an unbroken run's.

python -m experiments.kill_and_resume --kills=20

Each restart takes seconds, which is why this is not among the tests.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from absl import app, flags

import qhg
from qhg.training.checkpoint import read_progress

_KILLS = flags.DEFINE_integer("kills", 20, "How many times to send SIGKILL.")

_PAIRS = Path(__file__).with_name("sample") / "pairs.jsonl"
# A checkpoint after every step, so that many kills land in the middle of a save.
_FLAGS = (
    "--preset=tiny --batch_size=2 --style_weights=editor=10 --epochs=3 --checkpoint_minutes=1e-6"
)
_LONGEST_LIFE_SECONDS = 0.4


def start(data: Path, directory: Path) -> subprocess.Popen:
    command = [
        sys.executable,
        "-m",
        "qhg",
        "train",
        f"--data_dir={data}",
        f"--model_dir={directory}",
    ]
    return subprocess.Popen(
        [*command, *_FLAGS.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def position(checkpoint: Path) -> tuple[int, int]:
    progress = read_progress(checkpoint) if checkpoint.exists() else None
    return (progress.epoch, progress.batch) if progress else (0, 0)


def main(_: list[str]) -> None:
    moments = random.Random(0)
    with tempfile.TemporaryDirectory() as work:
        data, unbroken, broken = (Path(work, name) for name in ("data", "unbroken", "broken"))
        qhg.prepare(_PAIRS, output_dir=data)
        checkpoint = broken / "checkpoint.npz"
        for _kill in range(_KILLS.value):
            before, run = position(checkpoint), start(data, broken)
            while run.poll() is None and position(checkpoint) == before:
                time.sleep(0.05)
            time.sleep(moments.uniform(0, _LONGEST_LIFE_SECONDS))
            if run.poll() is not None:
                sys.exit(f"The run ended by itself, with status {run.returncode}.")
            run.kill()
            run.wait()
            print("Killed at epoch and batch", position(checkpoint), flush=True)
        for directory in (broken, unbroken):
            if start(data, directory).wait():
                sys.exit(f"The {directory.name} run failed.")
        with np.load(checkpoint) as ours, np.load(unbroken / checkpoint.name) as expected:
            names = [name for name in expected if name != "progress"]
            gap = max(np.max(np.abs(ours[name].astype(float) - expected[name])) for name in names)
        print(f"Largest difference in any weight or optimizer state: {gap}")


if __name__ == "__main__":
    app.run(main)
