"""Filled sheets as the paper's Table 4, with the agreement between raters."""

import collections
import dataclasses
import itertools
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nltk.metrics import AnnotationTask, interval_distance

from qhg.errors import InputError
from qhg.evaluation.significance import MIN_ARTICLES, mark, paired_t_test
from qhg.evaluation.table import Report, Table, format_number, format_p_value
from qhg.files import PathLike
from qhg.io.readers import files_of
from qhg.studies.ratings.answers import Answers
from qhg.studies.ratings.key import BEST_SCORE, MEASURES, SCALES, SHEETS_FOLDER, Key

_TITLES = {
    "naturalness": "Naturalness",
    "difficulty": "Difficulty",
    "best_percent": "Best%",
    "rank": "Avg. rank",
}
_PROBLEMS_SHOWN = 30
# Fewer whole-number scores are too coarse for a t-test: no exact test of them could reach 0.05.
_MIN_RATINGS = 6

# Each article's values, from all the raters.
ByArticle = Mapping[int, Sequence[float]]


@dataclasses.dataclass(frozen=True, repr=False)
class RatingReport(Report):
    """A figure is None where the sheets cannot give it.

    Attributes:
        systems: each one's `naturalness`, `difficulty`, `best_percent` and `rank`, with their
            `p_values` against every other system.
        agreement: Krippendorff's α for each measure, on an interval scale.
        problems: the cells that were left out, and why.
    """

    systems: dict[str, dict[str, Any]]
    against: str
    agreement: dict[str, float | None]
    raters: int
    articles: int
    problems: list[str]

    def parts(self) -> list[Table | str]:
        def cell(found: Mapping[str, Any], name: str) -> str:
            return format_number(found[name]) + mark(
                found["p_values"].get(self.against, {}).get(name)
            )

        means = [[system, *(cell(f, n) for n in _TITLES)] for system, f in self.systems.items()]
        agreement = ["Agreement, α", *(format_number(self.agreement.get(name)) for name in _TITLES)]
        tests = [
            [f"{a} and {b}", *map(format_p_value, self.systems[a]["p_values"][b].values())]
            for a, b in itertools.combinations(self.systems, 2)
        ]
        left_out = [f"Left out: {problem}" for problem in self.problems[:_PROBLEMS_SHOWN]]
        if len(self.problems) > _PROBLEMS_SHOWN:
            left_out.append(f"The JSON report lists all {len(self.problems):,} that were left out.")
        return [
            Table(["", *_TITLES.values()], [*means, agreement]),
            f"Raters: {self.raters}. Articles: {self.articles}. "
            f"‡: differs from {self.against} at p < 0.01.",
            Table(["p, paired by article", *_TITLES.values()], tests)
            if any(p_value for _, *p_values in tests for p_value in p_values)
            else f"Too few ratings for a test, which needs {MIN_ARTICLES} articles and "
            f"{_MIN_RATINGS} ratings of each system.",
            *["\n".join(left_out)] * bool(left_out),
        ]


def report(
    key: PathLike,
    sheets: PathLike | Sequence[PathLike] | None = None,
    *,
    against: str | None = None,
    strict: bool = False,
    encoding: str = "utf-8",
) -> RatingReport:
    """Reads filled sheets with the `key.json` that was written beside them.

    Args:
        sheets: files or folders; by default, the folder that they were written to.
        against: the system that ‡ compares with; by default the first.
        strict: refuses a blank or bad cell, which is otherwise named and left out.
    """
    answers = Answers(Key.load(key))
    systems = answers.key.systems
    if (against := against or systems[0]) not in systems:
        raise InputError(f"There is no system {against!r}. Choose from: {', '.join(systems)}.")
    files = files_of(sheets or Path(key).with_name(SHEETS_FOLDER))
    answers.read([file for file in files if file.suffix != ".json"], encoding)
    if strict and answers.problems:
        raise InputError(answers.problems[0])

    scores = _by_article(answers)
    found = {
        system: {name: _mean(scores[system, name]) for name in _TITLES}
        | {
            "p_values": {
                other: {
                    name: _test(scores[system, name], scores[other, name], name) for name in _TITLES
                }
                for other in systems
                if other != system
            }
        }
        for system in systems
    }
    rated = [answers.key.items[code] for code, _ in answers.values]
    agreement = {measure: _agreement(answers, measure) for measure in MEASURES}
    raters, articles = len({item.rater for item in rated}), len({item.article for item in rated})
    return RatingReport(found, against, agreement, raters, articles, answers.problems)


def _by_article(answers: Answers) -> Mapping[tuple[str, str], ByArticle]:
    """By system and figure. Best% is the share of 5s over both scales."""
    scores: Any = collections.defaultdict(lambda: collections.defaultdict(list))
    for (code, measure), value in answers.values.items():
        _, article, system, _ = answers.key.items[code]
        scores[system, measure][article].append(value)
        if measure in SCALES:
            scores[system, "best_percent"][article].append(100.0 * (value == BEST_SCORE))
    return scores


def _mean(scores: ByArticle) -> float | None:
    return statistics.fmean(itertools.chain(*scores.values())) if scores else None


def _test(first: ByArticle, second: ByArticle, name: str) -> float | None:
    """Raters are averaged first: three opinions of one article are not three articles."""
    shared = sorted(first.keys() & second.keys())
    fewest = _MIN_RATINGS * (len(SCALES) if name == "best_percent" else 1)
    if min(sum(len(side[a]) for a in shared) for side in (first, second)) < fewest:
        return None
    return paired_t_test(*([statistics.fmean(side[a]) for a in shared] for side in (first, second)))


def _agreement(answers: Answers, measure: str) -> float | None:
    labels = [
        (item.rater, (item.article, item.system), value)
        for (code, name), value in answers.values.items()
        if name == measure
        for item in [answers.key.items[code]]
    ]
    times_rated = collections.Counter(headline for _, headline, _ in labels)
    shared = [label for label in labels if times_rated[label[1]] > 1]
    if len({value for _, _, value in shared}) < 2:
        return None
    return float(AnnotationTask(shared, interval_distance).alpha())
