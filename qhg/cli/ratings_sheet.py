"""Writes a blinded XLSX sheet for each rater, and a key that the raters must not see.

The input's own headlines are also rated, as the system `human`.
"""

import logging
from pathlib import Path

from absl.flags import FlagValues

from qhg.cli import options
from qhg.cli.options import add
from qhg.cli.scoring import headline_column, prediction_column, read_predictions
from qhg.errors import InputError
from qhg.io.readers import ARTICLE, BadRows, read_rows
from qhg.io.readers.matching import text_of
from qhg.studies.ratings.key import KEY_FILE
from qhg.studies.ratings.sheets import write_sheets

_HUMAN = "human"

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    add(flags, "input", list, None, "Articles with their reference headlines.")
    add(flags, "systems", list, None, "Each system's output from `qhg generate`, as name=file.")
    add(flags, "output_dir", str, None, "New folder for the sheets and the key.")
    add(flags, "raters", str, "3", "Number of raters, or their comma-separated names.")
    add(flags, "sample_size", int, 100, "Number of articles to rate.")
    add(flags, "seed", int, 0, "Random seed for sampling and shuffling.")
    options.add_reading_flags(flags, "article", "headline", "prediction")


def run(flags: FlagValues) -> None:
    options.require(flags, "input", "systems", "output_dir")
    if _HUMAN in (files := options.named(flags, "systems")):
        raise InputError(f"The name {_HUMAN} is reserved for the input's own headlines.")
    article = ARTICLE.or_called(flags.article_column)
    human, prediction = headline_column(flags), prediction_column(flags)
    sources = options.paths(flags.input) or []
    rows = list(read_rows(sources, [article, human], format=flags.format, encoding=flags.encoding))

    bad_rows, headlines = BadRows(flags.strict), {}
    for name, file in files.items():
        written = read_predictions([file], rows, flags, None, article)
        headlines[name] = [text_of(row, prediction, bad_rows) for row in written]
    articles = [text_of(row, article, bad_rows) for row in rows]
    headlines[_HUMAN] = [
        text and text_of(row, human, bad_rows) for row, text in zip(rows, articles, strict=True)
    ]
    raters = int(flags.raters) if flags.raters.isdecimal() else options.listed([flags.raters])
    paths = write_sheets(
        articles, headlines, flags.output_dir, raters, flags.sample_size, flags.seed
    )
    print(*paths, sep="\n")
    _log.info("Send each rater one sheet. Do not send them %s.", Path(flags.output_dir, KEY_FILE))
