"""XLSX files whose text stays text, and whose numbers keep every digit."""

import io
import logging
import unicodedata
import zipfile
from collections.abc import Sequence
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter

from qhg.io.cells import looks_like_formula

_CELL_CHARACTERS = 32_767
_SPREADSHEET_DIGITS = 15
# In Latin characters. The widest holds a headline of 40 Chinese ones.
_NARROWEST, _WIDEST = 8, 80

_log = logging.getLogger(__name__)


def xlsx_safe(text: str) -> str:
    """Without the characters that XLSX cannot hold."""
    text = text.encode(errors="replace").decode().translate({0xFFFE: None, 0xFFFF: None})
    return str(ILLEGAL_CHARACTERS_RE.sub(" ", text))


def set_text(cell: Any, text: str) -> None:
    """Fills a workbook's cell so that it stays text, even after an edit."""
    cell.value = xlsx_safe(text)
    cell.data_type, cell.quotePrefix = "s", looks_like_formula(text) or text.isdecimal()


def table_as_workbook(table: Sequence[Sequence[Any]]) -> bytes:
    """The first row is the header, which stays in view. Each column is as wide as its text."""
    workbook = openpyxl.Workbook()
    sheet, bold = workbook.worksheets[0], Font(name="Calibri", bold=True)
    for column, values in enumerate(zip(*table, strict=True), start=1):
        for row, value in enumerate(values, start=1):
            _set_value(sheet.cell(row, column), value)
        sheet.cell(1, column).font = bold
        widest = max(display_width(str(value)[:_WIDEST]) for value in values if value is not None)
        width = min(max(widest, _NARROWEST), _WIDEST) + 2
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.freeze_panes = "A2"
    if cut := sum(isinstance(v, str) and len(v) > _CELL_CHARACTERS for row in table for v in row):
        _log.warning("%d cells were cut to XLSX's limit of 32,767 characters. CSV has none.", cut)
    return as_bytes(workbook)


def _set_value(cell: Any, value: Any) -> None:
    is_whole = type(value) is int
    if isinstance(value, str) or is_whole and abs(value) >= 10**_SPREADSHEET_DIGITS:
        set_text(cell, str(value))
        return
    cell.value = value
    if is_whole:
        cell.number_format = "0"  # By default, one of 12 digits is shown as 1.23457E+11.


def display_width(text: str) -> int:
    """In Latin characters. A Chinese one is twice as wide."""
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def as_bytes(workbook: openpyxl.Workbook) -> bytes:
    content = io.BytesIO()
    _InMemoryWriter(workbook, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED)).save()
    return content.getvalue()


class _InMemoryWriter(ExcelWriter):
    """openpyxl passes each sheet through a temporary file, where a full disk gives no OSError."""

    def write_worksheet(self, sheet: Any) -> None:
        writer = WorksheetWriter(sheet, io.BytesIO())
        writer.write()
        sheet._drawing, sheet._rels = None, writer._rels
        self._archive.writestr(sheet.path[1:], writer.read())
        self.manifest.append(sheet)
