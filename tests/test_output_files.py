"""What becomes of a file that we write: links, permissions, digits, and failures part-way."""

import csv
import errno
import gzip
import json
import os
import signal
import stat
import threading
from pathlib import Path

import openpyxl
import pytest

import qhg
from qhg.files import atomic_path, write_text
from qhg.io.readers import ARTICLE, read_rows
from qhg.io.writers import output_format, write_records

RECORDS = [{"article": "青河地铁延时运营。", "id": 1}, {"article": "苹果丰收。", "id": 2}]
NAMES = ["a.jsonl", "a.json", "a.csv", "a.xlsx", "a.tsv.gz", "a.xlsx.gz"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and signals")


def write(path, records=RECORDS):
    write_records(records, str(path), output_format(str(path), None))


def articles_in(path):
    return [row.text(ARTICLE) for row in read_rows(path, [ARTICLE])]


@posix_only
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_is_written_through_and_the_mode_is_kept(tmp_path, name, link):
    (real := tmp_path / f"real-{name}").write_text("older and longer " * 1000)
    real.chmod(0o600)
    link(real, tmp_path / name)

    def records():  # Others must not read the scratch file either.
        assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.iterdir())
        yield from RECORDS

    write(tmp_path / name, records())
    assert real.samefile(tmp_path / name) and stat.S_IMODE(real.stat().st_mode) == 0o600
    assert articles_in(real) == [record["article"] for record in RECORDS]
    assert len(list(tmp_path.iterdir())) == 2


@posix_only
def test_a_stored_file_leaves_its_hard_linked_backup_alone(tmp_path):
    write_text(tmp_path / "run", "old")
    os.link(tmp_path / "run", tmp_path / "backup")
    write_text(tmp_path / "run", "new")
    assert (tmp_path / "backup").read_text() == "old"


@posix_only
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_pipe_is_written_through(tmp_path, name):
    os.mkfifo(pipe := tmp_path / name)
    copy = tmp_path / f"copy-{name}"
    reader = threading.Thread(target=lambda: copy.write_bytes(pipe.read_bytes()), daemon=True)
    reader.start()
    write(pipe)
    reader.join(10)
    assert pipe.is_fifo() and len(articles_in(copy)) == 2


@posix_only
def test_an_open_descriptor_is_appended_to(tmp_path):
    (log := tmp_path / "log").write_text("first\n")
    with log.open("a") as stream:
        write_text(f"/dev/fd/{stream.fileno()}", "second\n")
    assert log.read_text() == "first\nsecond\n"


@pytest.mark.parametrize(
    "line",
    [
        *(f"generate --input=a.txt --output=a.txt/{name}" for name in ["out.txt", *NAMES[:4]]),
        f"generate --input=a.txt --output={'长' * 200}.csv",
        "generate --input=a.txt --output=folder/",
        "explain --input=a.txt --output=a.txt/out.html",
        "abtest --input=absent.csv --chart=a.txt/out.png",
        "export --output=a.txt/out",
    ],
)
def test_an_output_that_cannot_be_made_is_refused_before_the_work(command, monkeypatch, line):
    monkeypatch.setattr("qhg.cli.runtime.load_model", lambda _: pytest.fail("loaded the model"))
    Path("a.txt").write_text("青河地铁延时运营。", "utf-8")
    status, _, notes = command(line)
    assert status == 1 and line.rpartition("=")[2] in notes and notes.count("\n") == 1
    assert os.listdir() == ["a.txt"]


def test_a_failure_keeps_the_old_file_and_makes_no_folder(tmp_path):
    write_text(tmp_path / "old", "old")
    for name in ("old", "new/deeper/file"):
        with pytest.raises(KeyError), atomic_path(tmp_path / name) as scratch:
            scratch.write_text("half")
            raise KeyError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@posix_only
@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx"])
@pytest.mark.filterwarnings("error")
def test_a_full_disk_names_the_file_and_leaves_nothing(tmp_path, name):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError) as raised:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
        try:
            write(tmp_path / name, RECORDS * 200)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert raised.value.filename == str(tmp_path / name) and not list(tmp_path.iterdir())


@posix_only
def test_sigterm_while_writing_leaves_nothing(python, tmp_path):
    program = f"""
import os, signal, sys
sys.path.insert(0, {str(Path(qhg.__file__).parents[1])!r})
from qhg.cli import runtime, main
def load_model(path):
    print(os.listdir("new"), flush=True)
    signal.raise_signal(signal.SIGTERM)
runtime.load_model = load_model
main.main(["generate", "--output=new/a.csv"])
"""
    done = python("-c", program, input="青河地铁延时运营。")
    assert (done.returncode, done.stderr) == (-signal.SIGTERM, "") and ".partial" in done.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("count", [0, 1, 2])
def test_json_is_an_array(tmp_path, count):
    write(tmp_path / "a.json.gz", RECORDS[:count])
    assert json.loads(gzip.decompress((tmp_path / "a.json.gz").read_bytes())) == RECORDS[:count]


@pytest.mark.parametrize("name", NAMES[:4])
def test_ids_keep_every_digit(tmp_path, name):
    ids = [7312345678901234567, -(10**15) - 1, 10**15 - 1, 10**30 + 1, "007", "1E5"]
    write(tmp_path / name, [{"article": "甲。", "id": each} for each in ids])
    found = [str(row.fields["id"]) for row in read_rows(tmp_path / name, [ARTICLE])]
    assert found == list(map(str, ids))


def test_a_workbook_is_readable_as_it_opens(tmp_path):
    write(tmp_path / "a.xlsx", [{"id": 10**14 + 1, "title": "问" * 20, "article": "长" * 900}])
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [sheet.column_dimensions[letter].width for letter in "ABC"] == [17, 42, 82]
    assert sheet.freeze_panes == "A2" and sheet["A1"].font.bold
    assert (sheet["A2"].value, sheet["A2"].number_format) == (10**14 + 1, "0")


def test_our_columns_follow_the_inputs_though_the_first_row_was_bad(tmp_path):
    records = [{"error": "damaged"}, {"article": "甲", "prediction": "乙"}]
    write_records(records, str(tmp_path / "a.csv"), "csv", last=["prediction", "unused", "error"])
    header, *_ = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert header == ["article", "prediction", "error"]


@pytest.mark.parametrize(
    ("line", "name"),
    [("prepare --output_dir=out", "out"), ("abtest --input=log.csv", "standard output")],
)
def test_a_full_disk_under_any_command_names_its_output(command, monkeypatch, line, name):
    def run(flags):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(f"qhg.cli.{line.split()[0]}.run", run)
    assert command(line) == (1, "", f"qhg: {name}: No space left on device.\n")
