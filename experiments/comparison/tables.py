"""The rows of `results.json` as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from experiments.comparison import paper
from experiments.comparison.labels import label
from qhg.evaluation.comparison import marked, with_interval
from qhg.evaluation.table import Table

Row = Mapping[str, Any]


def tables(rows: Sequence[Row], paper_table: str | None) -> list[Table]:
    return [as_in_the_paper(rows, paper_table), with_f_scores(rows), habits_and_costs(rows)]


def as_in_the_paper(rows: Sequence[Row], paper_table: str | None) -> Table:
    """ROUGE is recall, and the paper's own figure follows in brackets."""
    printed = paper.TABLES.get(paper_table or "", {})
    of_label = {label(system, {}): figures for system, figures in printed.items()}

    def cells(row: Row) -> list[str]:
        theirs = of_label.get(_label(row))
        return [
            marked(row, name) + (f" ({theirs[column]:.2f})" if theirs else "")
            for column, name in enumerate(paper.COLUMNS)
        ]

    return Table(["System", *paper.COLUMNS.values()], [_line(r, cells(r)) for r in rows])


def with_f_scores(rows: Sequence[Row]) -> Table:
    header = ["System", "ROUGE-1 recall", "ROUGE-1 F", "ROUGE-2 F", "ROUGE-L F"]

    def cells(row: Row) -> list[str]:
        return [
            *(with_interval(row, name) for name in ("rouge1.recall", "rouge1.f")),
            *(marked(row, name) for name in ("rouge2.f", "rougeL.f")),
            f"{row['by_character']['rouge1']['f']:.2f}",
            ", ".join(f"{run['rouge1']['f']:.2f}" for run in row["runs"] if row["runs"][1:]),
        ]

    header += ["By character", "Each seed's ROUGE-1 F"]
    return Table(header, [_line(row, cells(row)) for row in rows])


def habits_and_costs(rows: Sequence[Row]) -> Table:
    columns = {
        "questions": ("Questions, %", 1, 0),
        "distinct": ("Distinct, %", 1, 0),
        "mean_characters": ("Characters", 1, 0),
        "dev_perplexity": ("Dev perplexity", 1, 1),
        "parameters": ("Parameters, M", 1e6, 1),
        "processor_seconds": ("Training, CPU minutes", 60, 1),
    }

    def cells(row: Row) -> list[str]:
        return [
            f"{row[name] / unit:.{digits}f}" if name in row else ""
            for name, (_, unit, digits) in columns.items()
        ]

    titles = [title for title, _, _ in columns.values()]
    return Table(["System", *titles], [_line(row, cells(row)) for row in rows])


def _label(row: Row) -> str:
    return label(row["system"], row["runs"][0]["settings"])


def _line(row: Row, cells: Sequence[str]) -> list[str]:
    """A kept row was tested against an earlier run of the baseline, so it has another mark."""
    return [_label(row), *(cell.replace("‡", "†") if row.get("kept") else cell for cell in cells)]
