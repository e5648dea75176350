"""Reads real and generated headlines for the commands that set them side by side."""

from collections.abc import Iterable

from absl.flags import FlagValues

from qhg.cli import common
from qhg.errors import InputError
from qhg.evaluation.metrics import UNITS
from qhg.io.readers import ARTICLE, HEADLINE, PREDICTION, Column, Row, read_rows
from qhg.io.readers.aligned import drop_spare_blank_lines, in_order_of
from qhg.text.languages import LANGUAGES


def add_scoring_flags(flags: FlagValues) -> None:
    common.add(flags, "unit", UNITS, "word", "jieba's words, as in the paper, or characters.")
    common.add(flags, "language", tuple(LANGUAGES), "zh", "en scores English words in lower case.")
    common.add_report_flag(flags)
    common.add_reading_flags(flags, "headline", "prediction")


def headline_column(flags: FlagValues) -> Column:
    return HEADLINE.or_called(flags.headline_column)


def prediction_column(flags: FlagValues) -> Column:
    return PREDICTION.or_called(flags.prediction_column)


def read_references(flags: FlagValues) -> list[Row]:
    sources, columns = common.paths(flags.references) or [], [headline_column(flags)]
    return list(read_rows(sources, columns, format=flags.format, encoding=flags.encoding))


def read_predictions(
    given: Iterable[str],
    references: list[Row],
    flags: FlagValues,
    format: str | None,
    article: Column = ARTICLE,
) -> list[Row]:
    """One system's rows, in the order of `references`, which may lose blank lines at its end."""
    sources, column = common.paths(given) or [], prediction_column(flags)
    rows = list(read_rows(sources, [column], format=format, encoding=flags.encoding))
    drop_spare_blank_lines(references, len(rows))
    drop_spare_blank_lines(rows, len(references))
    if len(references) != len(rows):
        hint = " Files are read end to end; `qhg compare` scores several systems."
        raise InputError(
            f"There are {len(references)} references but {len(rows)} predictions in "
            f"{', '.join(sources)}.{hint * (len(sources) > 1)}"
        )
    # A headline that is called `text` or `content` is no article.
    mistakable = [headline_column(flags)] * ARTICLE.is_among([flags.headline_column])
    return in_order_of(references, rows, [column, *mistakable], article)
