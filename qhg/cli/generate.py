"""Generates a headline for each article.

A text file or standard input is one article; use --format=lines for one article per line. A table
or JSON file has one article per record, and can set controls per row in the columns prefix,
must_include, must_exclude, max_characters and min_characters.

Text output has one line per article, with tabs between candidates. The other output formats also
keep the input's fields.
"""

import logging
from collections import Counter
from collections.abc import Iterator

import more_itertools
from absl.flags import FlagValues
from tqdm.auto import tqdm

from qhg.cli import outputs
from qhg.cli.controls import add_generation_flags
from qhg.cli.options import add
from qhg.cli.records import RecordLayout
from qhg.cli.requests import Request, Requests
from qhg.generation.configs import cut_at
from qhg.generation.controls import DEFAULT_BATCH_SIZE
from qhg.io import writers

# Enough to fill batches with articles of like length, and few enough to keep in memory.
_ARTICLES_AT_ONCE = 512

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    add_generation_flags(flags)
    add(flags, "output", str, None, "Output file. By default, standard output.")
    add(flags, "output_format", writers.OUTPUT_FORMATS, None, "By default, set by the file suffix.")
    add(flags, "num_candidates", int, 1, "Number of headlines per article, best first.")
    add(flags, "batch_size", int, DEFAULT_BATCH_SIZE, "Number of articles decoded at once.")


def run(flags: FlagValues) -> None:
    output_format = writers.output_format(flags.output, flags.output_format)
    outputs.check_output(flags)
    answered = _answer(flags)
    if output_format == "text":
        lines = ("\t".join(map(str, request.candidates)) for request in answered)
        writers.write_lines(lines, flags.output)
    else:
        with_candidates = flags.num_candidates > 1 or flags["num_candidates"].present > 0
        layout = RecordLayout(
            flags.num_candidates * with_candidates, output_format in writers.TABLE_FORMATS
        )
        writers.write_records(
            map(layout.record, answered), flags.output, output_format, layout.added
        )


def _answer(flags: FlagValues) -> Iterator[Request]:
    """Loads nothing until the first answer is asked for, by when the output is open."""
    requests = Requests(flags)
    windows: Counter[str | None] = Counter()
    with tqdm(desc="Generating", unit=" articles", disable=None, leave=False, delay=5) as bar:
        for group in more_itertools.chunked(requests, _ARTICLES_AT_ONCE):
            requests.answer(group, flags.num_candidates, flags.batch_size)
            for each in group:
                if each.article and each.candidates:
                    windows[cut_at(each.model, each.article)] += 1
            bar.update(len(group))
            yield from group
    requests.finish(written := windows.total())
    for window in filter(None, windows):
        _log.info("%d of %d articles were cut to the first %s.", windows[window], written, window)
