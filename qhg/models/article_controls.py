"""The keywords of `generate` as one `Controls` for each article."""

from collections.abc import Iterable, Mapping
from typing import Any

from qhg.data import text_columns
from qhg.errors import InputError
from qhg.generation.controls import Controls

_PHRASE_LISTS = ("must_include", "must_exclude")


def controls_of_each(given: Mapping[str, Any], articles: int) -> list[Controls]:
    """A list gives each article its own value, and an empty cell in it leaves the control unset.

    Phrases come in lists anyway, so for them it takes a list of lists.
    """
    shared, columns = dict(given), {}
    for name in (name for name, value in given.items() if _is_list(value)):
        if name not in _PHRASE_LISTS:
            columns[name] = text_columns.column(shared.pop(name), f"{name} value")
        elif any(map(_is_list, values := _phrase_rows(name, shared.pop(name)))):
            columns[name] = values
        else:
            shared[name] = values
    for name, values in columns.items():
        if len(values) != articles:
            raise InputError(f"There are {articles} articles but {len(values)} values of {name}.")
    if not columns:
        return [Controls(**shared)] * articles
    each = []
    for row in range(articles):
        cells = {name: values[row] for name, values in columns.items()}
        own = {name: _plain(v) for name, v in cells.items() if not text_columns.is_missing(v)}
        try:
            each.append(Controls(**shared, **own))
        except InputError as error:
            raise InputError(f"Article {row + 1}: {error}") from None
    return each


def _phrase_rows(name: str, given: Any) -> list[Any]:
    values = list(given)
    is_flat = not any(map(_is_list, values))
    if is_flat and (hasattr(given, "__array__") or not all(isinstance(v, str) for v in values)):
        raise InputError(
            f"{name} takes a list of phrases for all the articles, or a list of lists with one "
            "for each article."
        )
    return values


def _is_list(value: Any) -> bool:
    is_lone = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_lone


def _plain(cell: Any) -> Any:
    """pandas holds a column of whole numbers that has a gap as floats."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return list(cell) if _is_list(cell) else cell
