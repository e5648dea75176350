"""Predictions are scored and rated beside their own references, however they were sorted."""

import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qhg
from qhg.io.readers import PREDICTION, Row
from qhg.io.readers.matching import match_rows

ROWS = [
    {"id": 7 + n, "article": f"{town}今天通车。\n沿线有{n}站。", "headline": f"{town}为何通车？"}
    for n, town in enumerate(["青河", "远山", "白湖", "星原"])
]


def rows(records):
    return [Row(f"row {n}", record) if record else Row(f"row {n}") for n, record in records]


def matched(references, predictions):
    sides = (rows(enumerate(side, start=1)) for side in (references, predictions))
    return [row.fields.get("prediction") for row in match_rows(*sides, [PREDICTION])]


def predicted(*keys):
    return [{key: row[key] for key in keys} | {"prediction": row["headline"]} for row in ROWS]


@given(
    st.permutations(range(4)), st.sets(st.sampled_from(list(ROWS[0])), min_size=1), st.booleans()
)
def test_any_order_is_matched_by_any_shared_key_past_a_damaged_row(order, keys, damaged):
    predictions, expected = predicted(*keys), [row["headline"] for row in ROWS]
    if damaged:
        predictions[1] = expected[1] = None
    assert matched(ROWS, [predictions[at] for at in order]) == expected


@pytest.mark.parametrize(
    "changed",
    [
        lambda n, row: {"ID": f"{row['id']}.0"},
        lambda n, row: {"正文": " " + row["article"].replace("\n", "\r\n\u3000")},
        lambda n, row: {"id": 7 + n, "article": row["article"]},  # Numbered again after sorting.
        lambda n, row: {"id": row["id"], "article": row["article"] + "（完）"},
    ],
)
def test_keys_as_another_program_saves_them(changed):
    predictions = [changed(n, row) | {"prediction": row["id"]} for n, row in enumerate(ROWS[::-1])]
    assert matched(ROWS, predictions) == [7, 8, 9, 10]


def test_rows_with_no_shared_key_pair_by_position():
    predictions = [{"headline": "别的", "prediction": n} for n in range(4)]
    assert matched(ROWS, predictions) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("references", "predictions"),
    [
        (ROWS, [row | {"id": row["id"] + 1} for row in predicted("id")]),
        (ROWS, [row | {"article": "另一篇。"} for row in predicted("id")]),
        (ROWS, predicted("article")[:3] + predicted("article")[:1]),
        ([{"id": 1}, {"id": 1}, {"id": 2}], [{"id": 2}, {"id": 1}, {"id": 1}]),
        ([{"kind": k} for k in "aabb"], [{"kind": k} for k in "abab"]),
    ],
)
def test_rows_that_cannot_be_matched_are_refused_by_row(references, predictions):
    with pytest.raises(qhg.InputError, match=r"row \d: no unique prediction matches"):
        matched(references, predictions)


@pytest.fixture
def files(command):
    pd.DataFrame(ROWS).to_csv("real.csv", index=False)
    Path("real.txt").write_text("\n".join(row["headline"] for row in ROWS), "utf-8")
    pd.DataFrame(predicted(*ROWS[0])[::-1]).to_excel("sorted.xlsx", index=False)
    Path("lead.txt").write_text("\n".join(row["article"][:6] for row in ROWS), "utf-8")


@pytest.mark.parametrize("references", ["real.csv", "real.txt"])
def test_evaluate(command, files, references):
    line = f"evaluate --references={references} --predictions=sorted.xlsx --unit=char"
    assert json.loads(command(line + " --output_format=json")[1])["rouge1"]["f"] == 100


def test_rating_sheets(command, files):
    assert command("ratings sheet --input=real.csv --systems=a=sorted.xlsx --output_dir=s")[0] == 0
    items = json.loads(Path("s/key.json").read_text("utf-8"))["items"].values()
    assert all(item["headline"] == ROWS[item["article"] - 1]["headline"] for item in items)


@pytest.mark.parametrize(
    "systems",
    [
        "sorted.xlsx --predictions=lead.txt",
        "sorted=sorted.xlsx,lead=lead.txt",
        "sorted.xlsx,lead.txt",
    ],
)
def test_the_compare_command_equals_the_function(command, files, systems):
    real = [row["headline"] for row in ROWS]
    written = {"sorted": real, "lead": [row["article"][:6] for row in ROWS]}
    expected = qhg.compare(real, written, against="lead", unit="char")
    line = f"compare --references=real.csv --against=lead --unit=char --predictions={systems}"
    assert json.loads(command(line + " --output_format=json")[1])["rows"] == expected.rows


def test_several_systems_are_sent_to_compare_and_each_is_named_once(command, files):
    line = "--references=real.csv --predictions=lead.txt,lead.txt"
    assert "`qhg compare`" in command(f"evaluate {line}")[2]
    assert "each name once" in command(f"compare {line}")[2]
