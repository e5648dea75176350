"""Reads a log of impressions and clicks. A bad row is refused, since skipping it biases a test."""

import collections
import dataclasses
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from qhg.errors import InputError
from qhg.io.readers import BadRow, Column, Row, Source, read_rows
from qhg.studies.clicks.audit import Audit

COLUMNS = (
    Column("article_id", (("article_id",), ("articleid", "article-id", "文章id"))),
    Column("variant", (("variant",), ("版本", "分组"))),
    Column("impressions", (("impressions",), ("曝光", "曝光量"))),
    Column("clicks", (("clicks",), ("点击", "点击量"))),
    Column("channel", (("channel",), ("频道",))),
)
MAX_VARIANTS = 50


class Tally(NamedTuple):
    impressions: int = 0
    clicks: int = 0


# By variant, then by article.
Tallies = dict[str, dict[str, Tally]]


@dataclasses.dataclass
class ClickLog:
    """Rows of one article and variant, such as one a day, are summed."""

    whole: Tallies = dataclasses.field(default_factory=dict)
    by_channel: dict[str, Tallies] = dataclasses.field(
        default_factory=lambda: collections.defaultdict(dict)
    )

    def add(self, article: str, variant: str, channel: str, tally: Tally) -> None:
        for tallies in (self.whole, self.by_channel[channel]):
            before = tallies.setdefault(variant, {}).get(article, Tally())
            tallies[variant][article] = Tally(*map(sum, zip(before, tally, strict=True)))


def read_log(
    source: Source,
    control: str,
    columns: Mapping[str, str | None],
    format: str | None,
    encoding: str,
) -> ClickLog:
    """Names of variants and channels match in any case or width, and keep their first spelling."""
    wanted = [column.or_called(columns.get(column.role)) for column in COLUMNS]
    required = wanted if columns.get("channel") else wanted[:-1]
    log, variants = ClickLog(), {_key(control): control}
    channels: dict[str, str] = {}
    audit = Audit()
    for row in read_rows(source, required, format=format, encoding=encoding):
        try:
            article, variant, channel, tally = _parse(row, *wanted)
        except BadRow as error:
            raise InputError(f"{row.where}: {error}.") from error
        fields = [column.find(row) for column in wanted]
        audit.add(row, article, tally, named=fields[:2] + fields[4:], counted=fields[2:4])
        variant = variants.setdefault(_key(variant), variant)
        if len(variants) > MAX_VARIANTS:
            raise InputError(f"{row.where}: a test may have {MAX_VARIANTS} variants at most.")
        if tally.impressions:
            log.add(article, variant, channels.setdefault(_key(channel), channel), tally)
    audit.finish([log.whole, *log.by_channel.values()])
    if not log.whole:
        raise InputError("The log has no impressions.")
    if control not in log.whole:
        raise InputError(
            f"The control {control!r} has no impressions. The variants are: {', '.join(log.whole)}."
        )
    return log


def _key(name: str) -> str:
    return "".join(filter(str.isprintable, unicodedata.normalize("NFKC", name))).casefold()


def _parse(
    row: Row, article: Column, variant: Column, impressions: Column, clicks: Column, channel: Column
) -> tuple[str, str, str, Tally]:
    for column in (article, variant, impressions, clicks):
        if not row.text(column):
            raise BadRow(f"no {column.role}")
    tally = Tally(row.count(impressions), row.count(clicks))
    if tally.clicks > tally.impressions:
        raise BadRow(f"more clicks ({tally.clicks:,}) than impressions ({tally.impressions:,})")
    return row.identifier(article), row.text(variant), row.label(channel), tally
