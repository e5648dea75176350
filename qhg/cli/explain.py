"""Writes one article's headline and shows where each word came from."""

import logging

from absl.flags import FlagValues

from qhg.cli import common
from qhg.cli.requests import Requests
from qhg.decoding.refusals import why_no_headline
from qhg.errors import InputError
from qhg.explaining.explanation import check_suffix
from qhg.files import atomic_path

_log = logging.getLogger(__name__)


def define(flags: FlagValues) -> None:
    common.add_writing_flags(flags)
    common.add(flags, "output", str, "explanation.html", "An .html page or a .png picture.")
    common.add(flags, "record", int, 1, "Which record to explain, from 1, if there are several.")


def run(flags: FlagValues) -> None:
    check_suffix(flags.output)
    common.check_output(flags)
    if flags.record < 1:
        raise InputError("--record counts from 1.")
    with atomic_path(flags.output, through_hard_links=True) as scratch:
        requests = Requests(flags, only_record=flags.record)
        (request,) = requests
        assert request.article  # A lone bad row is an error, not a row to skip.
        (found,) = requests.model.writer.write(
            [request.article], 1, requests.controls, batch_size=1
        )
        if not found:
            raise InputError(why_no_headline(request.article, requests.controls))
        requests.model.explanation_of(request.article, found[0]).save(scratch)
    print(found[0].text)
    _log.info("Wrote %s for %s.", flags.output, request.row.where)
