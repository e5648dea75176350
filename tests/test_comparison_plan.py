"""Which runs a comparison plans, and what their rows are called."""

import json
from pathlib import Path

import pytest
from absl import flags
from absl.testing import flagsaver

import qhg
from experiments import compare
from experiments.comparison.labels import label
from experiments.comparison.systems import SYSTEMS
from experiments.comparison.tables import as_in_the_paper

ROOT = Path(__file__).parent.parent


def stored_rows(name):
    rows = json.loads((ROOT / f"experiments/results/{name}.json").read_text("utf-8"))
    return {row["system"]: row for row in rows}


@pytest.fixture
def plan(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(compare, "_shared_vectors", lambda *_: {})

    def planned(line):
        with flagsaver.flagsaver():
            flags.FLAGS(["compare", "--data_dir=unread", *line.split()])
            return {run.system: run for run in reversed(compare.plan(corpus, tmp_path))}

    return planned


@pytest.mark.parametrize(
    ("system", "flag", "expected"),
    [
        ("daseq2seq_distributed", "--self_attention=global", "DASeq2Seq global"),
        ("daseq2seq_global", "--self_attention=distributed", "DASeq2Seq global"),
        ("daseq2seq_global", "--novocabulary_gate", "DASeq2Seq global, no gate"),
        ("daseq2seq_copy", "--self_attention=none", "Ours, with copying, no self-attention"),
        ("daseq2seq_copy", "--notraits", "Ours, with copying, traits=False"),
        ("abs", "--similarity=dot", "ABS"),
    ],
)
def test_a_label_follows_the_settings(plan, system, flag, expected):
    assert label(system, plan(f"--systems={system} {flag}")[system].asked()) == expected


def test_no_two_systems_share_a_label():
    assert len({label(system, {}) for system in SYSTEMS}) == len(SYSTEMS)


def test_the_papers_figure_follows_the_label():
    row = stored_rows("table3")["daseq2seq_distributed"]
    row["runs"][0]["settings"]["self_attention"] = "global"
    assert "(29.51)" in as_in_the_paper([row], "3").markdown()


def test_the_baseline_of_the_t_tests_always_runs(plan):
    assert set(plan("--systems=prefix")) == {"prefix", "seq2seq_hierarchical"}
    assert set(plan("--systems=prefix --against=mine --add=mine=mine.txt")) == {"prefix"}
    with pytest.raises(qhg.InputError, match="Unknown system 'prefx'"):
        plan("--systems=prefix --against=prefx")


@pytest.mark.parametrize("name", ["table3", "table6", "claims"])
def test_a_flag_file_asks_for_what_its_stored_rows_had(plan, name):
    def recipe(settings):
        return {key: settings[key] for key in settings.keys() - {"corpus", "embeddings"}}

    runs = plan(f"--flagfile=experiments/{name}.flags")
    for system, row in stored_rows(name).items():
        assert recipe(runs[system].asked()) == recipe(row["runs"][0]["settings"])
