"""Writes the sheet that a reader judges, which shows no system's name, order or confidence."""

import json
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import more_itertools

from experiments.blind_reading.key import KEY_FILE, Entry, Headline, Key
from experiments.blind_reading.verdicts import RUBRIC
from qhg.errors import InputError
from qhg.files import PathLike, write_text

_INSTRUCTIONS = """\
Read each article's opening, then judge each numbered headline under it on its own. The headlines
are in random order. Give each the first verdict in this list that applies.

{rubric}

Type the verdicts into verdicts-{part}.txt, beside this file: each number once, then its verdict.
g, f, b, o, sta and sto will do, a line may hold several, and # starts a comment. For example:
17 good 18 b 19 sto
"""


class Written(NamedTuple):
    """One system's headlines for one article, best first, and its confidence in the first."""

    headlines: Sequence[str]
    confidence: float | None = None


def write_sheet(
    articles: Sequence[str],
    systems: Mapping[str, Sequence[Written]],
    directory: PathLike,
    parts: int = 1,
    opening: int = 500,
    seed: int = 0,
) -> list[Path]:
    """Writes the key, and the sheet in `parts` that share no article. Returns the parts.

    Args:
        opening: how many of an article's characters are shown.
    """
    if (key_path := Path(directory, KEY_FILE)).exists():
        raise InputError(f"{key_path} exists, and verdicts may rest on it. Choose another folder.")
    if parts > len(articles):
        raise InputError(f"{len(articles)} articles cannot fill {parts} parts.")
    # Seeded by content too, or a system would stand in the same places on every sheet.
    chance = random.Random(json.dumps([seed, systems]))
    key, blocks = Key({}, {name: [] for name in systems}), []
    for row, article in enumerate(articles):
        offered = {name: list(map(_line, each[row].headlines)) for name, each in systems.items()}
        distinct = sorted(set(more_itertools.flatten(offered.values())))
        chance.shuffle(distinct)
        number_of = {text: n for n, text in enumerate(distinct, start=len(key.headlines) + 1)}
        key.headlines.update({number: Headline(row, text) for text, number in number_of.items()})
        for name, texts in offered.items():
            numbers = [number_of[text] for text in texts]
            key.systems[name].append(Entry(numbers, systems[name][row].confidence))
        shown = _line(article)
        lines = [f"{number} {text}" for text, number in number_of.items()]
        blocks.append("\n".join([f"> {shown[:opening]}{'…' * (len(shown) > opening)}", *lines]))

    rubric = "\n".join(f"{name}: {meaning}" for name, meaning in RUBRIC.items())
    paths = []
    for part, share in enumerate(more_itertools.divide(parts, blocks), start=1):
        paths.append(Path(directory, f"sheet-{part}.txt"))
        top = _INSTRUCTIONS.format(rubric=rubric, part=part)
        write_text(paths[-1], top + "".join(f"\n{block}\n" for block in share))
    key.save(key_path)
    return paths


def _line(text: str) -> str:
    return " ".join(text.split())
