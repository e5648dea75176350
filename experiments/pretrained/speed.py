"""Times Flan-T5-base under qhg or under `transformers`, with the same weights, text and beam.

Each system has its own environment, so this file is run by its path:

python experiments/pretrained/speed.py qhg corpora/en/written-dev.jsonl.gz
peer/bin/python experiments/pretrained/speed.py transformers corpora/en/written-dev.jsonl.gz
"""

import gzip
import itertools
import json
import resource
import sys
import time
from collections.abc import Callable

NAME = "google/flan-t5-base"
INSTRUCTION = "Generate a question about this news:"
BATCH_SIZE, SINGLES = 8, 4

Write = Callable[[list[str]], object]


def ours() -> Write:
    import qhg

    model = qhg.T5HeadlineModel(NAME)  # New adapters change no output, but take their time.
    model.preprocessor.instruction = INSTRUCTION
    return model.generate


def peer() -> Write:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    model = transformers.T5ForConditionalGeneration.from_pretrained(NAME)

    def write(articles: list[str]) -> object:
        texts = [f"{INSTRUCTION} {article}" for article in articles]
        inputs = tokenizer(
            texts, truncation=True, max_length=120, return_tensors="pt", padding=True
        )
        return tokenizer.batch_decode(model.generate(**inputs, num_beams=4, max_new_tokens=48))

    return write


def seconds_each(write: Write, batches: list[list[str]]) -> dict[str, float]:
    wall, processor, count = time.perf_counter(), time.process_time(), sum(map(len, batches))
    for batch in batches:
        write(batch)
    return {
        "seconds": round((time.perf_counter() - wall) / count, 2),
        "processor_seconds": round((time.process_time() - processor) / count, 2),
    }


def main(system: str, path: str) -> None:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        first, *rest = (
            json.loads(row)["article"] for row in itertools.islice(lines, 1 + BATCH_SIZE)
        )
    write = {"qhg": ours, "transformers": peer}[system]()
    write([first])
    figures = {
        "alone": seconds_each(write, [[article] for article in rest[:SINGLES]]),
        "in_a_batch": seconds_each(write, [rest]),
        "peak_gigabytes": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 2),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
