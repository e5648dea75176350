"""Sends articles to `qhg serve` from several clients, and compares it with `generate`.

python -m experiments.serving_load --articles=corpora/zh/test.jsonl.gz

Run it on an idle machine. Neither rate counts loading the model or tracing the search.
"""

import contextlib
import http.client
import itertools
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import more_itertools
import psutil
from absl import app, flags

from qhg.cli import runtime
from qhg.cli.main import main as qhg
from qhg.files import write_json
from qhg.io.readers import ARTICLE, read_rows
from qhg.service.jobs import warm_up

_ARTICLES = flags.DEFINE_string("articles", None, "A file of raw articles.", required=True)
_MODEL_DIR = flags.DEFINE_string("model_dir", "bundled", "A training folder or a .keras file.")
_COUNT = flags.DEFINE_integer("count", 400, "Articles to send, from the file's start.", 4)
_CLIENTS = flags.DEFINE_integer("clients", 8, "Each sends one article, waits, and sends on.", 1)
_OUTPUT = flags.DEFINE_string(
    "output", str(Path(__file__).parent / "results" / "serving.json"), "Figures only, no text."
)


class Reply(NamedTuple):
    headline: str | None
    seconds: float
    ended: float
    server_mib: float


def generated(texts: Sequence[str]) -> tuple[list[str | None], float]:
    """The headlines of the `generate` command, and the seconds that it takes once it is warm."""
    model = runtime.load_model(_MODEL_DIR.value)
    warm_up(model)
    with tempfile.TemporaryDirectory() as scratch:
        given, written = Path(scratch, "in.jsonl"), Path(scratch, "out.jsonl")
        given.write_text("\n".join(json.dumps({"article": text}) for text in texts), "utf-8")
        with mock.patch.object(runtime, "load_model", return_value=model):
            start = time.perf_counter()
            if qhg(["generate", f"--input={given}", f"--output={written}"]):
                sys.exit("serving_load: generate failed.")
            seconds = time.perf_counter() - start
        with written.open(encoding="utf-8") as lines:
            return [json.loads(line)["prediction"] or None for line in lines], seconds


@contextlib.contextmanager
def started() -> Iterator[tuple[psutil.Process, int]]:
    """The server's process and its port."""
    command = [sys.executable, "-m", "qhg", "serve", "--port=0", f"--model_dir={_MODEL_DIR.value}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        assert server.stderr
        try:
            for line in server.stderr:
                if found := re.match(r"Serving on http://127\.0\.0\.1:(\d+)", line):
                    break
                sys.stderr.write(line)
            else:
                sys.exit("serving_load: the server did not start.")
            # A pipe that nobody reads would fill, and stop the server.
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr]).start()
            yield psutil.Process(server.pid), int(found[1])
        finally:
            server.terminate()
            server.wait()


def send(text: str, server: psutil.Process, port: int) -> Reply:
    start = time.perf_counter()
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        body = json.dumps({"articles": [text]})
        connection.request("POST", "/generate", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        if response.status != http.HTTPStatus.OK:
            raise RuntimeError(f"The server answered {response.status}: {response.read()!r}")
        [headline] = json.load(response)["headlines"]
    ended = time.perf_counter()
    return Reply(headline, ended - start, ended, server.memory_info().rss / 2**20)


def measure(texts: Sequence[str]) -> dict[str, Any]:
    wanted, batch_seconds = generated(texts)
    with started() as (server, port), ThreadPoolExecutor(_CLIENTS.value) as clients:
        idle_mib, start = server.memory_info().rss / 2**20, time.perf_counter()
        replies = list(clients.map(lambda text: send(text, server, port), texts))
        seconds = time.perf_counter() - start
    quarters = more_itertools.divide(4, sorted(replies, key=lambda reply: reply.ended))
    memory = [statistics.median(reply.server_mib for reply in quarter) for quarter in quarters]
    waits = statistics.quantiles((reply.seconds for reply in replies), n=20, method="inclusive")
    return {
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "articles": len(texts),
        "clients": _CLIENTS.value,
        "with_headline": sum(reply.headline is not None for reply in replies),
        "equal_to_generate": sum(r.headline == w for r, w in zip(replies, wanted, strict=True)),
        "generate_articles_a_second": round(len(texts) / batch_seconds, 2),
        "served_articles_a_second": round(len(texts) / seconds, 2),
        "share_of_batch_rate": round(batch_seconds / seconds, 3),
        "latency_seconds": {"median": round(waits[9], 3), "p95": round(waits[18], 3)},
        "memory_mib": {
            "idle": round(idle_mib),
            "median_by_quarter": list(map(round, memory)),
            "most": round(max(reply.server_mib for reply in replies)),
        },
    }


def main(_: list[str]) -> None:
    rows = itertools.islice(read_rows([_ARTICLES.value], [ARTICLE]), _COUNT.value)
    texts = [row.text(ARTICLE) for row in rows]
    if len(texts) < _COUNT.value:
        sys.exit(f"serving_load: {_ARTICLES.value} has only {len(texts)} articles. Lower --count.")
    figures = measure(texts)
    write_json(_OUTPUT.value, figures)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    app.run(main)
