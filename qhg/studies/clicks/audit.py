"""Finds what a spreadsheet adds to a click log: totals, rows pasted twice and rounded ids.

Each would pass for data and change the test's result, so each is refused by its row.
"""

import collections
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from qhg.errors import InputError
from qhg.io.readers import Row

_TOTAL = r"(?:grand ?|sub[ -]?)?totals?|[合总總小共][计計]|[汇匯彙][总總]|[总總][和数數]"
_SUMMARY = r"all|overall|sum|average|avg|mean|全部|所有|[整总總][体體]|平均[值数數]?|均值"
# A pivot table writes "a17 Total" and "体育 汇总".
_TOTAL_CELL = re.compile(rf"(?:.*\s|.*(?![a-z]))?(?:{_TOTAL})(?: ?\(.*| (?:for|of) .*)?")
_SUMMARY_CELL = re.compile(rf"(?:{_SUMMARY})(?: ?(?:articles|channels|variants|文章|频道))?")
_DECORATION = re.compile(r"^[\W_]+|[\W_]+$|(?<=[\u4e00-\u9fff])\s+(?=[\u4e00-\u9fff])")
_LONGEST_LABEL = 60

_SCIENTIFIC = re.compile(r"\d([.,]\d+[eE]\+?|[eE]\+)\d+")
# A spreadsheet keeps 15 digits of a number.
_LONG_NUMBER = re.compile(r"\d{15}(\d+)")

# Smaller rows, such as one for each impression, are often equal by chance.
_MIN_IMPRESSIONS = 10
_RUN_LENGTH = 6
# Of two other articles, one may equal their sum by chance.
_MIN_SUMMANDS = 3

Counts = tuple[int, int]


class Audit:
    """Call `add` for every row, then `finish`. Either may raise."""

    def __init__(self) -> None:
        self._first_of_article: dict[str, str] = {}
        self._summary_in: dict[Any, tuple[str, str]] = {}
        self._ordinary_in: set[Any] = set()
        # A row's labels are all its cells but the counts. Hashes keep a long log small.
        self._counts_of_labels: dict[int, Counts] = {}
        self._first_of_row: dict[int, str] = {}
        self._times: collections.Counter[int] = collections.Counter()
        self._recent: collections.deque[tuple[int, str]] = collections.deque(maxlen=_RUN_LENGTH)
        self._runs: dict[int, str] = {}
        self._repeat: tuple[str, str] | None = None
        self._labels_recur = False

    def add(
        self, row: Row, article: str, counts: Counts, named: Sequence[Any], counted: Sequence[Any]
    ) -> None:
        """`named` are the fields of the article, variant and channel; `counted`, of the counts."""
        if _SCIENTIFIC.fullmatch(article):
            raise _rounded(row.where, article)
        self._first_of_article.setdefault(article, row.where)
        labels = {
            name: str(cell).strip() for name, cell in row.fields.items() if name not in counted
        }
        for name, label in labels.items():
            if _names_a_summary(label, name in named):
                self._summary_in.setdefault(name, (row.where, label))
            else:
                self._ordinary_in.add(name)
        if counts[0] >= _MIN_IMPRESSIONS:
            self._check_repeats(hash(tuple(sorted(labels.values()))), counts, row.where)

    def _check_repeats(self, labels: int, counts: Counts, where: str) -> None:
        self._labels_recur |= self._counts_of_labels.setdefault(labels, counts) != counts
        self._times[whole := hash((labels, counts))] += 1
        first = self._first_of_row.setdefault(whole, where)
        if self._times[whole] > 1:
            self._repeat = self._repeat or (where, first)
        self._recent.append((whole, where))
        run, start = tuple(each for each, _ in self._recent), self._recent[0][1]
        if len(set(run)) == _RUN_LENGTH:
            if hash(run) in self._runs:
                raise _repeated(start, self._runs[hash(run)])
            self._runs[hash(run)] = start

    def finish(self, groups: Sequence[Mapping[str, Mapping[str, Counts]]]) -> None:
        """`groups` are the log and each of its channels, by variant and then by article."""
        for name, (where, label) in self._summary_in.items():
            if name in self._ordinary_in:
                raise InputError(
                    f"{where}: {label!r} looks like a summary of other rows, which would be "
                    "counted again. Delete such rows, or rename it if it is real data."
                )
        for article in filter(None, map(_sum_of_the_rest, groups)):
            raise InputError(
                f"{self._first_of_article[article]}: the counts of {article[:30]!r} are the sums "
                "of the other articles'. Delete the rows of totals."
            )
        if self._repeat or self._labels_recur:
            ids = [found for found in map(_LONG_NUMBER.fullmatch, self._first_of_article) if found]
            if ids and not any(found[1].strip("0") for found in ids):
                raise _rounded(self._first_of_article[ids[0][0]], ids[0][0])
        # Among daily rows with no date, a few may be equal by chance. Elsewhere none can.
        if self._repeat and (not self._labels_recur or min(self._times.values()) > 1):
            raise _repeated(*self._repeat)


def _names_a_summary(label: str, is_named: bool) -> bool:
    """Any column may hold "Total". "All" is an ordinary value in one that we do not read."""
    if len(label) > _LONGEST_LABEL:
        return False
    bare = _DECORATION.sub("", unicodedata.normalize("NFKC", label).casefold())
    if is_named:
        return bool(_TOTAL_CELL.fullmatch(bare) or _SUMMARY_CELL.fullmatch(bare))
    return bool(re.fullmatch(_TOTAL, bare))


def _sum_of_the_rest(variants: Mapping[str, Mapping[str, Counts]]) -> str | None:
    """An article that holds half of all the counts under each variant that it has."""
    halves: set[str] = set()
    others: set[str] = set()
    for articles in variants.values():
        whole = tuple(map(sum, zip(*articles.values(), strict=True)))
        for article, (impressions, clicks) in articles.items():
            is_half = len(articles) > _MIN_SUMMANDS and (2 * impressions, 2 * clicks) == whole
            (halves if is_half and impressions >= _MIN_IMPRESSIONS else others).add(article)
    return min(halves - others, default=None)


def _rounded(where: str, article: str) -> InputError:
    return InputError(
        f"{where}: a spreadsheet seems to have rounded the article_id to {article[:30]}, so "
        "different articles may share it. Export the log again with the ids as text."
    )


def _repeated(where: str, first: str) -> InputError:
    return InputError(
        f"{where}: repeats {first}, as if rows were pasted twice. Delete the copies, or add a "
        "column that tells them apart, such as the date."
    )
