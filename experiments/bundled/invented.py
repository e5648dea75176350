"""Model-written articles that tempt a writer to change a fact. Real news has too few of them."""

import gzip
from pathlib import Path

from experiments.bundled.lead_questions import headlines_of

FILE = Path(__file__).parent / "labels" / "invented.tsv.gz"


def read() -> dict[str, list[str]]:
    """Each article with its headlines. One that has none is there to have candidates judged."""
    rows = (line.split("\t") for line in gzip.decompress(FILE.read_bytes()).decode().split("\n"))
    return {article: headlines_of(*labels) for _, article, *labels in rows}
