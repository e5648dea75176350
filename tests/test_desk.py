"""A table through `qhg generate`: controls by row going in, and candidates in columns coming out.

A stand-in writes the headlines, so that no search is traced.
"""

import json
import types
from pathlib import Path

import pandas as pd
import pytest

from qhg import Candidate, Controls, Preprocessor

ARTICLE = "青河地铁下月起延长运营时间，末班车推迟到零点。"


@pytest.fixture
def asked(command, corpus, monkeypatch):
    """The controls that the writer gets. It is sure of nothing under the prefix 也许."""
    seen = []

    def candidates(controls, count):
        if not all(word in ARTICLE for word in controls.must_include):
            return []
        sure = controls.prefix != "也许"
        return [
            Candidate(
                f"第{n}问？", -n, ["甲", "乙"], [], [], None, confidence=1 / n if sure else None
            )
            for n in range(1, count + 1)
        ]

    def write(articles, count, controls, batch_size):
        seen.extend(controls)
        return [candidates(each, count) for each in controls]

    generator, preprocessor = types.SimpleNamespace(write=write), Preprocessor(corpus.vocabulary)
    model = types.SimpleNamespace(preprocessor=preprocessor, generator=generator)
    monkeypatch.setattr("qhg.cli.runtime.load_model", lambda path: model)
    return seen


def save(name, *rows):
    frame = pd.DataFrame([{"article": ARTICLE} | row for row in rows])
    if name.endswith(".json"):
        frame.to_json(name, orient="records")
    else:
        (frame.to_csv if name.endswith(".csv") else frame.to_excel)(name, index=False)


@pytest.mark.parametrize("name", ["in.csv", "in.xlsx", "in.json"])
@pytest.mark.parametrize("words", ["地铁, 零点", "地铁、零点；", "地铁\n零点", ["地铁", "零点"]])
def test_each_row_has_its_own_controls(command, asked, name, words):
    save(
        name, {"Must Include": words, "max_characters": 20}, {}, {"prefix": "为何", "不要": "票价"}
    )
    assert command(f"generate --input={name} --must_exclude_column=不要 --beam_size=2")[0] == 0
    assert asked == [
        Controls(must_include=["地铁", "零点"], max_characters=20, beam_size=2),
        Controls(beam_size=2),
        Controls(prefix="为何", must_exclude=["票价"], beam_size=2),
    ]


def test_every_control_has_a_flag(command, asked):
    save("in.csv", {})
    given = {"prefix": "谁", "must_include": "地铁", "must_exclude": "票价", "rerank": False}
    given |= {"max_characters": 20, "min_characters": 5, "beam_size": 2, "length_penalty": 0.5}
    given |= {"temperature": 0.7, "top_p": 0.9, "seed": 3}
    command("generate --input=in.csv " + " ".join(f"--{k}={v}" for k, v in given.items()))
    assert asked == [Controls(**given)] and given.keys() == vars(asked[0]).keys()


def test_a_flag_overrides_its_column_and_a_named_column_must_exist(command, asked):
    save("in.csv", {"prefix": "为何", "max_characters": 20})
    command("generate --input=in.csv --prefix=谁")
    assert asked == [Controls(prefix="谁", max_characters=20)]
    assert "no prefix column" in command("generate --input=in.csv --prefix_column=开头")[2]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"must_include": "福建"}, "福建"),
        ({"max_characters": "二十"}, "max_characters must be a whole number"),
        ({"max_characters": 1}, "from 2 to"),
        ({"max_characters": 9, "min_characters": 10}, "min_characters must be"),
        ({"prefix": "地铁", "must_exclude": "地铁"}, "is excluded"),
    ],
)
def test_a_row_whose_controls_fail_is_reported_and_spoils_no_other(command, asked, row, reason):
    save("in.csv", row, {})
    status, _, notes = command("generate --input=in.csv --output=out.json")
    bad, good = json.loads(Path("out.json").read_text("utf-8"))
    assert status == 0 and "in.csv, line 2" in notes and reason in notes
    assert (bad["prediction"], good["prediction"]) == ("", "第1问？") and reason in bad["error"]


@pytest.mark.parametrize(("name", "read"), [("out.csv", pd.read_csv), ("out.xlsx", pd.read_excel)])
def test_a_table_gives_each_candidate_its_own_columns(command, asked, name, read):
    own = {"confidence": "高", "input_confidence": "低"}
    save("in.csv", own | {"article": " "}, own)
    command(f"generate --input=in.csv --output={name} --num_candidates=2")
    assert list(read(name).iloc[1].fillna("").items())[1:] == [
        *{"input_input_confidence": "高", "input_confidence": "低"}.items(),
        *{"prediction": "第1问？", "confidence": 1}.items(),
        *{"candidate_1": "第1问？", "candidate_2": "第2问？"}.items(),
        *{"confidence_1": 1, "confidence_2": 0.5, "score_1": -1, "score_2": -2}.items(),
        *{"unsupported_1": "甲, 乙", "unsupported_2": "甲, 乙", "error": ""}.items(),
    ]


def test_records_have_a_confidence_where_the_model_gives_one(command, asked):
    save("in.csv", {}, {"prefix": "也许"})
    lines = command("generate --input=in.csv --output_format=jsonl --num_candidates=2")[1]
    sure, unsure = lines.splitlines()
    record = json.loads(sure)
    assert [each["confidence"] for each in (record, *record["candidates"])] == [1, 1, 0.5]
    assert "confidence" not in unsure
