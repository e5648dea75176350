"""The listening socket, and uvicorn on it."""

import ipaddress
import logging
import socket
from collections.abc import Sequence

import uvicorn
from fastapi import FastAPI

from qhg.errors import InputError

_LAST_PORT = 65535
# A client that never finishes sending must not keep the process from ending.
_SHUTDOWN_SECONDS = 300

_log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= _LAST_PORT:
        raise InputError(f"port must be from 0 to {_LAST_PORT}, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}.") from error
    # Otherwise a response's body waits for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def trusted_hosts(address: str, allowed: Sequence[str]) -> list[str]:
    """On loopback only local names pass, or a web page could reach us by rebinding its own."""
    if allowed or ipaddress.ip_address(address).is_loopback:
        return ["localhost", "127.0.0.1", _in_url(address), *allowed]
    return ["*"]


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Runs until SIGTERM or Ctrl-C, and then until the requests in hand are answered."""
    address, port, *_ = listener.getsockname()
    config = uvicorn.Config(
        app, log_config=None, access_log=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    _log.info("Serving on http://%s:%d; /docs describes the API.", _in_url(address), port)
    uvicorn.Server(config).run([listener])


def _in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address
