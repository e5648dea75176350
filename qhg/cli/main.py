"""The `qhg` program: picks the command, parses its flags, and reports mistakes in one line."""

import contextlib
import errno
import importlib
import io
import logging
import os
import signal
import sys
import textwrap
import threading
from collections.abc import Iterator, Sequence
from types import ModuleType

from absl import flags as absl_flags

import qhg
from qhg.errors import InputError

COMMANDS = {
    "generate": "Generate headlines for articles.",
    "explain": "Show where a headline came from, as a web page or an image.",
    "prepare": "Segment and split pairs of articles and headlines.",
    "train": "Train or fine-tune a model on a prepared corpus.",
    "evaluate": "Score generated headlines against references.",
    "compare": "Score several systems, with confidence intervals and significance tests.",
    "export": "Export a SavedModel that generates headlines without qhg.",
    "serve": "Run an HTTP service that generates headlines.",
    "ratings sheet": "Create blinded sheets for human raters.",
    "ratings report": "Summarize the completed rating sheets.",
    "abtest": "Analyse an A/B test's click log.",
    "check-gpu": "Check that a GPU gives the CPU's results, and measure its speed.",
}
_HELP_FLAGS = {"-h", "--help", "--helpfull", "--helpshort"}
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name == "ratings":
        action, *arguments = arguments or ["--help"]
        name = action if action in _HELP_FLAGS else f"{name} {action}"
    if name in {*_HELP_FLAGS, "help", "--version"}:
        print(f"qhg {qhg.__version__}" if name == "--version" else _usage())
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows, or under an ASCII locale, could not carry Chinese.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _cleanup_on_termination():
            _run(name, arguments)
    except (InputError, absl_flags.Error) as error:
        return _fail(str(error))
    except BrokenPipeError:
        _discard_standard_output()  # The reader, such as `head`, has left.
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:
            _discard_standard_output()
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


@contextlib.contextmanager
def _cleanup_on_termination() -> Iterator[None]:
    """SIGTERM and SIGHUP still end the process, but its scratch files are removed first."""
    received = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        raise SystemExit(128 + number)

    numbers = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) == signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    for number in numbers:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _discard_standard_output() -> None:
    """Python would complain again on closing the stream."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(name: str, arguments: list[str]) -> None:
    if name not in COMMANDS:
        raise InputError(f"Unknown command {name!r}. Choose from: {', '.join(COMMANDS)}.")
    command = importlib.import_module(f"qhg.cli.{name.replace(' ', '_').replace('-', '_')}")
    flags = absl_flags.FlagValues()
    command.define(flags)
    if _HELP_FLAGS.intersection(arguments):
        print(_command_help(name, command, flags))
        return
    try:
        _, *stray = flags([name, *arguments])
    except UnicodeDecodeError as error:
        raise InputError("The flag file is not UTF-8 text.") from error
    if stray:
        raise InputError(f"Unexpected argument {stray[0]!r}. Pass files with a flag; see --help.")
    _send_notes_to_standard_error()
    try:
        command.run(flags)
        sys.stdout.flush()
    except OSError as error:
        # A write to a full disk does not say which file it was for.
        if error.errno in (errno.ENOSPC, errno.EFBIG) and not error.filename:
            outputs = ["model_dir"] if name == "train" else ["output", "output_dir"]
            given = (flags.get_flag_value(flag, None) for flag in outputs if flag in flags)
            error.filename = next(filter(None, given), "standard output")
        raise


def _usage() -> str:
    listing = "\n".join(f"  {name:<16}{summary}" for name, summary in COMMANDS.items())
    return f"Usage: qhg COMMAND [flags]\n\n{listing}\n\nRun `qhg COMMAND --help` for its flags."


def _command_help(name: str, command: ModuleType, flags: absl_flags.FlagValues) -> str:
    lines = [f"Usage: qhg {name} [flags]", "", str(command.__doc__).strip(), ""]
    for flag in map(flags.__getitem__, flags):
        value = ",".join(flag.default) if isinstance(flag.default, list) else flag.default
        default = "" if value in (None, "") else f" Default: {value}."
        lines += [
            f"  --{flag.name}",
            textwrap.indent(textwrap.fill(flag.help + default, 90), " " * 6),
        ]
    return "\n".join([*lines, "  --flagfile", "      Read more flags from a file, one per line."])


def _send_notes_to_standard_error() -> None:
    log = logging.getLogger("qhg")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False


def _fail(message: str) -> int:
    print(f"qhg: {message}", file=sys.stderr)
    return 1
