"""A record, the columns that a command wants of it, and what becomes of a bad one."""

import dataclasses
import logging
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, Self

from qhg.errors import InputError

_REPORTED_ROWS = 100
# A table's second column of the same name is read as "name (2)".
_NOT_PART_OF_NAME = re.compile(r" \(\d+\)$|[\s\ufeff\u200b:：]")
_NUMBER = re.compile(r"\d+(\.\d*)?([eE]\+?\d+)?")
_GROUPED = re.compile(r"\d{1,3}([, '’]\d{3})+")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_WHOLE_FLOAT = re.compile(r"^(\d+)\.0$")
_LARGEST_COUNT = 10**15

_log = logging.getLogger(__name__)


class BadRow(InputError):
    """One record is unusable. The others are not affected."""


def _key(name: Any) -> str:
    return _NOT_PART_OF_NAME.sub("", str(name)).casefold()


@dataclasses.dataclass(frozen=True)
class Column:
    """A field that goes by several names. A name in an earlier tier wins over one in a later."""

    role: str
    tiers: tuple[tuple[str, ...], ...]
    has_flag: bool = True

    @classmethod
    def called(cls, name: str, role: str) -> Self:
        return cls(role, ((name,),))

    def or_called(self, name: str | None) -> Self:
        return self.called(name, self.role) if name else self

    @property
    def names(self) -> list[str]:
        return [name for tier in self.tiers for name in tier]

    def is_among(self, names: Iterable[Any]) -> bool:
        return not set(map(_key, self.names)).isdisjoint(map(_key, names))

    def find(self, row: "Row") -> Any:
        """The field's name in `row`, or None."""
        for tier in self.tiers:
            if len(tier) == 1 and tier[0] in row.fields and f"{tier[0]} (2)" not in row.fields:
                return tier[0]
            keys = set(map(_key, tier))
            found = [name for name in row.fields if _key(name) in keys]
            filled = [name for name in found if row.fields[name] not in (None, "")] or found[:1]
            if any(row.fields[name] != row.fields[filled[0]] for name in filled):
                raise InputError(
                    f"{row.where}: {' and '.join(map(repr, filled))} could each be the "
                    f"{self.role}. Rename one"
                    + (f", or choose with --{self.role}_column." if self.has_flag else ".")
                )
            if filled:
                return filled[0]
        return None

    def describe_missing(self, present: Iterable[Any]) -> str:
        listed = ", ".join(str(name)[:30] for name in list(present)[:12]) or "none"
        return f"no {self.role} column (looked for {', '.join(self.names)}; found {listed})"

    def missing(self, where: str, present: Iterable[Any]) -> InputError:
        advice = f" Choose it with --{self.role}_column." * self.has_flag
        return InputError(f"{where}: {self.describe_missing(present)}.{advice}")


ARTICLE = Column("article", (("article",), ("content", "body", "text", "正文", "内容", "內容")))
HEADLINE = Column(
    "headline", (("headline",), ("title", "标题", "標題"), ("summary", "summarization"))
)
STYLE = Column.called("kind", "style")
PREDICTION = Column.called("prediction", "prediction")


@dataclasses.dataclass(frozen=True)
class Row:
    """One record and where it was found.

    Attributes:
        plain: text that came with no field name, and so answers for any column.
        problem: why the record could not be parsed.
    """

    where: str
    fields: Mapping[Any, Any] = dataclasses.field(default_factory=dict)
    plain: str | None = None
    problem: str | None = None

    def text(self, column: Column) -> str:
        """The column's text; "" where it is absent or null."""
        if self.problem:
            raise BadRow(self.problem)
        return self.label(column) if self.plain is None else self.plain

    def label(self, column: Column) -> str:
        """Like `text`, for a column that plain text does not have, such as the style."""
        value = self.fields.get(column.find(self))
        if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
            return "\n".join(value)
        if isinstance(value, list | tuple | dict | bytes):
            raise BadRow(f"the {column.role} is not text")
        return "" if value is None or value != value else str(value).strip()

    def identifier(self, column: Column) -> str:
        """An id, whatever its width, and whether it was stored as 12 or as 12.0."""
        typed = unicodedata.normalize("NFKC", self.label(column))
        return _WHOLE_FLOAT.sub(r"\1", "".join(filter(str.isprintable, typed)))

    def count(self, column: Column) -> int:
        """A whole number, as people and spreadsheets write one: 1200, 1,200, 1200.0 or 1.2E+3."""
        typed = unicodedata.normalize("NFKC", self.text(column))
        if _DOTTED_THOUSANDS.fullmatch(typed):
            raise BadRow(f"{column.role} {typed} is ambiguous; write it without a dot")
        digits = re.sub(r"\D", "", typed) if _GROUPED.fullmatch(typed) else typed
        if not _NUMBER.fullmatch(digits) or not float(digits).is_integer():
            raise BadRow(f"{column.role} must be a whole number, 0 or more, not {typed[:20]!r}")
        if float(digits) > _LARGEST_COUNT:
            raise BadRow(f"{column.role} is over the limit of {_LARGEST_COUNT:,}")
        return int(float(digits))


class BadRows:
    """Reports and counts bad rows or, if `strict`, stops at the first."""

    def __init__(self, strict: bool = False) -> None:
        self.count = 0
        self._strict = strict

    def report(self, where: str, reason: str) -> None:
        message = f"{where}: {reason.rstrip('.')}."
        if self._strict:
            raise InputError(message)
        self.count += 1
        if self.count <= _REPORTED_ROWS:
            _log.warning("Skipped %s", message)
        elif self.count == _REPORTED_ROWS + 1:
            _log.warning("Further bad rows are only counted.")
