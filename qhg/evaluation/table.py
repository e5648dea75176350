"""A table of results, for a terminal, a notebook, a Markdown page or a paper."""

import dataclasses
import html
from collections.abc import Sequence

from tabulate import tabulate

_LATEX_OF_SIGN = {"‡": r"$^\ddagger$", "†": r"$^\dagger$", "η": r"$\eta$", "–": "--"}


@dataclasses.dataclass(frozen=True, repr=False)
class Table:
    """The first column names the rows, and the others hold figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __repr__(self) -> str:
        return self._as("simple")

    def _repr_html_(self) -> str:
        return self._as("html")

    def markdown(self) -> str:
        """Unpadded, so that a changed figure changes one line."""
        rule = ["---", *["---:"] * (len(self.header) - 1)]
        return "\n".join(
            "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
            for cells in (self.header, rule, *self.rows)
        )

    def latex(self) -> str:
        return self._as("latex_booktabs").translate(str.maketrans(_LATEX_OF_SIGN))

    def _as(self, style: str) -> str:
        sides = ["left", *["right"] * (len(self.header) - 1)]
        return str(tabulate(self.rows, self.header, style, disable_numparse=True, colalign=sides))


def format_number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def format_p_value(p_value: float | None) -> str:
    return "" if p_value is None else f"{p_value:.3f}" if p_value >= 0.001 else "< 0.001"


class Report:
    """A result that shows itself as its tables and notes."""

    def parts(self) -> list[Table | str]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.parts()))

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part._repr_html_()
            for part in self.parts()
        )
