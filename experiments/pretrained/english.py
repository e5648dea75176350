"""What `en` starts from and learns from."""

import random
from collections.abc import Sequence
from pathlib import Path

import qhg
from experiments.bundled import spans
from experiments.bundled.corpus import read_records
from qhg.data.encoding import Example

BACKBONE = "google/flan-t5-base"
QUESTIONS_FILE = Path(__file__).parent / "labels" / "en_questions.tsv.gz"
VERDICTS_FILE = QUESTIONS_FILE.with_name("en_verdicts.tsv.gz")
# The writer learns from all of them.
ARTICLES = None
RANKER_ARTICLES = 250
PARTNER: dict[str, object] = {}

_UNKNOWN_ID = 2


def training_articles(corpus_dir: Path) -> list[str]:
    """All but those of written-dev and written-test, which stand in the training file too."""

    def by_opening(name: str) -> dict[str, str]:
        rows = read_records(corpus_dir / f"{name}.jsonl.gz")
        return {row["article"][:100]: row["article"] for row in rows}

    held_out = by_opening("written-dev") | by_opening("written-test")
    articles = by_opening("train") | by_opening("written-train")
    return [article for opening, article in articles.items() if opening not in held_out]


def questions(corpus_dir: Path, split: str) -> dict[str, list[str]]:
    """Articles with their headlines, shuffled."""
    if split == "dev":
        rows = read_records(corpus_dir / "written-dev.jsonl.gz")
        return {row["article"]: [row["headline"]] for row in rows}
    found = list(spans.read(QUESTIONS_FILE, training_articles(corpus_dir)).items())
    return {article: rows[0] for article, rows in random.Random(0).sample(found, len(found))}


def earlier_verdicts(articles: Sequence[str]) -> dict[str, spans.Rows]:
    return {}


def new_model(backbone: str, style: qhg.Style, dtype: str) -> qhg.T5HeadlineModel:
    return qhg.T5HeadlineModel(backbone, [style], dtype=dtype)


def fitted_to(model: qhg.T5HeadlineModel, examples: Sequence[Example]) -> qhg.T5HeadlineModel:
    return model


def is_teachable(example: Example) -> bool:
    return _UNKNOWN_ID not in example["headline"]
