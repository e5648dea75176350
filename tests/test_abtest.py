"""A/B tests. Every log here is simulated, or made of the paper's totals."""

import collections
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import qhg

HEADER = "article_id,variant,impressions,clicks"


def rows(*cells):
    return [dict(zip([*HEADER.split(","), "channel"], row, strict=False)) for row in cells]


def simulated(random, articles=60, lift=0.0):
    """Popularity spans a thousandfold, and a headline helps one article and hurts the next."""
    shown = np.ceil(random.lognormal(6.5, 1.7, articles)).astype(int)
    rates = random.beta(3, 35, articles)
    return rows(
        *(
            (article, name, shown[article], clicks)
            for name, gain in (("original", 1), ("question", 1 + lift))
            for chances in [np.minimum(gain * rates * random.lognormal(0, 0.2, articles), 1)]
            for article, clicks in enumerate(random.binomial(shown, chances))
        )
    )


def test_table_7s_totals_give_its_pooled_rates_and_no_interval(command):
    Path("log.csv").write_text(f'{HEADER}\n1,question,"216,963","30,952"\n1,original,205879,20273')
    status, output, notes = command(
        "abtest --input=log.csv --control=original --output_format=json"
    )
    found = json.loads(output)["variants"]
    assert [round(found[name]["pooled_ctr"], 2) for name in found] == [9.85, 14.27]
    assert status == 0 and found["question"]["mean_lift_interval"] is None
    assert found["question"]["p_value"] is None and "split is off" in notes


def test_mean_rates_give_the_papers_lift_with_scipys_test():
    ours, control = [898, 698, 798], [652, 552, 602]
    log = rows(
        *((n, "question", 10_000 * 3**n, clicks * 3**n) for n, clicks in enumerate(ours)),
        *((n, "original", 10_000 * 3**n, clicks * 3**n) for n, clicks in enumerate(control)),
    )
    report = qhg.abtest.analyse(log)
    found = report.variants["question"]
    assert (found["mean_ctr"], round(found["mean_lift"], 2)) == (pytest.approx(7.98), 32.56)
    assert found["p_value"] == pytest.approx(stats.ttest_rel(ours, control).pvalue)
    for end in found["mean_lift_interval"]:
        at_the_edge = stats.ttest_rel(ours, np.multiply(control, 1 + end / 100))
        assert at_the_edge.pvalue == pytest.approx(0.05)
    assert report.warnings == []


