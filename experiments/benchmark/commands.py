"""Times whole commands: start-up, and `prepare` and `train` on a corpus ten times as large."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from qhg.data.corpus import Corpus

_QHG = ("-m", "qhg")
_COPIES = 10


def measure(*arguments: Any) -> dict[str, float]:
    """Runs Python. The memory is that of the process and its workers together."""
    start, most = time.perf_counter(), 0
    quiet = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, env=quiet
    )
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            most = max(most, sum(member.memory_info().rss for member in family))
            process.wait(0.2)
    if process.returncode:
        sys.exit(f"benchmark: {arguments} failed.")
    return {"seconds": time.perf_counter() - start, "peak_gib": most / 2**30}


def start_up(corpus: Corpus) -> dict[str, float]:
    """The best of five, taken in turns, since a shared machine's speed drifts."""
    with tempfile.TemporaryDirectory() as scratch:
        article = Path(scratch, "article.txt")
        article.write_text(next(corpus.pairs("dev")).article, "utf-8")
        commands: dict[str, Sequence[str]] = {
            "import_tensorflow": ("-c", "import tensorflow"),
            "generate": (*_QHG, "generate", f"--input={article}"),
        }
        turns = [{name: measure(*each) for name, each in commands.items()} for _ in range(5)]
    return {name: min(turn[name]["seconds"] for turn in turns) for name in commands}


def scale(corpus: Corpus) -> dict[str, Any]:
    """The large corpus is simulated: ten copies, numbered so that none is a duplicate."""
    found: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as scratch:
        raw, data = Path(scratch, "pairs.jsonl"), Path(scratch, "data")
        for copies in (1, _COPIES):
            with raw.open("w", encoding="utf-8") as file:
                for copy in range(copies):
                    for pair in corpus.pairs("train"):
                        record = {
                            "article": f"{copy}，{pair.article}",
                            "headline": f"{copy}，{pair.headline}",
                        }
                        print(json.dumps(record, ensure_ascii=False), file=file)
            flags = f"--input={raw}", f"--output_dir={data}", "--max_headline_words=40"
            found[f"prepare_{copies}"] = measure(*_QHG, "prepare", *flags)
            found[f"prepare_{copies}"]["pairs"] = sum(Corpus.load(data).statistics.pairs.values())
        trained = measure("-m", "experiments.benchmark.few_steps", data, scratch)
        found[f"train_{_COPIES}"] = {"peak_gib": trained["peak_gib"]}
    return found
