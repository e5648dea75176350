"""Answers a batch of articles from several requests, so that none can spoil another."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from qhg.errors import InputError
from qhg.generation.candidate import Candidate
from qhg.generation.configs import cut_at
from qhg.generation.controls import Controls
from qhg.generation.refusals import why_no_headline
from qhg.models.choice import ModelChoice
from qhg.text.article import Article

if TYPE_CHECKING:
    from qhg.models.writing import WritesHeadlines

_FAILED = "The server failed on this article; its log has the cause."
_FIRST_ARTICLES = {"zh": "地铁下月起延长运营时间。", "en": "The metro will run later from May."}

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Job:
    """One article as it was sent, which need not be text, and what is asked of it."""

    text: Any
    style: str | None
    controls: Controls
    count: int


@dataclasses.dataclass(frozen=True)
class Answer:
    candidates: Sequence[Candidate] = ()
    error: str | None = None
    truncated: bool = False


def warm_up(model: "WritesHeadlines") -> None:
    """Traces the search, which would otherwise hold up the first request for seconds."""
    _write(model, [Job(_FIRST_ARTICLES[model.preprocessor.language.code], None, Controls(), 1)])


def answer(models: ModelChoice, jobs: Sequence[Job]) -> list[Answer]:
    answers: dict[int, Answer] = {}
    groups: dict[tuple[WritesHeadlines, int], list[int]] = {}
    for row, job in enumerate(jobs):
        try:
            groups.setdefault((models.for_article(job.text), job.count), []).append(row)
        except Exception as error:
            answers[row] = _failure(error)
    for (model, _), rows in groups.items():
        answers.update(zip(rows, _isolated(model, [jobs[row] for row in rows]), strict=True))
    return [answers[row] for row in range(len(jobs))]


def _isolated(model: "WritesHeadlines", jobs: Sequence[Job]) -> list[Answer]:
    """Halves a batch that fails, until the article at fault stands alone."""
    try:
        return _write(model, jobs)
    except Exception as error:
        if len(jobs) == 1:
            return [_failure(error)]
    half = len(jobs) // 2
    return _isolated(model, jobs[:half]) + _isolated(model, jobs[half:])


def _failure(error: Exception) -> Answer:
    if isinstance(error, InputError):
        return Answer(error=str(error))
    _log.exception("Failed on an article.")
    return Answer(error=_FAILED)


def _write(model: "WritesHeadlines", jobs: Sequence[Job]) -> list[Answer]:
    answers: dict[int, Answer] = {}
    articles: dict[int, Article] = {}
    for row, job in enumerate(jobs):
        try:
            articles[row] = Article.from_text(job.text, job.style, model.preprocessor.language.code)
        except InputError as error:
            answers[row] = Answer(error=str(error))
    controls = [jobs[row].controls for row in articles]
    found = model.generator.write(list(articles.values()), jobs[0].count, controls, len(jobs))
    for (row, article), candidates in zip(articles.items(), found, strict=True):
        reason = None if candidates else why_no_headline(article, jobs[row].controls)
        answers[row] = Answer(candidates, reason, bool(cut_at(model, article)))
    return [answers[row] for row in range(len(jobs))]
