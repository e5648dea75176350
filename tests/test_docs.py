"""The manual's examples run, and its links and figures are true."""

import gzip
import importlib
import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from absl import flags

import qhg
from experiments.comparison.tables import tables
from qhg.cli import runtime

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("qhg/pretrained/*.md")]
README = (ROOT / "README.md").read_text("utf-8")
ARTICLE = re.search(r"^> (.*)", README, re.MULTILINE)[1]

each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        assert (target := page.parent / (name or page.name)).exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.fixture
def users_files(bundled, command, pairs, monkeypatch):
    """What the examples take for granted. The clicks are simulated."""
    Path("article.txt").write_text(ARTICLE, "utf-8")
    pd.DataFrame(pairs[:10]).to_csv("newsroom.csv", index=False)
    for split, rows in {"train": pairs[:16], "dev": pairs[16:18], "test": pairs[18:]}.items():
        lines = "\n".join(map(json.dumps, rows))
        Path(f"{split}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    log = ["article_id,variant,impressions,clicks", "1,original,900,50", "1,question,890,70"]
    Path("log.csv").write_text("\n".join([*log, "2,original,400,20", "2,question,410,30"]))
    # Tracing a search takes many seconds, so these spare the ones that other tests cover.
    monkeypatch.setattr(qhg, "load", lambda name="bundled": runtime.load_model(name), raising=False)
    monkeypatch.setattr("qhg.training.run._Run._write_board", lambda self, figures: None)


def fill_with_simulated_ratings(path):
    workbook = openpyxl.load_workbook(path)
    for code, _, _, *cells in workbook["Ratings"].iter_rows(min_row=2):
        for cell in cells if code.value else ():
            cell.value = 1 + cell.row % 3
    workbook.save(path)


def check_line(line, command):
    """A command that needs the real corpus is only parsed."""
    if line.startswith("python -m"):
        assert importlib.util.find_spec(line.split()[2])
    elif line.startswith("qhg") and re.search("(corpora|data)/(zh|en)", line):
        _, name, *arguments = line.split()
        importlib.import_module(f"qhg.cli.{name}").define(known := flags.FlagValues())
        assert known([name, *arguments]) == [name]
    elif line.startswith("qhg"):
        status, _, notes = command(line.removeprefix("qhg"))
        assert status == 0, notes
        for sheet in Path().glob("study/sheets/*"):
            fill_with_simulated_ratings(sheet)


@each_page
def test_examples_run(page, command, users_files):
    for kind, example in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if kind == "python":
            exec(example, {})
        else:
            for line in example.replace("\\\n", " ").splitlines():
                check_line(line, command)


def test_the_readme_shows_the_bundled_models_real_headlines(bundled, articles):
    for each in bundled.candidates(ARTICLE, 3):
        assert f"| {each.text} | {each.confidence:.1f} |" in README
    assert bundled.generate(articles[0]) in README


@pytest.mark.parametrize(
    ("name", "number", "shown"),
    [("table3", "3", [0, 1]), ("table6", "6", [0]), ("claims", "", [1])],
)
def test_the_comparisons_tables_are_its_stored_results(name, number, shown):
    rows = json.loads((ROOT / f"experiments/results/{name}.json").read_text("utf-8"))
    page = (ROOT / "docs/comparison.md").read_text("utf-8")
    assert all(tables(rows, number)[at].markdown() in page for at in shown)
