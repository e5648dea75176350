"""Reads references and predictions for the commands that score or rate them."""

from collections.abc import Iterable

from absl.flags import FlagValues

from qhg.cli import options, outputs
from qhg.cli.options import add
from qhg.errors import InputError
from qhg.evaluation.metrics import UNITS
from qhg.io.readers import ARTICLE, HEADLINE, PREDICTION, Column, Row, read_rows
from qhg.io.readers.matching import drop_spare_blank_lines, match_rows
from qhg.text.languages import LANGUAGES


def add_scoring_flags(flags: FlagValues) -> None:
    add(flags, "references", list, None, "Reference headlines.")
    add(flags, "unit", UNITS, "word", "Score by word (jieba's, as in the paper) or by character.")
    add(flags, "language", tuple(LANGUAGES), "zh", "Language. English is scored in lower case.")
    outputs.add_report_flag(flags)
    options.add_reading_flags(flags, "headline", "prediction")


def headline_column(flags: FlagValues) -> Column:
    return HEADLINE.or_called(flags.headline_column)


def prediction_column(flags: FlagValues) -> Column:
    return PREDICTION.or_called(flags.prediction_column)


def read_references(flags: FlagValues) -> list[Row]:
    sources, columns = options.paths(flags.references) or [], [headline_column(flags)]
    return list(read_rows(sources, columns, format=flags.format, encoding=flags.encoding))


def read_predictions(
    given: Iterable[str],
    references: list[Row],
    flags: FlagValues,
    format: str | None,
    article: Column = ARTICLE,
) -> list[Row]:
    """One system's rows, in the order of `references`, which may lose blank lines at its end."""
    sources, column = options.paths(given) or [], prediction_column(flags)
    rows = list(read_rows(sources, [column], format=format, encoding=flags.encoding))
    drop_spare_blank_lines(references, len(rows))
    drop_spare_blank_lines(rows, len(references))
    if len(references) != len(rows):
        hint = " The files are concatenated; to score several systems, use `qhg compare`."
        raise InputError(
            f"There are {len(references)} references but {len(rows)} predictions in "
            f"{', '.join(sources)}.{hint * (len(sources) > 1)}"
        )
    # A headline that is called `text` or `content` is no article.
    mistakable = [headline_column(flags)] * ARTICLE.is_among([flags.headline_column])
    return match_rows(references, rows, [column, *mistakable], article)
