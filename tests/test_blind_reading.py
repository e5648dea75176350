"""The blind reading. Articles, headlines and verdicts are invented."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from experiments.blind_reading.inputs import read_inputs
from experiments.blind_reading.sheet import Written, write_sheet
from experiments.blind_reading.verdicts import RUBRIC, read_verdicts
from qhg import InputError

# Each headline ends in the verdict that it is to get.
REFERENCES = [{"article": f"第{row}篇。\n下一段。", "headline": f"{row} good"} for row in range(5)]
SURE = [
    (["0 good", "0 off"], 0.9),
    (["1 false", "1 too good"], 0.2),
    (["2 also good"], 0.8),
    ([], None),
]


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


@pytest.fixture
def files(tmp_path):
    sure = [
        row
        | {"prediction": "".join(texts[:1]), "candidates": [{"text": t} for t in texts]}
        | ({"confidence": confidence} if texts else {})
        for row, (texts, confidence) in zip(REFERENCES, SURE, strict=False)
    ]
    plain = [{"prediction": f"{row} stock"} for row in range(5)]
    named = {"references": REFERENCES, "sure": sure, "plain": plain}
    return {name: write_records(tmp_path / f"{name}.jsonl", rows) for name, rows in named.items()}


def numbered(sheet):
    return re.findall(r"^(\d+) (.*)", sheet.read_text("utf-8").split("\n> ", 1)[1], re.MULTILINE)


def test_a_sheet_is_blind_and_its_verdicts_are_totalled(files, tmp_path):
    inputs = read_inputs(files.pop("references"), files, 4, 5, True)
    sheets = write_sheet(*inputs, tmp_path / "reading", parts=2)
    shown = [numbered(sheet) for sheet in sheets]
    assert [len(part) for part in shown] == [7, 5]  # "0 good" stands once for two systems.
    for part, sheet in enumerate(sheets):
        text = sheet.read_text("utf-8")
        assert all(meaning in text for meaning in RUBRIC.values())
        assert not re.search(r"sure|plain|reference|0\.9", text)
        typed = " ".join(f"{number} {headline.split()[-1]}" for number, headline in shown[part])
        sheet.with_name(f"verdicts-{part + 1}.txt").write_text(typed)

    arguments = ["total", f"--directory={tmp_path}/reading", f"--output={tmp_path}/totals.json"]
    command = [sys.executable, "-m", "experiments.blind_reading", *arguments]
    assert b"50.0 [15.0, 85.0]" in subprocess.check_output(command, cwd=Path(__file__).parents[1])
    totals = json.loads((tmp_path / "totals.json").read_text())
    assert totals["sure"] == dict.fromkeys(RUBRIC, 0) | {
        **{"articles": 4, "good": 50, "false": 25, "none": 25, "good_interval": [15, 85]},
        **{"candidates": 2, "any_good": 75, "confident_half_good": 100},
    }
    assert (totals["reference"]["good"], totals["plain"]["stock"]) == (100, 100)
    assert totals["plain"]["confident_half_good"] is None
    judged = read_verdicts(tmp_path / "reading")
    assert len(judged) == 12
    assert all(h.startswith(str(row)) and h.endswith(verdict) for row, h, verdict in judged)


def test_no_system_keeps_a_place_and_a_key_is_never_replaced(tmp_path):
    systems = {name: [Written([name])] * 40 for name in "ab"}
    (sheet,) = write_sheet(["文章很长。"] * 40, systems, tmp_path, opening=2)
    assert 10 < [text for _, text in numbered(sheet)[::2]].count("a") < 30
    assert "> 文章…\n" in sheet.read_text("utf-8")
    with pytest.raises(InputError, match="key.json exists"):
        write_sheet(["文章。"] * 40, systems, tmp_path)


@pytest.fixture
def judge(tmp_path):
    write_sheet(["甲。", "乙。", "丙。"], {"a": [Written(["为何？"])] * 3}, tmp_path)

    def read(typed):
        (tmp_path / "verdicts.txt").write_text(typed, "utf-8")
        return [judged.verdict for judged in read_verdicts(tmp_path)]

    return read


@pytest.mark.parametrize(
    "typed",
    ["1g 2sto 3f", "\ufeff3. False # 2 good\r\n\r\n1: GOOD\r\n2\tstock", "１ ｇ，２：sto、3=f。"],
)
def test_verdicts_as_people_type_them(judge, typed):
    assert judge(typed) == ["good", "stock", "false"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("1 g", "no verdict: 2, 3"),
        ("1 g 2 g\n3 g 2 g", "line 2: headline 2 has a verdict at .*line 1"),
        ("1 g 2 g 3 g 4 g", "no headline 4"),
        ("1 g 2 fine 3 g", "headline 2 has the verdict 'fine'"),
        ("1 g 2 s 3 g", "Choose from: statement, stock"),
        ("1 g 2 3 g", "'2' is not a number with its verdict"),
        ("1 g 2 g b 3 g", "'b' is not"),
    ],
)
def test_a_faulty_verdict_is_refused_by_name(judge, typed, message):
    with pytest.raises(InputError, match=message):
        judge(typed)


def test_predictions_for_other_articles_are_refused(files, tmp_path):
    others = [{"article": "别的文章。", "prediction": "为何？"}] * 5
    for file in (files["sure"], write_records(tmp_path / "others.jsonl", others)):
        with pytest.raises(InputError, match=re.escape(file)):
            read_inputs(files["references"], {"a": file}, None, 5, True)
