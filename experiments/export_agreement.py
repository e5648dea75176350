"""Counts how often the SavedModel, given segmented words, writes the default `generate`'s headline.

python -m experiments.export_agreement --input=corpora/zh/written-test.jsonl.gz
"""

import itertools
import re
import tempfile

import more_itertools
import tensorflow as tf
from absl import app, flags

import qhg
from experiments.scoring import report
from qhg.io.readers import ARTICLE, read_rows
from qhg.text.article import Article

_INPUT = flags.DEFINE_string("input", None, "Chinese articles.", required=True)
_ROWS = flags.DEFINE_integer("rows", 100, "Takes this many first articles.", lower_bound=1)
_OUTPUT = flags.DEFINE_string("output", None, "A JSON file for the counts.")

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def main(_: list[str]) -> None:
    rows = itertools.islice(read_rows(_INPUT.value, [ARTICLE]), _ROWS.value)
    articles, model = [row.text(ARTICLE) for row in rows], qhg.load()
    read = (Article.from_text(text).sentences for text in articles)
    segmented = [" <eos> ".join(map(" ".join, sentences)) for sentences in read]
    with tempfile.TemporaryDirectory() as folder:
        qhg.export(model, folder)
        served = tf.saved_model.load(folder)
        batches = (
            served.generate(batch).numpy() for batch in more_itertools.chunked(segmented, 25)
        )
        exported = [text.decode() for text in itertools.chain(*batches)]
    written = list(zip(exported, model.generate(articles), segmented, strict=True))
    counts = {
        "articles": len(written),
        "same": sum(ours == theirs for ours, theirs, _ in written),
        "with_an_absent_number": sum(
            not set(_NUMBER.findall(ours)) <= set(_NUMBER.findall(text))
            for ours, _, text in written
        ),
    }
    report(counts, _OUTPUT.value)


if __name__ == "__main__":
    app.run(main)
