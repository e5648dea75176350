"""The key to a sheet: the headline behind each number, and the systems that wrote it."""

import dataclasses
from typing import NamedTuple, Self

from qhg.files import PathLike, stored_json, write_json

FORMAT_VERSION = 1
KEY_FILE = "key.json"


class Headline(NamedTuple):
    """`row` is the article's place in the references, from 0."""

    row: int
    text: str


class Entry(NamedTuple):
    """One system's headlines for one article, as numbers on the sheet, best first."""

    numbers: list[int]
    confidence: float | None


@dataclasses.dataclass(frozen=True)
class Key:
    """`headlines` is by number. Each system has an entry for every article."""

    headlines: dict[int, Headline]
    systems: dict[str, list[Entry]]

    def save(self, path: PathLike) -> None:
        content = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
        write_json(path, content, indent=None)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with stored_json(path, FORMAT_VERSION, "a blind reading's key") as stored:
            return cls(
                {int(number): Headline(*each) for number, each in stored["headlines"].items()},
                {name: [Entry(*e) for e in each] for name, each in stored["systems"].items()},
            )
