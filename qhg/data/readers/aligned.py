"""Files whose rows pair up by position, where a bad row must keep its place."""

from qhg.data.readers.rows import BadRow, BadRows, Column, Row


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
