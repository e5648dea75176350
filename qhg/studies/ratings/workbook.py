"""One rater's workbook: the instructions, then each article above its headlines."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import more_itertools
import openpyxl
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation

from qhg.io.workbooks import as_bytes, display_width, set_text
from qhg.studies.ratings.key import FORMAT_VERSION, MEASURES, Key

_INSTRUCTIONS = """\
Rating headlines 标题评分
Open the sheet "Ratings". Read each article, then fill the three yellow cells beside each of its \
headlines. The headlines are in random order. Please work alone.
请打开“Ratings”工作表。先读文章，再填写每条标题右侧的三个黄色单元格。标题顺序随机，请独立完成。
Naturalness 自然度
Is the headline a grammatical, fluent question? 1: it cannot be understood. 3: clear, but awkward. \
5: an editor could print it.
标题是否为语法正确、表达流畅的问句？1 分：无法理解；3 分：能懂但别扭；5 分：可以直接刊发。
Difficulty 难度
How far is it from the article's own wording, and how much reasoning does its answer need? \
1: it repeats a sentence. 3: it rewords one. 5: the answer draws on the whole article.
标题与原文措辞相差多大？回答它需要多少推理？1 分：照搬原句；3 分：改写原句；5 分：须综合全文作答。
Rank 排名
Order the article's headlines by overall quality, with 1 for the best. Equal ones may share a rank.
按总体质量为同一篇文章的标题排序，1 为最好，质量相同可并列。
Saving 保存
Leave the codes and the headlines as they are, and save as XLSX.
请勿改动编码和标题，保存为 XLSX 格式。""".splitlines()

_TEXT_WIDTH = 90
_WIDTHS = {"A": 13, "B": 6, "C": _TEXT_WIDTH, "D": 14, "E": 14, "F": 10}
_LINE_POINTS = 16
# A row is 409 points high at most, so a long article takes several.
_ROW_CHARACTERS = 900
_BOLD = Font(name="Calibri", size=11, bold=True)
_WRAPPED = Alignment(wrap_text=True, vertical="center")
_CENTRED = Alignment(horizontal="center", vertical="center")
_EDGE = Side("thin", color="BFBFBF")


def rating_workbook(groups: Sequence[tuple[str, Mapping[str, str]]], key: Key) -> bytes:
    """`groups` holds each article with its headlines by code."""
    workbook = openpyxl.Workbook()
    _write_instructions(workbook.worksheets[0])
    sheet = workbook.create_sheet("Ratings")
    sheet.append(["Code", "No.", "Text", *map(str.capitalize, MEASURES)])
    for cell in sheet[1]:
        cell.font, cell.alignment = _BOLD, _CENTRED
        sheet.column_dimensions[cell.column_letter].width = _WIDTHS[cell.column_letter]
    sheet.freeze_panes = "A2"
    _fit_to_page(sheet)
    checks = [_whole_numbers(sheet, key.highest(measure)) for measure in MEASURES]

    for row, (code, number, text) in enumerate(_lines(groups), start=2):
        sheet.cell(row, 1, code).alignment = sheet.cell(row, 2, number).alignment = _CENTRED
        cell = _write_text(sheet, row, 3, text)
        if not code:
            cell.fill = PatternFill("solid", fgColor="F2F2F2")
            continue
        cell.font = _BOLD
        for column, check in enumerate(checks, start=4):
            answer = sheet.cell(row, column)
            answer.fill, answer.alignment = PatternFill("solid", fgColor="FFF8D6"), _CENTRED
            answer.border = Border(_EDGE, _EDGE, _EDGE, _EDGE)
            check.add(answer)
    return as_bytes(workbook)


def _lines(groups: Sequence[tuple[str, Mapping[str, str]]]) -> Iterator[tuple[Any, int, str]]:
    for number, (article, headlines) in enumerate(groups, start=1):
        for part in more_itertools.sliced(" ".join(article.split()), _ROW_CHARACTERS):
            yield None, number, str(part)
        yield from ((code, number, headline) for code, headline in headlines.items())


def _write_instructions(sheet: Any) -> None:
    sheet.title = "Instructions"
    sheet.column_dimensions["A"].width = _TEXT_WIDTH
    _fit_to_page(sheet)
    for row, line in enumerate([*_INSTRUCTIONS, f"qhg rating sheet, format {FORMAT_VERSION}"]):
        cell = _write_text(sheet, row + 1, 1, line)
        if row % 3 == 0 and row < len(_INSTRUCTIONS):
            cell.font = _BOLD


def _write_text(sheet: Any, row: int, column: int, text: str) -> Any:
    cell = sheet.cell(row, column)
    set_text(cell, text)
    cell.alignment = _WRAPPED
    lines = math.ceil(1.1 * display_width(text) / _TEXT_WIDTH)
    sheet.row_dimensions[row].height = _LINE_POINTS * lines + 8
    return cell


def _fit_to_page(sheet: Any) -> None:
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.fitToHeight = 0
    sheet.page_setup.orientation = "landscape"


def _whole_numbers(sheet: Any, highest: int) -> DataValidation:
    check = DataValidation(type="whole", operator="between", formula1="1", formula2=str(highest))
    check.showErrorMessage = check.allow_blank = True
    check.error = f"Enter a whole number from 1 to {highest}. 请输入 1 至 {highest} 的整数。"
    sheet.add_data_validation(check)
    return check
