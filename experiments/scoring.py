"""How the experiments read a split, write its headlines and score them."""

import collections
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import qhg
from qhg.evaluation.metrics import headline_statistics
from qhg.files import write_json
from qhg.generation.controls import DEFAULT_BATCH_SIZE
from qhg.io.readers import ARTICLE, HEADLINE, STYLE, read_rows
from qhg.text.article import Article

Scores = dict[str, float]


class Example(NamedTuple):
    text: str
    headline: str
    style: str
    article: Article


def read_examples(path: str) -> list[Example]:
    rows = ((row.text(ARTICLE), row.text(HEADLINE), row.label(STYLE)) for row in read_rows(path))
    return [
        Example(text, headline, style, Article.from_text(text, style))
        for text, headline, style in rows
    ]


def write_headlines(
    model: qhg.DASeq2Seq, examples: Sequence[Example], **controls: Any
) -> list[str]:
    """Each in its own style. The articles are segmented once for all the models."""
    articles = [example.article for example in examples]
    found = model.generator.write(articles, 1, qhg.Controls(**controls), DEFAULT_BATCH_SIZE)
    return [candidates[0].text if candidates else "" for candidates in found]


def score_by_style(examples: Sequence[Example], headlines: Sequence[str]) -> dict[str, Scores]:
    """ROUGE F by character, and the headlines' habits."""
    groups = collections.defaultdict(list)
    for example, headline in zip(examples, headlines, strict=True):
        groups[example.style].append((example.headline, headline))
    table = {}
    for style, pairs in sorted(groups.items()):
        references, predictions = zip(*pairs, strict=True)
        scores = qhg.evaluate(references, predictions, unit="char")
        rouges = {name: scores[name]["f"] for name in ("rouge1", "rouge2", "rougeL")}
        table[style] = {
            name: round(value, 2)
            for name, value in (rouges | headline_statistics(predictions)).items()
        }
    return table


def report(results: Mapping[str, Any], output: str | None) -> None:
    for name, result in results.items():
        print(name, json.dumps(result), sep="\t", flush=True)
    if output:
        write_json(output, results)
