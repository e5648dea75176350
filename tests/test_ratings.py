"""Rating studies. Every rating here is simulated."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest
from scipy import stats

import qhg

# By rater and system: naturalness, difficulty and rank, for each of three articles.
GIVEN = {
    "Li": {"ours": [(3, 2, 2), (4, 3, 2), (5, 5, 1)], "human": [(5, 4, 1), (5, 5, 1), (4, 4, 2)]},
    "王": {"ours": [(3, 3, 2), (2, 3, 2), (4, 4, 1)], "human": [(5, 5, 1), (4, 5, 1), (5, 4, 1)]},
}


@pytest.fixture
def study(command, pairs):
    Path("in.jsonl").write_text("\n".join(map(json.dumps, pairs[:3])))
    Path("mine.txt").write_text("=1+1\n为什么？\tanother\n“ 是谁 ”？\n\n", "utf-8")
    line = (
        "ratings sheet --input=in.jsonl --systems=ours=mine.txt --raters=Li,王 --output_dir=study"
    )
    assert command(line)[0] == 0
    assert "exists" in command(line)[2]
    return Path("study")


def fill(study, change=lambda sheet, row_of: None):
    """`change` then edits Li's sheet."""
    items = json.loads((study / "key.json").read_text("utf-8"))["items"]
    for rater, given in GIVEN.items():
        workbook, row_of = openpyxl.load_workbook(path := study / f"sheets/{rater}.xlsx"), {}
        for code, _, _, *cells in workbook["Ratings"].iter_rows(min_row=2):
            if item := items.get(code.value):
                row_of[item["system"], item["article"]] = code.row
                for cell, value in zip(
                    cells, given[item["system"]][item["article"] - 1], strict=True
                ):
                    cell.value = value
        if rater == "Li":
            change(workbook["Ratings"], row_of)
        workbook.save(path)


def assert_the_figures_worked_out_by_hand(found):
    ours, human = found["systems"]["ours"], found["systems"]["human"]
    names = ("naturalness", "difficulty", "best_percent", "rank")
    # The second rater ties the third article, which is rank 1.5 for both.
    assert [ours[name] for name in names] == pytest.approx([21 / 6, 20 / 6, 200 / 12, 10.5 / 6])
    assert [human[name] for name in names] == pytest.approx([28 / 6, 27 / 6, 700 / 12, 7.5 / 6])
    paired = stats.ttest_rel([3, 3, 4.5], [5, 4.5, 4.5])
    assert ours["p_values"]["human"]["naturalness"] == pytest.approx(paired.pvalue)
    # Six headlines' squared gaps sum to 7. The twelve scores' squared deviations sum to 131 / 12.
    assert found["agreement"]["naturalness"] == pytest.approx(1 - (7 / 6) / (2 * 131 / 12 / 11))
    assert found["problems"] == []


def report(command, flags=""):
    return json.loads(
        command(f"ratings report --key=study/key.json --output_format=json {flags}")[1]
    )


def test_sheets_are_blind_validated_and_hold_no_formula(study):
    orders = []
    for path in (study / "sheets").iterdir():
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        assert not any(word in content for word in (b">ours", b"human", b"<f>", b"another"))
        sheet = openpyxl.load_workbook(path)["Ratings"]
        checks = sheet.data_validations.dataValidation
        assert [(c.formula2, len(c.sqref.ranges)) for c in checks] == [("5", 6), ("5", 6), ("2", 6)]
        orders.append([cell.value for cell in sheet["C"]])
    assert orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1])


def test_the_report_survives_sorted_rows_and_loose_typing(study, command):
    def sort_and_retype(sheet, row_of):
        sheet.cell(row_of["ours", 1], 4, " ３")
        ordered = sorted(sheet.iter_rows(min_row=2, values_only=True), key=lambda row: row[2])
        sheet.delete_rows(2, len(ordered))
        for code, number, text, *rest in ordered:
            sheet.append([code, number, text, *rest])
            sheet.cell(sheet.max_row, 3).data_type = "s"

    fill(study, sort_and_retype)
    (study / "sheets/Li.xlsx").rename(study / "final (2).xlsx")
    assert_the_figures_worked_out_by_hand(report(command, "--input=study"))


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_sheets_saved_again_by_libreoffice(study, command, tmp_path):
    fill(study)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved"]
    subprocess.run([*convert, *(study / "sheets").iterdir()], check=True, capture_output=True)
    assert_the_figures_worked_out_by_hand(report(command, "--input=saved"))


def test_blank_and_bad_cells_are_named_and_left_out(study, command):
    cells = []

    def spoil(sheet, row_of):
        for column, value in zip("DEF", (None, 6, "1.5"), strict=True):
            cells.append(f"{column}{row_of['ours', 1]}")
            sheet[cells[-1]] = value

    fill(study, spoil)
    found = report(command)
    assert [problem.split("cell ")[1].split(":")[0] for problem in found["problems"]] == cells
    assert found["systems"]["ours"]["naturalness"] == pytest.approx(18 / 5)
    assert found["systems"]["human"]["rank"] == pytest.approx(6.5 / 5)
    assert cells[0] in command("ratings report --key=study/key.json --strict")[2]


def test_a_column_sorted_alone_is_refused(study):
    def swap(sheet, row_of):
        first, second = (sheet.cell(row_of[system, 2], 3) for system in ("ours", "human"))
        first.value, second.value = second.value, first.value

    fill(study, swap)
    with pytest.raises(qhg.InputError, match=r"cell C\d+: the headline does not belong"):
        qhg.ratings.report(study / "key.json")


def test_empty_missing_foreign_and_conflicting_sheets(study, pairs):
    key = study / "key.json"
    with pytest.raises(qhg.InputError, match="no ratings"):
        qhg.ratings.report(key)
    fill(study)
    alone = qhg.ratings.report(key, study / "sheets/Li.xlsx")
    assert alone.problems == ["There are no ratings from 王."] and alone.agreement["rank"] is None
    other = qhg.ratings.write_sheets(["文章"], {"a": ["甲"], "b": ["乙"]}, "other", raters=1)
    with pytest.raises(qhg.InputError, match="no such code"):
        qhg.ratings.report(key, other)
    shutil.copy(study / "sheets/Li.xlsx", study / "sheets/copy.xlsx")
    fill(study, lambda sheet, row_of: sheet.cell(row_of["ours", 1], 4, 1))
    with pytest.raises(qhg.InputError, match="rates the same code"):
        qhg.ratings.report(key)


def test_one_rater_of_a_few_articles_gets_means_and_no_test(study):
    fill(study)
    found = qhg.ratings.report(study / "key.json", study / "sheets/Li.xlsx")
    assert found.systems["ours"]["naturalness"] == 4
    assert set(found.systems["ours"]["p_values"]["human"].values()) == {None}
    assert "Too few ratings for a test" in repr(found)
