"""Reads the articles that `generate` and `explain` are asked about, keeping bad rows in place."""

import dataclasses
import itertools
import logging
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import more_itertools
from absl.flags import FlagValues

from qhg.cli import options, runtime
from qhg.cli.controls import RowControls
from qhg.errors import InputError
from qhg.generation.candidate import Candidate
from qhg.generation.controls import Controls
from qhg.generation.refusals import why_no_headline
from qhg.io.readers import ARTICLE, STANDARD_INPUT, STYLE, BadRow, BadRows, Row, read_rows
from qhg.io.readers.streams import display_name
from qhg.models.choice import ModelChoice
from qhg.text.article import Article
from qhg.text.styles import HasStyles

_log = logging.getLogger(__name__)


@dataclasses.dataclass
class Request:
    """A row, and what came of it. `article` is None for a bad row."""

    row: Row
    article: Article | None = None
    model: Any = None
    controls: Controls = Controls()
    candidates: list[Candidate] = dataclasses.field(default_factory=list)
    error: str | None = None


class Requests:
    """Opens the input before it loads the model, so that a wrong path is reported at once."""

    def __init__(self, flags: FlagValues, only_record: int | None = None) -> None:
        self._controls = RowControls(flags)
        self._style = flags.style
        self._article_column = ARTICLE.or_called(flags.article_column)
        self._style_column = STYLE.or_called(flags.style_column)
        self._told_of_unknown_style = False

        sources = options.paths(flags.input) or []
        self._name = ", ".join(map(display_name, sources))
        if STANDARD_INPUT in sources and sys.stdin.isatty():
            _log.info("Paste an article, then press Ctrl-D.")
        columns = [self._article_column, *[self._style_column] * bool(flags.style_column)]
        columns += self._controls.required
        rows = read_rows(sources, columns, format=flags.format, encoding=flags.encoding)
        if only_record:
            rows = itertools.islice(rows, only_record - 1, only_record)
        first, self._rows = more_itertools.spy(rows, 2)
        if not first:
            raise InputError(
                f"{self._name} has no article{f' {only_record}' if only_record else ''}."
            )
        self._bad_rows = BadRows(flags.strict or len(first) == 1)
        self.models = ModelChoice(flags.model_dir, runtime.load_model)
        if flags.model_dir or flags.style:
            self.models.default.preprocessor.style_id(flags.style)

    def __iter__(self) -> Iterator[Request]:
        for row in self._rows:
            request = Request(row)
            try:
                text, request.controls = row.text(self._article_column), self._controls.of(row)
                self._read(request, text)
            except BadRow as error:
                self._refuse(request, str(error))
            yield request

    def answer(self, requests: Sequence[Request], count: int, batch_size: int) -> None:
        """Gives each request that has an article its candidates, or reports why it has none."""
        asked = [(request, request.article) for request in requests if request.article]
        for own in more_itertools.map_reduce(asked, lambda each: id(each[0].model)).values():
            articles, controls = [article for _, article in own], [r.controls for r, _ in own]
            found = own[0][0].model.generator.write(articles, count, controls, batch_size)
            for (request, _), candidates in zip(own, found, strict=True):
                request.candidates = candidates
        for request, article in asked:
            if not request.candidates:
                self._refuse(request, why_no_headline(article, request.controls))

    def _read(self, request: Request, text: str) -> None:
        """A model that cannot be downloaded costs only the rows in its language."""
        try:
            request.model = self.models.for_article(text)
            preprocessor = request.model.preprocessor
            style = self._style_of(request.row, preprocessor)
            request.article = Article.from_text(text, style, preprocessor.language.code)
        except InputError as error:
            raise BadRow(error) from error

    def _refuse(self, request: Request, reason: str) -> None:
        request.error = f"{request.row.where}: {reason}"
        self._bad_rows.report(request.row.where, reason)

    def finish(self, written: int) -> None:
        if not written:
            raise InputError(f"{self._name} has no usable article.")
        if skipped := self._bad_rows.count:
            _log.warning("Skipped %d of %d rows; they stay in place.", skipped, skipped + written)

    def _style_of(self, row: Row, preprocessor: HasStyles) -> str | None:
        if self._style:
            return preprocessor.style(self._style).name
        style = row.label(self._style_column)
        if found := preprocessor.find_style(style):
            return found
        if style and not self._told_of_unknown_style:
            _log.warning(
                "%s: the model has no style %r, so its default, %r, is used.",
                *(row.where, style, preprocessor.default_style),
            )
            self._told_of_unknown_style = True
        return None
