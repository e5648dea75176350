"""Flags and set-up that several commands share."""

import atexit
import dataclasses
import gc
import importlib.util
import json
import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absl import flags as absl_flags
from absl.flags import FlagValues

from qhg.errors import InputError
from qhg.generation.controls import Controls
from qhg.io.readers import FORMATS, STANDARD_INPUT, files_of

if TYPE_CHECKING:
    from qhg.models.copying.model import DASeq2Seq

ROW_CONTROLS = ("prefix", "must_include", "must_exclude", "max_characters", "min_characters")

# A comma between digits belongs to a number, such as 1,200.
_LIST_COMMA = re.compile(r"[，、]|(?<!\d),|,(?!\d{3}(?!\d))")
_STANDARD_ERROR = 2
_MOST_NOTES = 30
_DEFINERS: dict[type, Any] = {
    str: absl_flags.DEFINE_string,
    int: absl_flags.DEFINE_integer,
    float: absl_flags.DEFINE_float,
    bool: absl_flags.DEFINE_boolean,
    list: absl_flags.DEFINE_multi_string,
}

_log = logging.getLogger(__name__)


def add(flags: FlagValues, name: str, kind: Any, default: Any, meaning: str) -> None:
    """Defines a flag. `kind` is a type, or a tuple of the allowed values."""
    if isinstance(kind, tuple):
        absl_flags.DEFINE_enum(name, default, kind, meaning, flag_values=flags)
    else:
        _DEFINERS[kind](name, default, meaning, flag_values=flags)


def require(flags: FlagValues, *names: str) -> None:
    if missing := [f"--{name}" for name in names if not flags[name].value]:
        raise InputError(f"Missing {' and '.join(missing)}. See --help.")


def add_file_flags(flags: FlagValues, *columns: str) -> None:
    add(flags, "format", FORMATS, None, "By default a file's name and opening decide.")
    add(flags, "encoding", str, "utf-8", "The encoding of text files, such as gb18030.")
    for role in columns:
        add(flags, f"{role}_column", str, None, f"The {role}'s column, if it has an unusual name.")


def add_reading_flags(flags: FlagValues, *columns: str) -> None:
    add_file_flags(flags, *columns)
    add(flags, "strict", bool, False, "Stops at the first bad row, which is otherwise skipped.")


def add_report_flag(flags: FlagValues) -> None:
    add(flags, "output_format", ("text", "json"), "text", "A table, or one JSON object.")


def print_report(flags: FlagValues, report: Any, notes: Sequence[str]) -> None:
    """A table shows its `notes`. JSON may never be read by a person, so they go to the log too."""
    if flags.output_format == "text":
        print(report)
        return
    print(json.dumps(dataclasses.asdict(report), ensure_ascii=False, indent=2))
    for note in notes[:_MOST_NOTES]:
        _log.warning("Warning: %s", note)


def add_writing_flags(flags: FlagValues) -> None:
    usual = Controls()
    add(flags, "model_dir", str, "bundled", "A training folder or a .keras file.")
    add(flags, "input", list, [STANDARD_INPUT], "A file, a folder, or - for standard input.")
    add(
        flags,
        "style",
        str,
        None,
        "question, editor, community, statement, or a label that you trained. "
        "By default a record's own `kind`, or else the model's default (bundled: question).",
    )
    add(flags, "prefix", str, "", "The headline's opening, such as 为什么.")
    add(flags, "must_include", list, [], "Words that the headline must hold; commas part them.")
    add(flags, "must_exclude", list, [], "Words that it must not hold.")
    add(flags, "max_characters", int, None, "Its greatest length, counting punctuation.")
    add(flags, "min_characters", int, None, "Its least length.")
    add(flags, "beam_size", int, usual.beam_size, "Hypotheses kept in each search.")
    add(
        flags,
        "length_penalty",
        float,
        usual.length_penalty,
        "Divides scores by length to this power.",
    )
    add(
        flags,
        "rerank",
        bool,
        None,
        "Runs several searches and ranks them by faithfulness and form. "
        "On by default for a copying model; --norerank gives one plain search.",
    )
    add(flags, "temperature", float, None, "Above 0, draws words at random; higher is bolder.")
    add(flags, "top_p", float, usual.top_p, "Below 1, draws from this likeliest share of words.")
    add(flags, "seed", int, None, "Makes the draws repeatable.")
    for name in ROW_CONTROLS:
        meaning = f"The column with each row's {name}, if not `{name}`. --{name} overrides it."
        add(flags, f"{name}_column", str, None, meaning)
    add_reading_flags(flags, "article", "style")


