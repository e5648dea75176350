"""Writes headlines with Flan-T5 as it comes, by the English model's search and fact check.

python -m experiments.pretrained.prompted --input=corpora/en/written-test.jsonl.gz --output=t5.jsonl
"""

import itertools

from absl import app, flags

import qhg
from experiments.pretrained.english import BACKBONE
from qhg.generation.controls import DEFAULT_BATCH_SIZE
from qhg.io.readers import ARTICLE, read_rows
from qhg.io.writers import write_records
from qhg.text.article import read_articles

_INPUT = flags.DEFINE_string("input", None, "Articles.", required=True)
_OUTPUT = flags.DEFINE_string("output", None, "A .jsonl file.", required=True)
_ROWS = flags.DEFINE_integer("rows", 200, "Takes only this many first articles.")
_INSTRUCTION = flags.DEFINE_string(
    "instruction", "Generate a question about this news:", "What comes before each article."
)


def main(_: list[str]) -> None:
    rows = itertools.islice(read_rows(_INPUT.value, [ARTICLE]), _ROWS.value)
    texts = [row.text(ARTICLE) for row in rows]
    model = qhg.T5HeadlineModel(BACKBONE)  # New adapters add nothing.
    model.preprocessor.instruction = _INSTRUCTION.value
    articles = read_articles(texts, None, "en")
    found = model.generator.write(articles, 1, qhg.Controls(), DEFAULT_BATCH_SIZE)
    records = (
        {"article": text, "prediction": best[0].text if best else ""}
        for text, best in zip(texts, found, strict=True)
    )
    write_records(records, _OUTPUT.value, "jsonl", [])


if __name__ == "__main__":
    app.run(main)
