"""Scores a model beside PREFIX (the first sentence) and the real headlines, each row in its style.

python -m experiments.quality --input=corpora/zh/test.jsonl.gz
"""

import re

from absl import app, flags

import qhg
from experiments.scoring import read_examples, report, score_by_style, write_headlines
from qhg.text.cleaning import clean
from qhg.text.sentences import split_sentences

_INPUT = flags.DEFINE_string("input", None, "Pairs with a `kind`.", required=True)
_MODEL_DIR = flags.DEFINE_string("model_dir", "bundled", "The model.")
_OUTPUT = flags.DEFINE_string("output", None, "A JSON file for the scores.")

# Simpler than the library's own check, so that it is an independent one.
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def main(_: list[str]) -> None:
    examples = read_examples(_INPUT.value)
    articles = [clean(example.text) for example in examples]
    written = write_headlines(qhg.load(_MODEL_DIR.value), examples)
    systems = {
        "real": [example.headline for example in examples],
        "prefix": [split_sentences(article)[0].strip() for article in articles],
        "model": written,
    }
    absent = sum(
        not set(_NUMBER.findall(headline)) <= set(_NUMBER.findall(article))
        for headline, article in zip(written, articles, strict=True)
    )
    scores = {name: score_by_style(examples, headlines) for name, headlines in systems.items()}
    report({**scores, "headlines_with_an_absent_number": absent}, _OUTPUT.value)


if __name__ == "__main__":
    app.run(main)
