"""Controls that a record sets for its own article, in columns named after the flags."""

import ast
import contextlib
import dataclasses
import re
from typing import Any

from absl.flags import FlagValues

from qhg.cli import common
from qhg.errors import InputError
from qhg.generation.controls import Controls
from qhg.io.readers import BadRow, Column, Row


class RowControls:
    """As with the style, a flag that is given holds for every row, whatever its column says.

    Attributes:
        required: the columns that were named by a flag, and so must exist.
    """

    def __init__(self, flags: FlagValues) -> None:
        self._shared = common.controls(flags)
        self._columns: list[Column] = []
        self.required: list[Column] = []
        for name in common.ROW_CONTROLS:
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
    return common.listed(re.split(r"[\n;；]", row.label(column)))
