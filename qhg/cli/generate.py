"""Writes a headline for each article.

A text file or standard input is one article (--format=lines for one a line). A table or a JSON
file has one in each record, and may set its controls in the columns prefix, must_include,
must_exclude, max_characters and min_characters.
"""

import logging
from collections.abc import Iterator

import more_itertools
from absl.flags import FlagValues
from tqdm.auto import tqdm

from qhg.cli import common
from qhg.cli.records import Layout
from qhg.cli.requests import Request, Requests
from qhg.generation.controls import DEFAULT_BATCH_SIZE
from qhg.io import writers

# Enough to fill batches with articles of like length, and few enough to keep in memory.
_ARTICLES_AT_ONCE = 512

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    common.add_writing_flags(flags)
    common.add(flags, "output", str, None, "A file; by default, standard output.")
    common.add(
        flags,
        "output_format",
        writers.OUTPUT_FORMATS,
        None,
        "By default the output's name decides. Text is one line a record, with tabs between "
        "candidates; the others keep the input's fields.",
    )
    common.add(flags, "num_candidates", int, 1, "Different headlines for each article, best first.")
    common.add(flags, "batch_size", int, DEFAULT_BATCH_SIZE, "Articles decoded together.")


def run(flags: FlagValues) -> None:
    output_format = writers.output_format(flags.output, flags.output_format)
    common.check_output(flags)
    answered = _answer(flags)
    if output_format == "text":
        lines = ("\t".join(map(str, request.candidates)) for request in answered)
        writers.write_lines(lines, flags.output)
    else:
        with_candidates = flags.num_candidates > 1 or flags["num_candidates"].present > 0
        layout = Layout(
            flags.num_candidates * with_candidates, output_format in writers.TABLE_FORMATS
        )
        writers.write_records(
            map(layout.record, answered), flags.output, output_format, layout.added
        )


def _answer(flags: FlagValues) -> Iterator[Request]:
    """Loads nothing until the first answer is asked for, by when the output is open."""
    requests = Requests(flags)
    preprocessor, written, cut = requests.model.preprocessor, 0, 0
    with tqdm(desc="Writing", unit=" articles", disable=None, leave=False, delay=5) as bar:
        for group in more_itertools.chunked(requests, _ARTICLES_AT_ONCE):
            requests.answer(group, flags.num_candidates, flags.batch_size)
            articles = [each.article for each in group if each.article and each.candidates]
            written += len(articles)
            cut += sum(map(preprocessor.is_cut, articles))
            bar.update(len(group))
            yield from group
    requests.conclude(written)
    if cut:
        window = preprocessor.max_length, preprocessor.unit
        _log.info("%d of %d articles were cut to the first %d %s.", cut, written, *window)
