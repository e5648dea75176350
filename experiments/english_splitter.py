"""How often the English splitter cuts a sentence in two, and how often it misses an end.

python -m experiments.english_splitter --train=en/train.jsonl.gz --test=en/test.jsonl.gz

No one has marked these sentences, so the judge is learned from the training articles, and shares
no list with the splitter. A split is false if it follows a word that nearly always has a full stop
and comes before one that is not usually in lower case, if lower case follows it, or if it falls
between two capitals, as in "D-N.Y.". An end is missed if two paragraphs run together stay one.
"""

import collections
import itertools
import json
import re
from collections.abc import Iterable
from pathlib import Path

from absl import app, flags

from qhg.io.readers import ARTICLE, read_rows
from qhg.text import english

_WORD = re.compile(r"([A-Za-z]+)(\.?)")
_LEAST_USES = 3
_STOPPED_SHARE = 0.6


class Judge:
    def __init__(self, articles: Iterable[str]) -> None:
        self._uses: collections.Counter[str] = collections.Counter()
        self._stopped: collections.Counter[str] = collections.Counter()
        for article in articles:
            words = _WORD.findall(article)
            self._uses.update(word for word, _ in words)
            self._stopped.update(word for word, stop in words if stop)

    def is_false(self, left: str, right: str) -> bool:
        last, first = re.search(r"([A-Za-z]+)\.\W*$", left), re.match(r"\W*(\w+)", right)
        if not first or first[1].islower():
            return bool(first)
        if not last:
            return False
        stopped = self._stopped[last[1]]
        is_abbreviation = stopped >= max(_LEAST_USES, _STOPPED_SHARE * self._uses[last[1]])
        is_name = self._uses[first[1].lower()] <= self._uses[first[1]] and first[1] != "I"
        return (
            is_abbreviation and is_name or bool(re.match(r"[A-Z]\.", right) and last[1].isupper())
        )


def sentences(paragraph: str) -> list[str]:
    return list(map(" ".join, english.cased_sentences(paragraph)))


def measure(judge: Judge, articles: list[str]) -> dict[str, float]:
    """Prints each false split, to be read."""
    faulty = ends = missed = 0
    for article in articles:
        split = [each for line in english.clean(article).splitlines() if (each := sentences(line))]
        cuts = [cut for paragraph in split for cut in itertools.pairwise(paragraph)]
        false = [cut for cut in cuts if judge.is_false(*(s.replace(" .", ".") for s in cut))]
        for left, right in false:
            print(f"{left[-40:]} | {right[:30]}")
        faulty += bool(false)
        for above, below in itertools.pairwise(english.clean(article).splitlines()):
            if re.search(r"[.!?]\W?$", above):
                ends += 1
                missed += len(sentences(f"{above} {below}")) < len(sentences(f"{above}\n{below}"))
    return {
        "articles": len(articles),
        "percent_with_false_split": round(100 * faulty / len(articles), 2),
        "paragraph_ends": ends,
        "percent_missed": round(100 * missed / ends, 2),
    }


def main(_: list[str]) -> None:
    train, test = (
        [row.text(ARTICLE) for row in read_rows(path, [ARTICLE])]
        for path in (flags.FLAGS.train, flags.FLAGS.test)
    )
    report = json.dumps(measure(Judge(train), test), indent=1)
    print(report)
    Path(flags.FLAGS.output).write_text(report + "\n")


if __name__ == "__main__":
    flags.DEFINE_string("train", None, "Articles that the judge learns from.", required=True)
    flags.DEFINE_string("test", None, "Articles to split.", required=True)
    flags.DEFINE_string("output", "experiments/results/english_splitter.json", "The figures.")
    app.run(main)
