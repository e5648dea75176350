"""A click log as the paper's Tables 7 and 1."""

import collections
import dataclasses
import statistics
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from scipy import stats

from qhg.errors import InputError
from qhg.evaluation.table import Report, Table, format_number, format_p_value
from qhg.io.readers import Source
from qhg.studies.clicks.lift import mean_lift, relative
from qhg.studies.clicks.log import Tallies, Tally, read_log
from qhg.studies.clicks.planning import Split, shares_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SPLIT_P_VALUE = 0.001
# One reader makes many impressions, so a large log shows small gaps that are still chance.
_SPLIT_TOLERANCE = 0.01

Variants = dict[str, dict[str, Any]]


@dataclasses.dataclass(frozen=True, repr=False)
class ClickReport(Report):
    """Rates and lifts are in percent, and None where the log cannot give them.

    Attributes:
        variants: each one's `articles`, `impressions`, `clicks`, `pooled_ctr`, `mean_ctr`,
            `pooled_lift`, `mean_lift`, `mean_lift_interval`, `p_value`, `adjusted_p_value`
            (Bonferroni), `paired` and `articles_compared`. The control comes first.
        channels: the same within each channel.
    """

    control: str
    variants: Variants
    channels: dict[str, Variants]
    warnings: list[str]

    def parts(self) -> list[Table | str]:
        note = (
            f"Rates and lifts are in percent. Lifts are over {self.control}. The 95% interval "
            "and p refer to the mean lift, with articles as the samples."
        )
        by_channel = [self._by_channel()] if self.channels else []
        return [self._overall(), note, *by_channel, *(f"Warning: {w}" for w in self.warnings)]

    def figure(self) -> "Figure":
        from qhg.studies.clicks import chart  # Matplotlib is slow to import.

        return chart.draw(self.variants, self.channels)

    def _overall(self) -> Table:
        lines: dict[str, Any] = {
            "articles": ("Articles", "{:,}".format),
            "impressions": ("Impressions", "{:,}".format),
            "clicks": ("Clicks", "{:,}".format),
            "pooled_ctr": ("Pooled rate", format_number),
            "mean_ctr": ("Mean rate", format_number),
            "pooled_lift": ("Pooled lift", format_number),
            "mean_lift": ("Mean lift", format_number),
            "mean_lift_interval": (
                "Interval",
                lambda ends: " to ".join(map(format_number, ends or ())),
            ),
            "p_value": ("p", format_p_value),
        }
        if len(self.variants) > 2:
            lines["adjusted_p_value"] = ("p, adjusted", format_p_value)
        rows = [
            [title, *(show(variant[name]) for variant in self.variants.values())]
            for name, (title, show) in lines.items()
        ]
        return Table(["", *self.variants], rows)

    def _by_channel(self) -> Table:
        """Mean rates. As in Table 1, the last row is the plain average of the channels."""
        rates = [
            [channel.get(name, {}).get("mean_ctr") for channel in self.channels.values()]
            for name in self.variants
        ]
        means = [statistics.fmean(r for r in column if r is not None) for column in rates]
        rows = [*zip(self.channels, *rates, strict=True), ("Average", *means)]
        return Table(
            ["Mean rate", *self.variants],
            [[name, *map(format_number, cells)] for name, *cells in rows],
        )


def analyse(
    log: Source,
    control: str = "original",
    *,
    split: Split | None = None,
    columns: Mapping[str, str | None] | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
) -> ClickReport:
    """Reads rows of `article_id`, `variant`, `impressions`, `clicks` and, optionally, `channel`.

    Args:
        log: a file, a folder, a pandas DataFrame or a list of dicts.
        split: the weights that were given to `assign`. By default they are equal.
        columns: the log's own name for any of those five.
    """
    control = control.strip()
    read = read_log(log, control, columns or {}, format, encoding)
    shares = shares_of(split or list(read.whole))
    if lacking := [name for name in read.whole if name not in shares]:
        raise InputError(f"The split gives no weight for the variant {lacking[0]!r}.")
    variants = _describe(read.whole, control)
    channels = {
        name or "(none)": _describe(tallies, control)
        for name, tallies in read.by_channel.items()
        if any(read.by_channel)
    }
    warnings = [*_split_warnings(read.whole, shares), *_design_warnings(variants, control)]
    return ClickReport(control, variants, channels, warnings)


def _describe(tallies: Tallies, control: str) -> Variants:
    rates = {
        name: {article: 100 * each.clicks / each.impressions for article, each in articles.items()}
        for name, articles in tallies.items()
    }
    variants: Variants = {}
    for name in sorted(tallies, key=lambda name: (name != control, name)):
        total = Tally(*map(sum, zip(*tallies[name].values(), strict=True)))
        variants[name] = found = {
            "articles": len(tallies[name]),
            **total._asdict(),
            "pooled_ctr": 100 * total.clicks / total.impressions,
            "mean_ctr": statistics.fmean(rates[name].values()),
            **dict.fromkeys(("pooled_lift", "mean_lift", "mean_lift_interval", "p_value")),
            **dict.fromkeys(("adjusted_p_value", "paired", "articles_compared")),
        }
        if name == control:
            found |= {"pooled_lift": 0.0, "mean_lift": 0.0}
        elif control in tallies:
            found["pooled_lift"] = relative(found["pooled_ctr"], variants[control]["pooled_ctr"])
            found |= mean_lift(rates[name], rates[control])
        if found["p_value"] is not None:
            found["adjusted_p_value"] = min(found["p_value"] * (len(tallies) - 1), 1.0)
    return variants


def _split_warnings(tallies: Tallies, shares: Mapping[str, float]) -> Iterator[str]:
    """Each article's impressions should fall by `shares` among the variants that it ran under."""
    by_article: dict[str, dict[str, int]] = collections.defaultdict(dict)
    for name, articles in tallies.items():
        for article, tally in articles.items():
            by_article[article][name] = tally.impressions
    seen: dict[str, float] = collections.defaultdict(float)
    due: dict[str, float] = collections.defaultdict(float)
    for shown in (shown for shown in by_article.values() if len(shown) > 1):
        for name, impressions in shown.items():
            seen[name] += impressions
            due[name] += sum(shown.values()) * shares[name] / sum(shares[n] for n in shown)
    is_far = any(abs(seen[name] / due[name] - 1) > _SPLIT_TOLERANCE for name in seen)
    if is_far and stats.chisquare(list(seen.values()), list(due.values())).pvalue < _SPLIT_P_VALUE:
        whole = sum(seen.values())
        gaps = (f"{n} got {seen[n] / whole:.1%}, not {due[n] / whole:.1%}" for n in sorted(seen))
        yield (
            f"The traffic split is off: {'; '.join(gaps)}. Check the assignment and the logging, "
            "or pass the intended split."
        )


def _design_warnings(variants: Variants, control: str) -> Iterator[str]:
    if len(variants) == 1:
        yield f"The log has no variant besides {control}."
    for name, found in list(variants.items())[1:]:
        compared = found["articles_compared"]
        if not found["paired"]:
            yield (
                f"{name} and {control} mostly ran on different articles, so the lift may come from "
                "the articles and not from their headlines."
            )
        elif compared < max(found["articles"], variants[control]["articles"]):
            yield f"The mean lift of {name} counts only articles run under both ({compared:,})."
        if not found["mean_lift_interval"]:
            yield f"{name} has no interval: too few articles, or too few clicks on {control}."
