"""Times the default `generate`. It uses only released names, so that it can time a release too."""

import json
import statistics
import sys
import time
from typing import Any

import qhg

_BATCHED, _SINGLE = 128, 30


def main(job: dict[str, Any]) -> dict[str, float]:
    """From raw text, through the bundled model. A time for one article is a median."""
    model, pairs = qhg.load(), list(qhg.Corpus.load(job["data_dir"]).pairs("dev"))
    articles = [pair.article for pair in pairs[:: max(len(pairs) // (_BATCHED + _SINGLE), 1)]]

    def milliseconds(texts: Any, **controls: Any) -> float:
        start = time.perf_counter()
        model.generate(texts, **controls)
        return 1000 * (time.perf_counter() - start)

    milliseconds(pairs[-1].article)
    single = articles[:: max(len(articles) // _SINGLE, 1)]
    batched = [each for each in articles if each not in single] or articles
    return {
        "batch_ms": milliseconds(batched) / len(batched),
        "ms": statistics.median(map(milliseconds, single)),
        "plain_ms": statistics.median(milliseconds(each, rerank=False) for each in single),
    }


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