def test_one_test_in_twenty_is_significant_when_nothing_differs():
    random = np.random.default_rng(0)
    found = [qhg.abtest.analyse(simulated(random)).variants["question"] for _ in range(1000)]
    significant = [each["p_value"] < 0.05 for each in found]
    print(f"significant: {np.mean(significant):.1%}")
    assert 0.03 <= np.mean(significant) <= 0.07
    assert significant == [np.prod(each["mean_lift_interval"]) > 0 for each in found]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2,question,10,11", r"more clicks \(11\) than impressions \(10\)"),
        ("2,question,10,-1", "clicks must be a whole number"),
        ("2,question,10.5,1", "impressions must be a whole number"),
        ("2,question,nan,1", "impressions must be a whole number"),
        ("2,question,1e999,1", "impressions must be a whole number"),
        ("2,question,1.000,1", "impressions 1.000 is ambiguous"),
        ("2,question,10,", "no clicks"),
        ("Total,,10,1", "no variant"),
        ("2,question,1,200,30", "5 cells"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(tmp_path, line, message):
    (tmp_path / "log.csv").write_text(f"{HEADER}\n1,original,10,1\n{line}\n")
    with pytest.raises(qhg.InputError, match=f"line 3: {message}"):
        qhg.abtest.analyse(tmp_path / "log.csv")


def test_a_log_as_people_keep_it_equals_the_clean_one(tmp_path):
    clean = rows(("a", "original", 1200, 60), ("a", "question", 1200, 90))
    (tmp_path / "log.txt").write_text(
        "Week 12\nClicks;Variant ;Article ID;Impressions\n"
        "２０;Original;a;200.0\n40;original ;a;1 000\n\n90;question;a;1.2E+3\n0;question;b;0\n",
        "utf-8-sig",
    )
    pd.DataFrame(clean).to_excel(tmp_path / "log.xlsx")
    for source in (tmp_path / "log.txt", tmp_path / "log.xlsx", pd.DataFrame(clean)):
        assert qhg.abtest.analyse(source) == qhg.abtest.analyse(clean)


def test_table_1_compares_different_articles_by_channel():
    log = rows(
        *((f"q{n}", "question", 1000, c, "ab"[n // 2]) for n, c in enumerate([150, 160, 90, 130])),
        *((f"o{n}", "original", 1000, c, "AB"[n // 2]) for n, c in enumerate([100, 120, 80, 100])),
    )
    report = qhg.abtest.analyse(log)
    welch = stats.ttest_ind([150, 160, 90, 130], [100, 120, 80, 100], equal_var=False)
    assert report.variants["question"]["p_value"] == pytest.approx(welch.pvalue)
    assert report.parts()[2].rows == [
        ["a", "11.00", "15.50"],
        ["b", "9.00", "11.00"],
        ["Average", "10.00", "13.25"],
    ]
    assert "different articles" in report.warnings[0]


def test_the_split_is_judged_against_the_one_that_was_meant():
    log = rows(*((n, v, i, 9 + n) for n in range(3) for v, i in (("original", 9000), ("b", 1000))))
    assert "b got 10.0%, not 50.0%" in qhg.abtest.analyse(log).warnings[0]
    assert qhg.abtest.analyse(log, split={"original": 9, "b": 1}).warnings == []


def test_a_control_with_no_clicks_has_no_lift_and_names_stay_text(tmp_path):
    name = "<b>问句 $x^$"
    log = rows(*((n, v, 100, c * n, name) for n in (1, 2) for v, c in (("original", 0), (name, 3))))
    report = qhg.abtest.analyse(log)
    assert report.variants[name]["mean_lift"] is None
    assert "<b>" not in report._repr_html_()
    with warnings.catch_warnings(action="error"):
        report.figure().savefig(tmp_path / "chart.png")


def test_readers_are_assigned_by_weight_and_afresh_in_each_experiment():
    assign, weights = qhg.abtest.assign, {"original": 3, "question": 1}
    pairs = collections.Counter(
        (assign(reader, weights, "one"), assign(reader, ["b", "a"], "two"))
        for reader in range(8000)
    )
    assert (
        stats.chisquare([pairs[p] for p in sorted(pairs)], [3000, 3000, 1000, 1000]).pvalue > 0.01
    )
    # Readers in a running test must keep their variant under any later release.
    assert "".join(assign(str(reader), ["a", "b"]) for reader in range(16)) == "bbaaaabbbbbaaaab"


def test_the_impressions_needed_give_the_power_asked_for():
    needed = qhg.abtest.impressions_needed(6, 10)
    first, second = np.random.default_rng(0).binomial(needed, [0.06, 0.066], (20_000, 2)).T
    middle = (first + second) / 2
    z = (second - first) / np.sqrt(2 * middle * (1 - middle / needed))
    assert np.mean(abs(z) > 1.96) == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("column", ["article_id", "variant", "channel"])
@pytest.mark.parametrize("retyped", ["ｃａｆé", "cafe\u0301", "café\0"])
def test_a_name_matches_however_its_letters_were_typed(column, retyped):
    row = {
        "article_id": "café",
        "variant": "café",
        "channel": "café",
        "impressions": 9,
        "clicks": 1,
    }
    clean, mixed = (qhg.abtest.analyse([row, row | c], "café") for c in ({}, {column: retyped}))
    assert mixed == clean


def daily(days=1, dated=False):
    random = np.random.default_rng(0)
    return [
        {"article_id": f"a{article}", "variant": variant, "channel": "xy"[article % 2]}
        | {"impressions": (shown := int(random.integers(900, 1100))), "clicks": shown // 9}
        | ({"date": day} if dated else {})
        for day in range(days)
        for article in range(8)
        for variant in ("original", "question")
    ]


@pytest.mark.parametrize(
    ("column", "label"),
    [
        *(("article_id", label) for label in ["Total", "GRAND TOTAL:", "a1 Total", "Total (8)"]),
        *(("article_id", label) for label in ["合计", "总　计", "【總計】", "体育小计", "Average"]),
        ("variant", "All"),
        ("channel", "全部"),
        ("date", "Subtotal"),
    ],
)
def test_a_row_of_totals_is_refused_by_its_label(column, label):
    log = daily(dated=True)
    with pytest.raises(qhg.InputError, match="row 17: .* a summary of other rows"):
        qhg.abtest.analyse([*log, log[0] | {column: label, "impressions": 5000}])


@pytest.mark.parametrize("by", [["variant"], ["channel", "variant"]])
def test_totals_under_any_name_are_refused_by_their_sums(by):
    log = pd.DataFrame(daily())
    totals = log.groupby(by, as_index=False)[["impressions", "clicks"]].sum()
    with pytest.raises(qhg.InputError, match="row 17: the counts of 'Gesamt' are the sums"):
        qhg.abtest.analyse(pd.concat([log, totals.assign(article_id="Gesamt")]))


@pytest.mark.parametrize(
    "pasted",
    [
        daily() * 2,
        daily() + daily()[:1],
        daily(3, dated=True) + daily(dated=True)[2:4],
        daily(3) + daily(),
        sorted(daily(3) * 2, key=str),
    ],
)
def test_rows_pasted_twice_are_refused(pasted):
    with pytest.raises(qhg.InputError, match=r"row \d+: repeats row \d+"):
        qhg.abtest.analyse(pasted)


@pytest.mark.parametrize(
    "rounded", ["7.31235E+18", "7,31235E+18", "7E+18", 7.312345678901235e18, 7312345678901230000]
)
def test_rounded_ids_are_refused(rounded):
    with pytest.raises(qhg.InputError, match="row 1: .* rounded the article_id"):
        qhg.abtest.analyse([row | {"article_id": rounded} for row in daily()])


@pytest.mark.parametrize(
    "log",
    [
        daily(60),  # With no date, some days are equal by chance.
        [row | {"date": day} for day in range(3) for row in daily()],
        [row | {"impressions": 1, "clicks": n // 9} for n in range(10) for row in daily()],
        [row | {"channel": "All"} for row in daily()],
        *(
            [row | {"article_id": form.format(row["article_id"][1])} for row in daily()]
            for form in ["total-eclipse-{}", "Total eclipse {}", "1e{}", "731234567890123456{}"]
        ),
    ],
)
def test_sound_logs_that_look_like_those_are_read(log):
    found = qhg.abtest.analyse(log).variants.values()
    assert sum(variant["impressions"] for variant in found) == sum(r["impressions"] for r in log)


@pytest.mark.parametrize(("articles", "p_value"), [(2, None), (3, 0.25)])
def test_a_few_articles_with_equal_gains_prove_nothing(articles, p_value):
    gains = {"original": 50, "question": 70}
    log = rows(*((n, v, 1000, clicks + n) for n in range(articles) for v, clicks in gains.items()))
    found = qhg.abtest.analyse(log).variants["question"]
    assert (found["p_value"], found["mean_lift_interval"]) == (p_value, None)
