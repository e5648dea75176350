"""Significance, and the paper's comparison at the tiny size."""

import json
from pathlib import Path

import numpy as np
import pytest
from absl import flags
from absl.testing import flagsaver
from scipy import stats

import qhg
from experiments import case_study, compare
from experiments.comparison.runs import Run
from experiments.comparison.systems import SYSTEMS
from experiments.comparison.tables import tables
from qhg.evaluation import significance
from qhg.evaluation.metrics import PairScores
from qhg.explain import extractive

ROOT = Path(__file__).parent.parent


def test_the_t_test_on_a_worked_example():
    first, second = [30, 31, 34, 29, 36], [28, 30, 30, 30, 32]
    # The differences have mean 2 and variance 4.5.
    by_hand = 2 * stats.t.sf(2 / np.sqrt(4.5 / 5), df=4)
    found = significance.paired_t_test(first, second)
    assert found == pytest.approx(stats.ttest_rel(first, second).pvalue) == pytest.approx(by_hand)
    for size in (3, 12):  # Equal differences have no t, and get the sign test.
        exact = stats.binomtest(size, size).pvalue
        assert significance.paired_t_test([2] * size, [1] * size) == pytest.approx(exact)
    assert significance.paired_t_test([1, 3], [0, 1]) is None


def test_identical_systems_give_p_of_one(pairs):
    references, leads = [p["headline"] for p in pairs], [p["article"][:20] for p in pairs]
    found = qhg.compare(references, {"a": leads, "b": leads, "<real>": references})
    assert set(found.rows[1]["p_values"].values()) == {1}
    assert found.rows[1].items() >= qhg.evaluate(references, leads).items()
    assert "100.00‡" in repr(found) and "&lt;real&gt;" in found._repr_html_()


def test_the_bootstrap_agrees_with_scipy_and_resamples_true_corpus_bleu(pairs):
    values = np.random.default_rng(1).exponential(size=200)
    ours = significance.percentile_interval(significance.resampled_sums(values) / 200)
    theirs = stats.bootstrap([values], np.mean, method="percentile", random_state=0)
    assert ours == pytest.approx(list(theirs.confidence_interval), abs=0.02)

    scores = PairScores([p["headline"] for p in pairs], [p["article"][:9] for p in pairs], "char")
    rows = [0, 0, 3, 7, 19]
    wanted = [scores.summary(rows)[f"bleu{order}"] for order in (1, 2, 3)]
    assert PairScores.corpus_bleus(scores.bleu_counts()[rows].sum(axis=0)) == pytest.approx(wanted)


