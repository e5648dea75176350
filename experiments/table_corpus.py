"""Prepares the corpus of Table 3 or 6: the published training pairs, and the model-written ones.

python -m experiments.table_corpus --corpus_dir=corpora/zh --output_dir=data/table3
"""

from pathlib import Path

from absl import app, flags

import qhg
from experiments.bundled.corpus import Story, read_records, written_stories

_CORPUS_DIR = flags.DEFINE_string("corpus_dir", None, "See docs/results.md.", required=True)
_OUTPUT_DIR = flags.DEFINE_string("output_dir", None, "For the prepared corpus.", required=True)
_LANGUAGE = flags.DEFINE_enum("language", "zh", ["zh", "en"], "The corpus's language.")

_VOCABULARY_SIZE = 20_000
_HEADLINE_WORDS = {"zh": 32, "en": 15}


def training_rows(corpus_dir: Path) -> list[dict[str, str]]:
    """Without the articles of written-dev and written-test, which stand in `train` too."""
    held_out = {
        story.key for split in ("dev", "test") for story in written_stories(corpus_dir, split)
    }
    return [
        {name: row[name] for name in ("article", "headline", "kind")}
        for file in ("train", "written-train")
        for row in read_records(corpus_dir / f"{file}.jsonl.gz")
        if Story(row["article"]).key not in held_out
    ]


def main(_: list[str]) -> None:
    corpus_dir = Path(_CORPUS_DIR.value)
    qhg.prepare(
        training_rows(corpus_dir),
        output_dir=_OUTPUT_DIR.value,
        dev=corpus_dir / "dev.jsonl.gz",
        test=corpus_dir / "test.jsonl.gz",
        language=_LANGUAGE.value,
        vocabulary_size=_VOCABULARY_SIZE,
        max_headline_words=_HEADLINE_WORDS[_LANGUAGE.value],
    )


if __name__ == "__main__":
    app.run(main)