def controls(flags: FlagValues) -> Controls:
    return Controls(
        prefix=flags.prefix,
        must_include=listed(flags.must_include),
        must_exclude=listed(flags.must_exclude),
        max_characters=flags.max_characters,
        beam_size=flags.beam_size,
        length_penalty=flags.length_penalty,
        rerank=flags.rerank,
        min_characters=flags.min_characters,
        temperature=flags.temperature,
        top_p=flags.top_p,
        seed=flags.seed,
    )


def listed(given: Iterable[str]) -> list[str]:
    return [word for words in given for word in _LIST_COMMA.split(words)]


def named(flags: Any, flag: str) -> dict[str, str]:
    """Reads `name=value` entries. The flag may be repeated, or may list them with commas."""
    found: dict[str, str] = {}
    for given in flags[flag].value or ():
        for entry in re.split(r"[,，](?=[^,，=]+=)", given):
            name, _, value = map(str.strip, entry.partition("="))
            if not name or not value or name in found:
                raise InputError(f"--{flag} takes name=value, with each name once, not {entry!r}.")
            found[name] = value
    return found


def paths(given: Iterable[str] | None) -> list[str] | None:
    """A flag may be repeated, or may list files with commas."""
    parts = (
        part
        for item in given or ()
        for part in ([item] if os.path.exists(item) else item.split(","))
    )
    return [os.path.expanduser(path) for path in parts] or None


def check_output(flags: FlagValues) -> None:
    """Refuses an output that would replace an input, or that is a folder."""
    if not flags.output:
        return
    flags.output = os.path.expanduser(flags.output)
    if os.path.isdir(flags.output) or flags.output.endswith(("/", os.sep)):
        raise InputError(f"{flags.output} is a folder; --output must name a file.")
    if not os.path.isfile(flags.output):
        return
    sources = paths(flags.input) or []
    inputs = [*files_of(sources), flags.model_dir, os.path.join(flags.model_dir, "model.keras")]
    if STANDARD_INPUT in sources:
        inputs.append("/dev/stdin")
    if any(os.path.exists(path) and os.path.samefile(path, flags.output) for path in inputs):
        raise InputError(f"--output would overwrite the input {flags.output}. Choose another name.")


def writable_folder(path: str) -> str:
    """Where `path` leads. Fails now, not after the work, if no folder could be made there."""
    real = Path(os.path.realpath(os.path.expanduser(path)))
    above = next((parent for parent in real.parents if parent.exists()), real)
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise InputError(f"Cannot make {path}: {above} is not a folder that can be written to.")
    return str(real)


def limit_threads(count: int) -> None:
    """Holds for libraries not yet started and for child processes, unless the user set a limit."""
    for name in ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
        os.environ.setdefault(name, str(count))


def collect_garbage_rarely() -> None:
    # Importing and tracing make millions of lasting objects, which Python would sweep many times.
    gc.set_threshold(100_000)
    # It would sweep them for a second more on the way out.
    atexit.register(gc.freeze)


def start_tensorflow() -> None:
    start_backend("tensorflow")


def start_backend(name: str) -> None:
    """Imports it quietly. Its start-up notes are about hardware, not the user's work."""
    if not importlib.util.find_spec(name):
        raise InputError(f"The {name} back end is not installed. Run `pip install {name}`.")
    os.environ["KERAS_BACKEND"] = name
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow would otherwise claim all of a GPU's memory at once.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    collect_garbage_rarely()
    # Some of the notes ignore the log level, and go straight to the file descriptor.
    with open(os.devnull, "w") as nowhere, os.fdopen(os.dup(_STANDARD_ERROR), "w") as usual:
        os.dup2(nowhere.fileno(), _STANDARD_ERROR)
        try:
            importlib.import_module(name)
        finally:
            os.dup2(usual.fileno(), _STANDARD_ERROR)


def load_model(path: str) -> "DASeq2Seq":
    start_tensorflow()
    from qhg.models.storage import load

    return load(path)
