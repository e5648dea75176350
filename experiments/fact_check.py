"""Measures how many sound headlines the fact check rejects, and how many false ones it catches.

python -m experiments.fact_check --corpus_dir=corpora

The folder holds en/written-SPLIT.jsonl.gz and, in zh/, written-SPLIT, judged, plain and train.
"""

import collections
import gzip
import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from absl import app, flags

from experiments.bundled import spans
from qhg.files import write_json
from qhg.text.facts import FactChecker
from qhg.text.languages import CHINESE, LANGUAGES, Language

_CORPUS_DIR = flags.DEFINE_string("corpus_dir", None, "The corpora's folder.", required=True)
_SPLITS = flags.DEFINE_list("splits", "dev,test", "The references to check: train, dev, test.")
_OUTPUT = flags.DEFINE_string("output", "experiments/results/fact_check.json", "For the figures.")

_VERDICTS_FILE = Path(spans.__file__).parent / "labels" / "verdicts.tsv.gz"
_VERDICTS = ("false", "broken", "good")
_OPENING = 320  # What the reader of those verdicts saw.

Row = dict[str, Any]


def _read(path: Path) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _held_out_verdicts(folder: Path) -> Iterator[Row]:
    """The bundled writer's candidates, on the half of the articles that no rule came from."""
    files = (folder / f"{name}.jsonl.gz" for name in ("plain", "train"))
    articles = (row["article"] for path in files for row in _read(path))
    for article, rows in spans.read(_VERDICTS_FILE, articles).items():
        if int(spans._key(article), 16) % 2:
            candidates = [
                {"headline": CHINESE.join(words.split()), "verdict": verdict}
                for words, verdict in rows
                if verdict in _VERDICTS
            ]
            yield {"article": article[:_OPENING], "candidates": candidates}


def _check(rows: Iterable[Row], language: Language) -> Iterator[tuple[str, set[str]]]:
    """Each headline's verdict and kinds of fault. Both texts are spelled as in generation."""
    for row in rows:
        sentences = language.segment_sentences(language.clean(row["article"]))
        checker = FactChecker("\n".join(map(language.join, sentences)), language)
        for each in row.get("candidates", [row]):
            headline = language.join(language.segment(language.clean_headline(each["headline"])))
            yield each.get("verdict", ""), {fault.kind for fault in checker.faults(headline)}


def _figures(found: list[set[str]]) -> Row:
    rejected = sum(map(bool, found))
    kinds = collections.Counter(kind for kinds in found for kind in kinds)
    return {
        "headlines": len(found),
        "rejected": rejected,
        "percent": round(100 * rejected / len(found), 1),
        "by_kind": dict(sorted(kinds.items())),
    }


def main(_: list[str]) -> None:
    folder, results = Path(_CORPUS_DIR.value), {}
    for split, (code, language) in itertools.product(_SPLITS.value, LANGUAGES.items()):
        checked = _check(_read(folder / code / f"written-{split}.jsonl.gz"), language)
        results[f"{code}/written-{split}"] = _figures([kinds for _, kinds in checked])
    judged = _read(folder / "zh" / "judged.jsonl.gz")
    # The rules were written from every other article, so the rest are a fair test.
    sets = {
        "judged": judged,
        "judged, held-out half": judged[1::2],
        "verdicts, held-out half": list(_held_out_verdicts(folder / "zh")),
    }
    for name, rows in sets.items():
        verdicts = list(_check(rows, CHINESE))
        for wanted in _VERDICTS:
            found = [kinds for verdict, kinds in verdicts if verdict == wanted]
            results[f"zh/{name}: {wanted}"] = _figures(found)
    for name, figures in results.items():
        print(name, json.dumps(figures), sep="\t")
    write_json(_OUTPUT.value, results)


if __name__ == "__main__":
    app.run(main)
