"""Writes one blinded XLSX sheet for each rater, and a key to keep from them.

The input's own headlines are rated too, as the system `human`.
"""

import logging
from pathlib import Path

from absl.flags import FlagValues

from qhg.cli import common
from qhg.cli.predictions import headline_column, prediction_column, read_predictions
from qhg.errors import InputError
from qhg.io.readers import ARTICLE, BadRows, read_rows
from qhg.io.readers.aligned import text_of
from qhg.studies.ratings.key import KEY_FILE
from qhg.studies.ratings.sheets import write_sheets

_HUMAN = "human"

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    common.add(flags, "input", list, None, "Articles with their real headlines.")
    common.add(flags, "systems", list, None, "name=file, for each system's output from generate.")
    common.add(flags, "output_dir", str, None, "A new folder for the sheets and the key.")
    common.add(flags, "raters", str, "3", "How many there are, or their names with commas.")
    common.add(flags, "sample_size", int, 100, "Articles to rate.")
    common.add(flags, "seed", int, 0, "Seeds the sample and the orders.")
    common.add_reading_flags(flags, "article", "headline", "prediction")


def run(flags: FlagValues) -> None:
    common.require(flags, "input", "systems", "output_dir")
    if _HUMAN in (files := common.named(flags, "systems")):
        raise InputError(f"{_HUMAN} names the input's own headlines. Choose another name.")
    article = ARTICLE.or_called(flags.article_column)
    human, prediction = headline_column(flags), prediction_column(flags)
    sources = common.paths(flags.input) or []
    rows = list(read_rows(sources, [article, human], format=flags.format, encoding=flags.encoding))

    bad_rows, headlines = BadRows(flags.strict), {}
    for name, file in files.items():
        written = read_predictions([file], rows, flags, None, article)
        headlines[name] = [text_of(row, prediction, bad_rows) for row in written]
    articles = [text_of(row, article, bad_rows) for row in rows]
    headlines[_HUMAN] = [
        text and text_of(row, human, bad_rows) for row, text in zip(rows, articles, strict=True)
    ]
    raters = int(flags.raters) if flags.raters.isdecimal() else common.listed([flags.raters])
    paths = write_sheets(
        articles, headlines, flags.output_dir, raters, flags.sample_size, flags.seed
    )
    print(*paths, sep="\n")
    _log.info("Send each rater one sheet. Keep %s from them.", Path(flags.output_dir, KEY_FILE))
