"""Answers POST /generate over HTTP, with the headlines that `qhg generate` writes.

/docs describes the API, and /health reports the queue. SIGTERM or Ctrl-C ends the service once
the requests in hand are answered.
"""

from absl.flags import FlagValues

from qhg.cli import common
from qhg.errors import InputError
from qhg.service import server
from qhg.service.app import create_app
from qhg.service.jobs import warm_up
from qhg.service.limits import Limits


def define(flags: FlagValues) -> None:
    usual = Limits()
    common.add(flags, "model_dir", str, "bundled", "A training folder or a .keras file.")
    common.add(
        flags,
        "host",
        str,
        "127.0.0.1",
        "The address to listen on. 0.0.0.0 opens the service, which has no password, to the "
        "network.",
    )
    common.add(flags, "port", int, 8000, "0 picks a free one.")
    common.add(
        flags,
        "allowed_hosts",
        list,
        [],
        "Names that a request's Host header may give besides localhost, such as a proxy's. "
        "By default none on a loopback address, and any on another.",
    )
    common.add(flags, "max_body_bytes", int, usual.max_body_bytes, "A larger request gets 413.")
    common.add(
        flags,
        "max_queue",
        int,
        usual.max_queue,
        "Articles in hand at once. A request that finds no room gets 503.",
    )
    common.add(flags, "batch_size", int, usual.batch_size, "Articles decoded together, at most.")


def run(flags: FlagValues) -> None:
    common.require(flags, "host")  # A blank one would mean every address.
    limits = Limits(flags.max_body_bytes, flags.max_queue, flags.batch_size)
    allowed = [name.strip() for name in common.listed(flags.allowed_hosts) if name.strip()]
    for name in allowed:
        if name != "*" and ("*" in name.removeprefix("*.") or ":" in name.rpartition("]")[2]):
            raise InputError(
                f"--allowed_hosts takes names such as news.example or *.example, not {name!r}."
            )
    # A port that is taken is reported before the model loads.
    with server.listen(flags.host, flags.port) as listener:
        model = common.load_model(flags.model_dir)
        warm_up(model)
        hosts = server.trusted_hosts(listener.getsockname()[0], allowed)
        server.serve(create_app(model, limits, hosts), listener)
