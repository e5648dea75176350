"""Model-written questions that are cut from an article's lead, as the default style learns them.

A small model that is taught paraphrases learns to invent. So each of these states the main event
only by deleting words from the article, and then asks about it. `labels/README.md` has the
instructions that their writer followed.
"""

from collections.abc import Iterable
from pathlib import Path

from experiments.bundled import spans

FILE = Path(__file__).parent / "labels" / "lead_questions.tsv.gz"


def read(articles: Iterable[str]) -> dict[str, list[str]]:
    """The headlines of those `articles` that have any, the best first."""
    return {article: headlines_of(*rows[0]) for article, rows in spans.read(FILE, articles).items()}


def headlines_of(event: str, first: str, second: str, single: str) -> list[str]:
    joined = [f"{event}，{question}" for question in (first, second) if event and question]
    return [f"{headline}？" for headline in [*joined, single] if headline]
