"""Samples articles, and blinds and shuffles their headlines for each rater."""

import contextlib
import json
import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from qhg.errors import InputError
from qhg.files import PathLike, atomic_path
from qhg.io.workbooks import xlsx_safe
from qhg.studies.ratings.key import KEY_FILE, SHEETS_FOLDER, Item, Key
from qhg.studies.ratings.workbook import rating_workbook

MAX_RATERS = 100

# With no digit and no vowel, a spreadsheet takes no code for a number, a date or a word.
_CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ"
_CODE_LENGTH = 8


def write_sheets(
    articles: Sequence[str],
    headlines: Mapping[str, Sequence[str]],
    output_dir: PathLike,
    raters: int | Sequence[str] = 3,
    sample_size: int = 100,
    seed: int = 0,
) -> list[Path]:
    """Writes `key.json` and, under `sheets/`, a workbook for each rater. Returns the workbooks.

    Args:
        headlines: each system's, one for every article. Include the human ones as a system.
        raters: how many there are, or their names. All rate the same articles, in different orders.
    """
    names, directory = _rater_names(raters), Path(output_dir)
    paths = [directory / SHEETS_FOLDER / f"{name}.xlsx" for name in names]
    if taken := [path for path in (directory / KEY_FILE, *paths) if path.exists()]:
        raise InputError(f"{taken[0]} exists, and may contain ratings. Choose another output_dir.")
    articles, headlines = list(articles), {name: list(each) for name, each in headlines.items()}
    sample = _sample(articles, headlines, sample_size, seed)
    # Seeded by content too, so that another study's sheets do not fit this key.
    rng = random.Random(json.dumps([seed, names, sample, headlines], default=str))

    key, workbooks = Key(list(headlines), {}), []
    for rater in names:
        groups = []
        for row in rng.sample(sample, len(sample)):
            shown = {}
            for system in rng.sample(key.systems, len(key.systems)):
                while (code := "".join(rng.choices(_CODE_LETTERS, k=_CODE_LENGTH))) in key.items:
                    pass
                shown[code] = xlsx_safe(headlines[system][row].strip())
                key.items[code] = Item(rater, row + 1, system, shown[code])
            groups.append((articles[row], shown))
        workbooks.append(rating_workbook(groups, key))
    # All or none: sheets left without their key would be useless, and would block a second try.
    with contextlib.ExitStack() as files:
        for path, workbook in zip(paths, workbooks, strict=True):
            files.enter_context(atomic_path(path)).write_bytes(workbook)
        key.save(directory / KEY_FILE)
    return paths


def _rater_names(raters: int | Sequence[str]) -> list[str]:
    if not 1 <= (raters if isinstance(raters, int) else len(raters)) <= MAX_RATERS:
        raise InputError(f"A study has 1 to {MAX_RATERS} raters.")
    if isinstance(raters, int):
        return [f"rater-{number}" for number in range(1, raters + 1)]
    names = [name.strip() for name in ([raters] if isinstance(raters, str) else raters)]
    if bad := [name for name in names if not re.fullmatch(r"\w[\w .'-]{0,50}", name)]:
        raise InputError(f"The rater {bad[0]!r} is not a valid file name. Use letters and digits.")
    if len(set(map(str.casefold, names))) < len(names):
        raise InputError("Two raters have the same name.")
    return names


def _sample(
    articles: Sequence[str], headlines: Mapping[str, Sequence[str]], size: int, seed: int
) -> list[int]:
    """Of the rows that have an article and every system's headline."""
    if len(headlines) < 2:
        raise InputError("A study compares at least two systems, the human one included.")
    for system, written in headlines.items():
        if len(written) != len(articles):
            raise InputError(
                f"There are {len(articles)} articles but {len(written)} headlines from {system}."
            )
    if size < 1:
        raise InputError(f"sample_size must be at least 1, not {size}.")
    whole = [
        row
        for row, texts in enumerate(zip(articles, *headlines.values(), strict=True))
        if all(isinstance(text, str) and text.strip() for text in texts)
    ]
    if not whole:
        raise InputError("No article has a headline from every system.")
    return random.Random(seed).sample(whole, min(size, len(whole)))
