"""The rubric, and the verdicts that a reader types: a number, then a verdict or its opening."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from experiments.blind_reading.key import KEY_FILE, Key
from qhg.errors import InputError
from qhg.files import PathLike
from qhg.io.readers.streams import lines_of, numbered, open_text

# A headline gets the first that applies.
RUBRIC = {
    "false": "It says, or takes for granted, something that the article does not bear out: the "
    "wrong party, figure or event, or a negation left out.",
    "broken": "Its grammar fails, it stops short, its parts do not join, or its question word "
    "does not suit the sentence.",
    "statement": "It asks nothing: it is a statement with a question mark on the end.",
    "stock": "Its question would suit any article, as 如何看待, 如何解读, 有哪些亮点 and "
    "释放了什么信号 do.",
    "off": "It passes by the main point, does not say who or what it is about, or asks "
    "something that the article clearly does not try to answer.",
    "good": "An editor could publish it unchanged.",
}
VERDICT_FILES = "verdicts*.txt"

_PAIR = re.compile(r"(\d{1,9})[\s.:=,;|)-]*([^\W\d]+)")
_SEPARATORS = re.compile(r"[\s.,;|、。]*|```\w*\s*")
_MOST_NAMED = 20


class Judged(NamedTuple):
    """`row` is the article's place in the references, from 0."""

    row: int
    headline: str
    verdict: str


def read_verdicts(directory: PathLike, files: Sequence[PathLike] | None = None) -> list[Judged]:
    """Every headline on the sheet in `directory`, once, with its verdict, in the rows' order.

    Args:
        files: the typed verdicts; by default the folder's `verdicts*.txt`.
    """
    key = Key.load(Path(directory, KEY_FILE))
    verdicts = verdicts_by_number(key, directory, files)
    return sorted(Judged(*key.headlines[number], verdict) for number, verdict in verdicts.items())


def verdicts_by_number(
    key: Key, directory: PathLike, files: Sequence[PathLike] | None
) -> dict[int, str]:
    """Refuses anything but exactly one verdict for each number of the sheet."""
    if not (files := files or sorted(Path(directory).glob(VERDICT_FILES))):
        raise InputError(f"{directory} holds no {VERDICT_FILES}.")
    verdicts: dict[int, str] = {}
    places: dict[int, str] = {}
    for where, number, verdict in (found for file in files for found in _parse(str(file))):
        if number not in key.headlines:
            raise InputError(f"{where}: the sheet has no headline {number}.")
        if number in verdicts:
            raise InputError(f"{where}: headline {number} has a verdict at {places[number]} too.")
        verdicts[number], places[number] = verdict, where
    if missing := [str(number) for number in key.headlines if number not in verdicts]:
        rest = f" and {len(missing) - _MOST_NAMED} more" * (len(missing) > _MOST_NAMED)
        raise InputError(f"These have no verdict: {', '.join(missing[:_MOST_NAMED])}{rest}.")
    return verdicts


def _parse(path: str) -> Iterator[tuple[str, int, str]]:
    with open_text(path, "utf-8") as stream:
        for where, line in numbered(lines_of(stream), path):
            typed = unicodedata.normalize("NFKC", line).partition("#")[0].lower()
            if not _SEPARATORS.fullmatch(stray := _PAIR.sub(" ", typed)):
                raise InputError(
                    f"{where}: {stray.strip()[:30]!r} is not a number with its verdict, "
                    "such as 17 good."
                )
            for number, word in _PAIR.findall(typed):
                if len(meant := [name for name in RUBRIC if name.startswith(word)]) != 1:
                    raise InputError(
                        f"{where}: headline {number} has the verdict {word!r}. "
                        f"Choose from: {', '.join(meant or RUBRIC)}."
                    )
                yield where, int(number), meant[0]
