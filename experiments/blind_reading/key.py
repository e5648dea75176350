"""The key to a sheet: the headline behind each number, and the systems that wrote it."""

import dataclasses
import json
from pathlib import Path
from typing import NamedTuple, Self

from qhg.errors import InputError
from qhg.files import PathLike, check_format_version, write_json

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
        content = Path(path).read_bytes()
        try:
            stored = json.loads(content)
            check_format_version(stored, FORMAT_VERSION, str(path))
            return cls(
                {int(number): Headline(*each) for number, each in stored["headlines"].items()},
                {name: [Entry(*e) for e in each] for name, each in stored["systems"].items()},
            )
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged, or is not a blind reading's key.") from error
