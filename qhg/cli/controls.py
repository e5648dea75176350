"""The generation controls, as flags and as input columns of the same names."""

import ast
import contextlib
import dataclasses
import re
from typing import Any

from absl.flags import FlagValues

from qhg.cli import options
from qhg.cli.options import add
from qhg.errors import InputError
from qhg.generation.controls import Controls
from qhg.io.readers import STANDARD_INPUT, BadRow, Column, Row

_ROW_CONTROLS = ("prefix", "must_include", "must_exclude", "max_characters", "min_characters")
_STYLE_HELP = (
    "Headline style: question, editor, community, statement, or a label you trained. By default, "
    "each record's `kind`, or else the model's default style (question, for the bundled model)."
)
_RERANK_HELP = (
    "Search widely and order the results with the model's ranker. On by default for a Chinese "
    "copying model, and for the questions of `zh-large` and `en`; --norerank runs a single beam "
    "search."
)
_CONTROL_FLAGS = {
    "prefix": (str, "Text that the headline must start with, such as 为什么."),
    "must_include": (list, "Comma-separated words that the headline must contain."),
    "must_exclude": (list, "Comma-separated words that the headline must not contain."),
    "max_characters": (int, "Maximum headline length, including punctuation."),
    "min_characters": (int, "Minimum headline length, including punctuation."),
    "beam_size": (int, "Beam width; 1 is greedy search."),
    "length_penalty": (float, "A hypothesis's score is divided by its length to this power."),
    "rerank": (bool, _RERANK_HELP),
    "temperature": (float, "Sampling temperature. Above 0, sampling replaces beam search."),
    "top_p": (float, "Nucleus sampling threshold. Below 1, it turns sampling on."),
    "seed": (int, "Random seed for sampling."),
}


def add_generation_flags(flags: FlagValues) -> None:
    options.add_model_flag(flags, by_language=True)
    add(flags, "input", list, [STANDARD_INPUT], "Input file or folder, or - for standard input.")
    add(flags, "style", str, None, _STYLE_HELP)
    for name, (kind, help) in _CONTROL_FLAGS.items():
        add(flags, name, kind, [] if kind is list else getattr(Controls(), name), help)
    for name in _ROW_CONTROLS:
        help = f"Column with each row's {name}, if not named `{name}`. --{name} overrides it."
        add(flags, f"{name}_column", str, None, help)
    options.add_reading_flags(flags, "article", "style")


class RowControls:
    """As with the style, a flag that is given holds for every row, whatever its column says.

    Attributes:
        required: the columns that were named by a flag, and so must exist.
    """

    def __init__(self, flags: FlagValues) -> None:
        given: dict = {name: flags[name].value for name in _CONTROL_FLAGS}
        for name in ("must_include", "must_exclude"):
            given[name] = options.listed(given[name])
        self._shared = Controls(**given)
        self._columns: list[Column] = []
        self.required: list[Column] = []
        for name in _ROW_CONTROLS:
            spellings = tuple(dict.fromkeys(name.replace("_", gap) for gap in ("_", "", "-")))
            chosen = flags[f"{name}_column"].value
            column = Column(name, (spellings,)).or_called(chosen)
            self.required += [column] * bool(chosen)
            self._columns += [column] * (not getattr(self._shared, name))

    def of(self, row: Row) -> Controls:
        """A blank cell sets nothing. Controls that are refused make a bad row."""
        own = {column.role: _value(row, column) for column in self._columns if row.label(column)}
        try:
            return dataclasses.replace(self._shared, **own) if own else self._shared
        except InputError as error:
            raise BadRow(error) from error


def _value(row: Row, column: Column) -> Any:
    if column.role in ("max_characters", "min_characters"):
        return row.count(column)
    if column.role == "prefix":
        return row.label(column)
    if isinstance(cell := row.fields[column.find(row)], list):
        return cell
    # pandas saves a list in a cell as ['a', 'b'].
    with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if str(cell).startswith("[") and isinstance(phrases := ast.literal_eval(cell), list):
            return list(map(str, phrases))
    return options.listed(re.split(r"[\n;；]", row.label(column)))
