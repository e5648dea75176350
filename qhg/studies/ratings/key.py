"""The key to a rating study: which system wrote the headline behind each code."""

import dataclasses
from typing import NamedTuple, Self

from qhg.files import PathLike, stored_json, write_json

FORMAT_VERSION = 1
KEY_FILE = "key.json"
SHEETS_FOLDER = "sheets"

SCALES = ("naturalness", "difficulty")
MEASURES = (*SCALES, "rank")
BEST_SCORE = 5


class Item(NamedTuple):
    """One row of one rater's sheet. `article` counts the input's rows from 1."""

    rater: str
    article: int
    system: str
    headline: str


@dataclasses.dataclass(frozen=True)
class Key:
    """`items` is by code. No two raters share a code, so a sheet's name does not matter."""

    systems: list[str]
    items: dict[str, Item]

    def highest(self, measure: str) -> int:
        return BEST_SCORE if measure in SCALES else len(self.systems)

    def save(self, path: PathLike) -> None:
        items = {code: item._asdict() for code, item in self.items.items()}
        write_json(
            path, {"format_version": FORMAT_VERSION, "systems": self.systems, "items": items}
        )

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with stored_json(path, FORMAT_VERSION, "a key to rating sheets") as stored:
            return cls(stored["systems"], {c: Item(**item) for c, item in stored["items"].items()})
