"""Model-written articles that tempt a writer to change a fact. Real news has too few of them."""

import gzip
from pathlib import Path

from experiments.bundled.lead_questions import headlines_of

FILE = Path(__file__).parent / "labels" / "invented.tsv.gz"


def read() -> dict[str, list[str]]:
    """Each article with its headlines. One that has none is there to have candidates judged."""
    return {article: headlines_of(*labels) for _, article, *labels in _rows()}


def kinds() -> dict[str, str]:
    """What each article tempts a writer to lose, such as its `denial` or `plan`."""
    return {article: kind for kind, article, *_ in _rows()}


def _rows() -> list[list[str]]:
    return [line.split("\t") for line in gzip.decompress(FILE.read_bytes()).decode().split("\n")]
