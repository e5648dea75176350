"""Times `zh-large` and `en`, and Flan-T5 under qhg, `transformers` and CTranslate2.

python -m experiments.pretrained.speed --corpora=corpora --peer_python=peers/bin/python

The peers' environment needs torch, transformers, sentencepiece and ctranslate2, and not qhg, so
this file imports only the standard library at its top. Each system runs in a process of its own.

All three Flan-T5s have the same float32 weights, input ids and beam. Each stops where its own
search does, so the results give the tokens that it wrote. Only qhg also cleans and splits the text,
computes (empty) adapters, and applies its constraints and fact check.
"""

import argparse
import gzip
import itertools
import json
import os
import platform
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

RESULTS_FILE = Path(__file__).parents[1] / "results" / "speed_pretrained.json"
INSTRUCTION = "Generate a question about this news:"
# qhg's default beam. Its limit of 140 characters is about so many tokens.
BEAM_SIZE, MOST_TOKENS = 4, 40
_STARTED = time.perf_counter()

Job = dict[str, Any]
# From a batch to the number of tokens in each headline, with its end.
Write = Callable[[Sequence[Any]], list[int]]


def time_model(job: Job) -> Job:
    from qhg.cli import runtime

    model = runtime.load_model(job["model"])
    return timed(_generate(model), _articles(job, model.preprocessor.language.code))


def time_qhg(job: Job) -> Job:
    """Also returns the ids that the model read, for the peers."""
    from qhg.cli import runtime
    from qhg.text.article import read_articles

    runtime.start_backend()
    import qhg

    model, texts = qhg.T5HeadlineModel(job["backbone"]), _articles(job, "en")
    model.preprocessor.instruction = INSTRUCTION
    figures = timed(_generate(model), texts)
    encoded = map(model.preprocessor.encode_article, read_articles(texts, None, "en"))
    return figures | {"ids": [each["article"].tolist() for each in encoded]}


def _generate(model: Any) -> Write:
    """The default `generate`, except that an article with no headline is no error."""
    import qhg
    from qhg.generation.controls import DEFAULT_BATCH_SIZE
    from qhg.text.article import read_articles

    def write(texts: Sequence[str]) -> list[int]:
        articles = read_articles(texts, None, model.preprocessor.language.code)
        found = model.generator.write(articles, 1, qhg.Controls(), DEFAULT_BATCH_SIZE)
        return [len(best[0].log_probabilities) if best else 0 for best in found]

    return write


def time_transformers(job: Job) -> Job:
    import torch
    import transformers

    torch.set_num_threads(job["cores"])
    model = transformers.T5ForConditionalGeneration.from_pretrained(job["backbone"]).float().eval()

    def write(rows: Sequence[list[int]]) -> list[int]:
        ids = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)
        with torch.inference_mode():
            written = model.generate(
                ids, attention_mask=ids > 0, num_beams=BEAM_SIZE, max_new_tokens=MOST_TOKENS
            )
        # A row starts with padding, and is filled with padding or with ends.
        return [int(count) + 1 for count in (written > 1).sum(dim=1)]

    return timed(write, job["ids"]) | {"version": transformers.__version__}


def convert(job: Job) -> Job:
    """Apart from the timing, so that its memory does not count."""
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(job["backbone"]).convert(job["converted"], quantization="float32")
    return {}


def time_ctranslate2(job: Job) -> Job:
    # It would import these for its converters, and their memory would count as its own.
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
    import ctranslate2

    pieces = json.loads(Path(job["converted"], "shared_vocabulary.json").read_text("utf-8"))
    model = ctranslate2.Translator(job["converted"], intra_threads=job["cores"])

    def write(rows: Sequence[list[int]]) -> list[int]:
        sources = [[pieces[each] for each in row] for row in rows]
        found = model.translate_batch(sources, beam_size=BEAM_SIZE, max_decoding_length=MOST_TOKENS)
        return [len(each.hypotheses[0]) + 1 for each in found]

    return timed(write, job["ids"]) | {"version": ctranslate2.__version__}


def timed(write: Write, inputs: Sequence[Any]) -> Job:
    """The first input only warms up. Times and tokens are for one article."""

    def measure(batches: Sequence[Sequence[Any]]) -> dict[str, float]:
        wall, processor = time.perf_counter(), time.process_time()
        tokens = [count for batch in batches for count in write(batch)]
        return {
            "seconds": round((time.perf_counter() - wall) / len(tokens), 3),
            "processor_seconds": round((time.process_time() - processor) / len(tokens), 3),
            "tokens_written": round(statistics.fmean(tokens), 1),
        }

    write(inputs[:1])
    return {
        "seconds_to_first_headline": round(time.perf_counter() - _STARTED, 1),
        "alone": measure([[each] for each in inputs[1:]]),
        "in_a_batch": measure([inputs[1:]]),
        "peak_gigabytes": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, 2),
    }


def _articles(job: Job, language: str) -> list[str]:
    path = Path(job["corpora"], language, "written-dev.jsonl.gz")
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(row)["article"] for row in itertools.islice(lines, 1 + job["articles"])]


_WORKERS = {
    each.__name__: each
    for each in (time_model, time_qhg, time_transformers, convert, time_ctranslate2)
}


def in_own_process(python: str, worker: Callable[[Job], Job], job: Job) -> Job:
    print(worker.__name__, job.get("model", job["backbone"]), file=sys.stderr)
    command = [python, "-m", "experiments.pretrained.speed", f"--worker={worker.__name__}"]
    done = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"speed: {worker.__name__} failed.")
    return dict(json.loads(done.stdout.splitlines()[-1]))


def compare(job: Job, peer_python: str | None) -> Job:
    figures = {"qhg": in_own_process(sys.executable, time_qhg, job)}
    job = job | {"ids": figures["qhg"].pop("ids")}
    if peer_python:
        figures["transformers"] = in_own_process(peer_python, time_transformers, job)
        with tempfile.TemporaryDirectory() as folder:
            job["converted"] = str(Path(folder, "converted"))
            in_own_process(peer_python, convert, job)
            figures["ctranslate2"] = in_own_process(peer_python, time_ctranslate2, job)
    return figures


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return named[1] if named else platform.processor()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("--corpora", default="corpora", help="Holds zh/ and en/, with written-dev.jsonl.gz.")
    add("--peer_python", help="The peers' interpreter. Without it, only qhg is timed.")
    add("--models", default="zh-large,en", help="Names or files, with commas between.")
    add("--backbone", default="google/flan-t5-base", help="The T5 that is compared.")
    add("--articles", type=int, default=8, help="Each is timed alone, and all as one batch.")
    add("--output", type=Path, default=RESULTS_FILE, help="A .json file.")
    add("--worker", choices=_WORKERS, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.worker:
        print(json.dumps(_WORKERS[flags.worker](json.load(sys.stdin))))
        return

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    stated = {"cores": cores, "articles": flags.articles, "backbone": flags.backbone}
    job = stated | {"corpora": flags.corpora}
    models = {
        Path(name).stem: in_own_process(sys.executable, time_model, job | {"model": name})
        for name in filter(None, flags.models.split(","))
    }
    results = {"processor": _processor(), **stated, "models": models}
    text = json.dumps(results | {"same_weights": compare(job, flags.peer_python)}, indent=2)
    flags.output.write_text(text + "\n", "utf-8")
    print(text)


if __name__ == "__main__":
    main()
