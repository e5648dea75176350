"""The `qhg` program as a user meets it."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
from conftest import SAMPLE

from qhg.cli.main import COMMANDS


@pytest.fixture
def qhg(command):
    return command


def write_records(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def read_records(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def test_prepare_train_generate_evaluate(qhg, python):
    status, table, _ = qhg(f"prepare --input={SAMPLE / 'pairs.jsonl'} --output_dir=data")
    assert status == 0 and "Article: avg #s" in table
    Path("tiny.flags").write_text("--preset=tiny\n--epochs=2\n")
    trained = python(
        *"-m qhg train --data_dir=data --model_dir=model --flagfile=tiny.flags".split()
    )
    assert trained.returncode == 0
    assert [line.split()[0] for line in trained.stderr.splitlines()] == [
        "Training",
        "epoch",
        "epoch",
    ]
    assert "--hidden_dim=32" in Path("model/train.flags").read_text()
    assert b"| Real | Generated |" in next(Path("model/logs").iterdir()).read_bytes()

    assert qhg("generate --model_dir=model --input=data/test.jsonl.gz --output=out.jsonl")[0] == 0
    scoring = "evaluate --references=data/test.jsonl.gz --predictions=out.jsonl --group_by=kind"
    scores = json.loads(qhg(scoring + " --output_format=json")[1])
    assert scores["questions"] == 100 and scores["groups"]["editor"]["pairs"] == 2
    assert "nrefs:1" in qhg(scoring)[1]


def test_standard_input_gives_one_headline_and_no_noise(python, bundled, articles):
    finished = python("-m", "qhg", "generate", input=articles[0].replace("。", "。\n"))
    assert (finished.stdout, finished.stderr) == (bundled.generate(articles[0]) + "\n", "")


@pytest.mark.parametrize("name", COMMANDS)
def test_help(qhg, name):
    status, text, _ = qhg(f"{name} --help")
    assert status == 0 and "--flagfile" in text and ".;" not in text and "['" not in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prepare --input=absent.jsonl --output_dir=out", "absent.jsonl: No such file"),
        ("prepare --input=empty.jsonl --output_dir=out", "empty.jsonl has no usable pairs"),
        (
            "prepare --input=broken.jsonl --output_dir=out --strict",
            "broken.jsonl, line 2: not valid",
        ),
        ("prepare --input=a.txt", "Missing --output_dir"),
        ("train --data_dir=bare --model_dir=out", "bare has no prepared corpus"),
        ("train --data_dir=bare --model_dir=out --epochs=0", "epochs must be above 0"),
        ("generate --model_dir=bare --input=a.txt --output=out", "no trained model at bare"),
        ("explain --model_dir=bare --input=a.txt --output=out.html", "no trained model at bare"),
        ("generate --input=broken.jsonl --output=out --strict", "broken.jsonl, line 2: not valid"),
        ("generate --input=empty.jsonl --output=out", "empty.jsonl has no article"),
        ("generate --model_dir=bundled --input=english.txt --output=out", "not in Chinese"),
        ("generate --input=a.txt --output=./a.txt", "would overwrite the input"),
        ("generate --input=a.txt --style=poem", "Unknown style"),
        ("generate --input=a.txt --colour=red", "colour"),
        ("generate --flagfile=absent.flags", "absent.flags"),
        ("generate a.txt", "Unexpected argument"),
        ("explain --input=a.txt --output=out.pdf", ".html or .png"),
        ("evaluate --references=a.txt --predictions=english.txt", "1 references but 2 predictions"),
        ("export --model_dir=bare --output=out", "no trained model at bare"),
        ("export --output=a.txt", "a.txt exists"),
        ("export --output=out --beam_size=0", "beam_size must be"),
        ("ratings grade", "Unknown command"),
        ("ratings report --key=a.txt", "not a key"),
        ("ratings sheet --input=a.txt --systems=a.txt --output_dir=out", "takes name=value"),
        ("abtest --input=a.txt", "no article_id column"),
        ("write", "Unknown command"),
    ],
)
def test_a_mistake_gives_one_message_and_writes_nothing(qhg, pairs, tmp_path, line, message):
    Path("bare").mkdir()
    Path("empty.jsonl").touch()
    Path("a.txt").write_text(pairs[0]["article"], "utf-8")
    Path("english.txt").write_text("The city raised ferry fares.\nRiders left.")
    Path("broken.jsonl").write_text(json.dumps(pairs[0]) + "\n{broken\n")
    before = sorted(tmp_path.rglob("*"))
    status, output, notes = qhg(line)
    assert (status, output) == (1, "")
    assert message in notes and notes.count("\n") == 1
    assert sorted(tmp_path.rglob("*")) == before


def test_a_blank_article_is_reported_and_shifts_nothing(qhg, articles):
    Path("a.txt").write_text(f"雨\n\n{articles[0] * 5}\n", "utf-8")
    one, three = (qhg(f"generate --input=a.txt --format=lines --batch_size={n}") for n in (1, 3))
    assert one == three
    status, output, notes = one
    assert status == 0 and [bool(line) for line in output.splitlines()] == [True, False, True]
    assert "a.txt, line 2: The article is blank" in notes and "Skipped 1 of 3" in notes


def test_50000_characters_with_no_full_stop_get_a_headline_and_a_note(qhg, articles):
    Path("a.txt").write_text((articles[0].replace("。", "") * 400)[:50_000], "utf-8")
    _, output, notes = qhg("generate --input=a.txt")
    assert output.endswith("？\n") and "cut to the first" in notes


def test_records_keep_their_fields_and_choose_their_style(qhg, bundled, articles):
    records = [
        {"id": 1, "content": articles[0], "kind": "statement", "prediction": "旧的"},
        {"id": 2, "content": None},
        {"id": 3, "content": articles[1], "kind": "sport"},
    ]
    write_records("in.jsonl", records)
    _, _, notes = qhg("generate --input=in.jsonl --output=out.jsonl --num_candidates=3")
    first, second, third = read_records("out.jsonl")
    assert first["prediction"] == bundled.generate(articles[0], style="statement")
    assert first["input_prediction"] == "旧的" and len(first["candidates"]) == 3
    assert second["id"] == 2 and "line 2" in second["error"]
    assert third["prediction"] == bundled.generate(articles[1]) and "no style 'sport'" in notes


def test_controls_reach_the_model(qhg, articles):
    Path("a.txt").write_text(articles[0], "utf-8")
    flags = "--prefix=为什么 --must_include=零点，票价 --must_exclude=青河 --max_characters=18"
    headline = qhg(f"generate --input=a.txt {flags}")[1].strip()
    assert headline.startswith("为什么") and len(headline) <= 18
    assert [word in headline for word in ("零点", "票价", "青河")] == [True, True, False]


def test_cells_that_look_like_formulas_stay_text(qhg, articles):
    formulas = {"=a": "=1+1", "b": "+1", "c": "-1+2", "d": "@SUM(A1)", "e": "\t=1"}
    write_records("in.jsonl", [{"article": articles[0], **formulas}])
    qhg("generate --input=in.jsonl --output=out.csv")
    qhg("generate --input=in.jsonl --output=out.xlsx")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        header, row = csv.reader(file)
    assert [header[1], *row[1:6]] == ["'" + text for text in ["=a", *formulas.values()]]
    header, row = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    assert {cell.data_type for cell in header + row[:7]} == {"s"}  # The confidence follows.
    assert [cell.value for cell in row[1:6]] == list(formulas.values())


def test_evaluate_scores_a_skipped_prediction_as_empty(qhg):
    Path("real.txt").write_text("今天下雨\n今天下雪\n\n", "utf-8")
    Path("ours.jsonl").write_text('{broken\n{"prediction": "今天下雪"}\n', "utf-8")
    _, output, notes = qhg(
        "evaluate --references=real.txt --predictions=ours.jsonl --output_format=json"
    )
    assert json.loads(output)["rouge1"]["f"] == 50 and "ours.jsonl, line 1" in notes
