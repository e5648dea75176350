"""The bundled model's articles, each with every headline that the corpus has for it."""

import dataclasses
import gzip
import json
from pathlib import Path
from typing import Any

QUESTION = "question"
# An article's opening names it in every file, however much of the rest a file keeps.
_KEY_CHARACTERS = 100


@dataclasses.dataclass
class Story:
    """An article and its headlines.

    Attributes:
        kind, published: the style and text of the headline that it was published with.
        written: a model-written question, or "".
    """

    article: str
    kind: str = ""
    published: str = ""
    written: str = ""

    @property
    def key(self) -> str:
        return self.article[:_KEY_CHARACTERS]


def read_records(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def written_stories(corpus_dir: Path, split: str) -> list[Story]:
    rows = read_records(corpus_dir / f"written-{split}.jsonl.gz")
    return [Story(row["article"], written=row["headline"]) for row in rows]


def training_stories(corpus_dir: Path) -> list[Story]:
    """All but those of written-dev and written-test, which stand in the training files too."""
    rows = [
        row for name in ("plain", "train") for row in read_records(corpus_dir / f"{name}.jsonl.gz")
    ]
    listed = (Story(row["article"], row["kind"], row["headline"]) for row in rows)
    stories = {story.key: story for story in listed}
    for story in written_stories(corpus_dir, "train"):
        stories[story.key].written = story.written
    for split in ("dev", "test"):
        for story in written_stories(corpus_dir, split):
            del stories[story.key]
    return list(stories.values())