def test_the_extractive_methods_on_a_worked_example():
    sentences = [["a", "b"], ["a", "", "c"], ["b", "", "", "", "", "", "b", "d"], ["e"]]
    assert extractive.luhn(sentences).tolist() == [2, 1, 1, 0]
    links, walk = np.zeros((4, 4)), np.full(4, 0.25)
    links[0, 1:3] = links[1:3, 0] = 1 / np.log(6), 1 / np.log(16)
    links[3] = 1
    for _ in range(200):
        walk = 0.15 / 4 + 0.85 * walk @ (links / links.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(extractive.textrank(sentences), walk)
    assert extractive.ranks_of(extractive.lexrank(sentences)).tolist() == [1, 2, 3, 4]


def test_sentences_of_equal_weight_share_the_top_places():
    assert case_study.places_in_top(np.full(4, 0.25)).tolist() == [0.75] * 4
    assert case_study.places_in_top(np.array([0, 0, 1, 0, 0])).tolist() == [0.5, 0.5, 1, 0.5, 0.5]
    assert case_study.places_in_top(np.array([0.1, 0.4, 0.2, 0.3])).tolist() == [0, 1, 1, 1]


def run_compare(*arguments):
    with flagsaver.flagsaver():
        flags.FLAGS(["compare", *map(str, arguments)])
        compare.compare()


def test_the_whole_comparison_at_the_tiny_size(
    pairs, articles, tmp_path, monkeypatch, eager_training
):
    held = [
        {"article": text * 2, "headline": "这是为什么？", "kind": "editor"} for text in articles
    ]
    corpus = qhg.prepare(pairs, test=held, output_dir=tmp_path / "data")
    (tmp_path / "mine.txt").write_text("这是为什么？\n" * len(held), "utf-8")
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("qhg.training.run._Run._write_board", lambda self, figures: None)
    arguments = [
        "--flagfile=experiments/table3.flags",
        *"--preset=tiny --hidden_dim=8 --embedding_dim=8 --batch_size=32 --jobs=1".split(),
        *"--repeated=abs --repeats=2 --word2vec_epochs=1 --epochs=1".split(),
        f"--data_dir={corpus.directory}",
        f"--output_dir={tmp_path}",
    ]
    run_compare(*arguments)
    monkeypatch.setattr(Run, "finish", lambda self: pytest.fail("A finished run ran again."))
    run_compare(*arguments, f"--add=mine={tmp_path / 'mine.txt'}")

    rows = {
        row["system"]: row for row in json.loads((tmp_path / "results.json").read_text("utf-8"))
    }
    assert list(rows) == [*list(SYSTEMS)[:13], "mine"] and len(rows["abs"]["runs"]) == 2
    assert len({row["steps"] for row in rows.values() if "steps" in row}) == 1
    leads = qhg.baselines.Prefix().generate([each["article"] for each in held])
    assert rows["prefix"].items() >= qhg.evaluate(["这是为什么？"] * len(held), leads).items()
    assert rows["mine"]["by_kind"]["editor"]["char"]["rouge2"]["f"] == 100
    assert "(29.85)" in (tmp_path / "results.md").read_text("utf-8")
    assert (tmp_path / "results.tex").read_text("utf-8").isascii()

    study = case_study.study(qhg.load(tmp_path / "runs/daseq2seq_distributed-0"), corpus)
    assert study["methods"]["Lead"]["lead"] == 100 and 0 < study["methods"]["Luhn"]["chance"] < 100
    assert study["key_after_off_topic"]["lead"] == 0 < study["key_after_off_topic"]["chance"]


@pytest.mark.parametrize("attention", ["global", "distributed"])
def test_the_case_study_ranks_the_scores_that_give_beta(attention, corpus):
    model = qhg.DASeq2Seq(corpus.vocabulary, attention, True, 8, 8, copy=True)
    pairs = list(corpus.pairs("train"))[:3]
    importance = model(model.preprocessor.batch_pairs(pairs))["importance"].numpy()
    articles = [pair.sentences for pair in pairs]
    for scores, wanted in zip(case_study.scores_of(model, articles), importance, strict=True):
        np.testing.assert_allclose(case_study.beta(model, scores), wanted[: len(scores)], 1e-4)


def test_a_row_is_kept_only_if_it_was_made_in_the_same_way(pairs, articles, tmp_path, monkeypatch):
    held = [{"article": text * 2, "headline": "这是为什么？"} for text in articles]
    corpus = qhg.prepare(pairs, test=held, output_dir=tmp_path / "data")
    finished, finish = [], Run.finish
    monkeypatch.setattr(Run, "finish", lambda run: (finished.append(run.system), finish(run)))

    def run_into(name, *more):
        finished.clear()
        usual = "--systems=bm25,prefix,template", "--against=prefix"
        folders = f"--data_dir={corpus.directory}", f"--output_dir={tmp_path / name}"
        run_compare(*usual, *folders, *more)
        return json.loads((tmp_path / name / "results.json").read_text("utf-8"))

    first, keep = (
        run_into("first", "--systems=bm25,prefix"),
        f"--keep={tmp_path}/first/results.json",
    )
    assert run_into("more", keep)[0] == first[0] | {"kept": True}
    assert finished == ["prefix", "template"]
    clear = first[0] | {"p_values": {"meteor": 0.001}}
    assert "‡" in str(tables([clear], None)) and "‡" not in str(tables([clear | {"kept": 1}], None))
    assert run_into("other_baseline", keep, "--against=template")[0]["p_values"] == {}
    assert "kept" not in run_into("other_beam", keep, "--beam_size=2")[0] and "bm25" in finished
    with pytest.raises(qhg.InputError, match="not a comparison's results"):
        run_into("wrong", f"--keep={corpus.directory}/corpus.json")


def test_an_added_row_is_matched_by_article(pairs, tmp_path):
    corpus = qhg.prepare(pairs[3:], test=pairs[:3], output_dir=tmp_path / "data")
    path = tmp_path / "mine.jsonl"

    def added(chosen):
        records = ({"article": p["article"], "prediction": p["headline"]} for p in chosen)
        path.write_text("\n".join(map(json.dumps, records)))
        return compare.added_row("mine", str(path), corpus)[0]["headlines"]

    assert added(pairs[2::-1]) == [pair["headline"] for pair in pairs[:3]]
    with pytest.raises(qhg.InputError, match="no unique prediction matches its article"):
        added(pairs[1:4])


@pytest.mark.parametrize("name", ["table3_paper", "table6", "claims", "open_questions"])
def test_each_flag_file_plans_valid_runs(name, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with flagsaver.flagsaver():
        flags.FLAGS(["compare", f"--flagfile=experiments/{name}.flags", "--word2vec_epochs=0"])
        assert {run.system for run in compare.plan(corpus, tmp_path)} == set(flags.FLAGS.systems)
