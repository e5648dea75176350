"""Generates a headline for one article and shows where each word came from."""

import logging

from absl.flags import FlagValues

from qhg.cli import outputs
from qhg.cli.controls import add_generation_flags
from qhg.cli.options import add
from qhg.cli.requests import Requests
from qhg.errors import InputError
from qhg.explain.explanation import check_suffix
from qhg.files import atomic_path

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    add_generation_flags(flags)
    add(flags, "output", str, "explanation.html", "Output file: an .html page or a .png image.")
    add(flags, "record", int, 1, "Number of the input record to explain, counting from 1.")


def run(flags: FlagValues) -> None:
    check_suffix(flags.output)
    outputs.check_output(flags)
    if flags.record < 1:
        raise InputError("--record counts from 1.")
    with atomic_path(flags.output, through_hard_links=True) as scratch:
        requests = Requests(flags, only_record=flags.record)
        (request,) = requests
        requests.answer([request], count=1, batch_size=1)
        assert request.article  # A lone bad row is an error, not a row to skip.
        request.model.explanation_of(request.article, request.candidates[0]).save(scratch)
    print(request.candidates[0].text)
    _log.info("Wrote %s for %s.", flags.output, request.row.where)
