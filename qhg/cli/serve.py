"""Serves POST /generate over HTTP, with the same headlines as `qhg generate`.

/docs describes the API and /health reports the queue. There is no authentication. On SIGTERM or
Ctrl-C, the service finishes its current requests and exits.
"""

from absl.flags import FlagValues

from qhg.cli import options, runtime
from qhg.cli.options import add
from qhg.errors import InputError
from qhg.models.choice import ModelChoice
from qhg.service import server
from qhg.service.app import create_app
from qhg.service.jobs import warm_up
from qhg.service.limits import Limits

_ALLOWED_HOSTS_HELP = (
    "Host header values to accept besides localhost, such as a proxy's name. By default, none on "
    "a loopback address, and all on any other."
)


def define(flags: FlagValues) -> None:
    options.add_model_flag(flags, by_language=True)
    add(flags, "host", str, "127.0.0.1", "Address to listen on. 0.0.0.0 exposes it to the network.")
    add(flags, "port", int, 8000, "Port to listen on; 0 picks a free one.")
    add(flags, "allowed_hosts", list, [], _ALLOWED_HOSTS_HELP)
    add(flags, "max_body_bytes", int, Limits.max_body_bytes, "Larger requests get status 413.")
    add(flags, "max_queue", int, Limits.max_queue, "Queue size in articles. When full: status 503.")
    add(flags, "batch_size", int, Limits.batch_size, "Maximum number of articles decoded at once.")


def run(flags: FlagValues) -> None:
    options.require(flags, "host")  # A blank one would mean every address.
    limits = Limits(flags.max_body_bytes, flags.max_queue, flags.batch_size)
    allowed = [name.strip() for name in options.listed(flags.allowed_hosts) if name.strip()]
    for name in allowed:
        if name != "*" and ("*" in name.removeprefix("*.") or ":" in name.rpartition("]")[2]):
            raise InputError(
                f"--allowed_hosts takes names such as news.example or *.example, not {name!r}."
            )
    # A port that is taken is reported before the model loads.
    with server.listen(flags.host, flags.port) as listener:
        models = ModelChoice(flags.model_dir, runtime.load_model)
        warm_up(models.default)
        hosts = server.trusted_hosts(listener.getsockname()[0], allowed)
        server.serve(create_app(models, limits, hosts), listener)
