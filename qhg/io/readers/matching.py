"""Pairs the rows of two files: by key where both have one, and otherwise by position."""

import collections
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from qhg.errors import InputError
from qhg.io.readers.rows import ARTICLE, BadRow, BadRows, Column, Row

_ID = Column(
    "id",
    tuple(
        (name,) for name in "id article_id articleid news_id doc_id 文章id 编号 編號 url".split()
    ),
    has_flag=False,
)
# Texts are compared by their first letters and digits, which saving in another format leaves alone.
_COMPARED = 1000
_OPENING = 10


class _Keys(NamedTuple):
    """Each is blank unless both files have it. `others` are further fields that they share."""

    id: str
    article: str
    others: tuple[str, ...]


def match_rows(
    references: Sequence[Row],
    predictions: Sequence[Row],
    texts: Sequence[Column],
    article: Column = ARTICLE,
) -> list[Row]:
    """The row of `predictions` that belongs to each of `references`. It must have no fewer rows.

    Args:
        texts: the columns that are being compared, which are therefore no keys.
    """
    left, right = _keys(references, predictions, texts, article)
    if all(_agree(a, b) for a, b in zip(left, right, strict=False)):
        return list(predictions[: len(references)])

    partners: dict[int, int] = {}
    _pair_up(partners, left, right, lambda key: key)
    _pair_up(partners, left, right, lambda key: (key.article,))
    _pair_up(partners, left, right, lambda key: (key.id, key.id and key.article[:_OPENING]))
    spare = collections.deque(sorted(set(range(len(right))) - set(partners.values())))
    # A damaged row has no key, and takes a place that is left over.
    keyless = collections.deque(at for at in spare if not _is_known(right[at]))
    for at, key in enumerate(left):
        if at not in partners and _is_known(key):
            if not keyless:
                shown = (
                    f"the id {key.id[:30]}" if key.id else "its article" if key.article else "it"
                )
                raise InputError(
                    f"{references[at].where}: no unique prediction matches {shown}, and "
                    f"{predictions[spare[0]].where} matches no unique reference. Check that both "
                    "files have the same articles, with distinct ids."
                )
            spare.remove(partners.setdefault(at, keyless.popleft()))
    return [
        predictions[partners[at] if at in partners else spare.popleft()] for at in range(len(left))
    ]


def _keys(
    references: Sequence[Row], predictions: Sequence[Row], texts: Sequence[Column], article: Column
) -> list[list[_Keys]]:
    # A line of plain text is a headline, which `generate` would have kept under that name.
    references = [
        Row(r.where, {"headline": r.plain}) if r.plain and not r.fields else r for r in references
    ]
    left, right = (_field_names(rows, texts) for rows in (references, predictions))
    shared = [each for name in left if (each := Column.called(name, "key")).is_among(right)]
    ids = [each for name in _ID.names for each in shared if each.is_among([name])][:1]
    articles = [_first_among(article, names) for names in (left, right)]
    others = [
        each
        for each in shared
        if each not in ids
        and not article.is_among(each.names)
        and _is_copied(each, references, predictions)
    ]
    return [
        [
            _Keys(
                _value(row, ids[0]) if ids else "",
                _letters(row, column) if column and all(articles) else "",
                tuple(_letters(row, other) for other in others),
            )
            for row in rows
        ]
        for rows, column in zip((references, predictions), articles, strict=True)
    ]


def _field_names(rows: Sequence[Row], texts: Sequence[Column]) -> list[Any]:
    names = dict.fromkeys(name for row in rows for name in row.fields)
    return [name for name in names if not any(column.is_among([name]) for column in texts)]


def _is_copied(column: Column, references: Sequence[Row], predictions: Sequence[Row]) -> bool:
    """Whether both files hold the same values, in any order, but for their damaged rows."""
    left, right = (
        collections.Counter(_letters(row, column) for row in rows if row.fields)
        for rows in (references, predictions)
    )
    return (left - right).total() <= sum(not row.fields for row in predictions)


def _first_among(column: Column, names: Sequence[Any]) -> Column | None:
    each = (Column.called(name, "key") for name in column.names)
    return next((one for one in each if one.is_among(names)), None)


def _value(row: Row, column: Column) -> str:
    try:
        return row.identifier(column)
    except InputError:
        return ""


def _letters(row: Row, column: Column) -> str:
    return "".join(filter(str.isalnum, _value(row, column).casefold()))[:_COMPARED]


def _is_known(key: _Keys) -> bool:
    return bool(key.id or key.article or any(key.others))


def _agree(first: _Keys, second: _Keys) -> bool:
    return first == second or not _is_known(first) or not _is_known(second)


def _pair_up(
    partners: dict[int, int],
    left: Sequence[_Keys],
    right: Sequence[_Keys],
    part: Callable[[_Keys], tuple],
) -> None:
    """Pairs the free rows whose `part` is equal. Only copies of one article may share it."""
    free, taken = collections.defaultdict(list), set(partners.values())
    for at, key in enumerate(right):
        if at not in taken and _is_known(key) and any(part(key)):
            free[part(key)].append(at)
    for at, key in enumerate(left):
        if at in partners or not (found := free.get(part(key))):
            continue
        if len(found) == 1 or key.article and key.article == right[found[0]].article:
            partners[at] = found.pop(0)


def drop_spare_blank_lines(rows: list[Row], wanted: int) -> None:
    while len(rows) > wanted and rows[-1].plain is not None and not rows[-1].plain.strip():
        rows.pop()


def text_of(row: Row, column: Column, bad_rows: BadRows, may_be_blank: bool = False) -> str:
    """The column's text. A bad row is reported, and gives ""."""
    try:
        if not (text := row.text(column).strip()) and not may_be_blank:
            raise BadRow(f"no {column.role}")
    except BadRow as error:
        bad_rows.report(row.where, str(error))
        return ""
    # `generate` writes further candidates after tabs.
    return text.partition("\t")[0] if column.role == "prediction" and row.plain else text
