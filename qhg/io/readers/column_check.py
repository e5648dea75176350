"""Finds a column that has the wanted name but holds something else, such as ids under `article`."""

import re
from collections.abc import Sequence
from typing import Any

from qhg.errors import InputError
from qhg.io.readers.rows import ARTICLE, HEADLINE, Column, Row

# 1042, a-17, a link or a file's name; or Article 17, 文章17 and 第17篇.
_ID = re.compile(r"[!-~]+|[^\W\d]{0,8}[ #_-]?\d[\d_-]*\w?")
_SENTENCE_END = re.compile(r"[。．，]|\.(\s|$)")


def check_column_content(column: Column, rows: Sequence[Row]) -> None:
    """Goes by most of `rows`, so that one odd row is only a bad row. A flag's choice stands."""
    if column not in (ARTICLE, HEADLINE):
        return
    named = [(row, name) for row in rows if (name := column.find(row)) is not None]
    suspects = [
        (row, name, better) for row, name in named if (better := _better_column(column, row, name))
    ]
    if 2 * len(suspects) > len(named):
        row, name, better = suspects[0]
        raise InputError(
            f"{row.where}: the column {name!r} holds {_text(row.fields[name])[:30]!r}, which does "
            f"not look like the {column.role}, and {better!r} holds longer text. Choose one with "
            f"--{column.role}_column."
        )


def _better_column(column: Column, row: Row, name: Any) -> Any:
    """The name of a field that is likelier to be the column, or None."""
    own = _text(row.fields[name])
    is_id = bool(_ID.fullmatch(own))
    is_title = column == ARTICLE and not _SENTENCE_END.search(own)
    likelier = {}
    for other, value in row.fields.items():
        if _ID.fullmatch(text := _text(value)) or len(text) <= len(own) * (1 if is_id else 2):
            continue
        if column.is_among([other]):
            if is_id or is_title or not own:
                likelier[other] = len(text)
        elif is_id and column == ARTICLE and _SENTENCE_END.search(text):
            likelier[other] = len(text)
    return max(likelier, key=likelier.__getitem__, default=None)


def _text(value: Any) -> str:
    return "" if value is None else str(value).strip()
