"""Reads the articles, their references and each system's output from `qhg generate`."""

import itertools
from collections.abc import Mapping

from experiments.blind_reading.sheet import Written
from qhg.errors import InputError
from qhg.io.readers import ARTICLE, HEADLINE, PREDICTION, BadRows, Row, read_rows
from qhg.io.readers.matching import match_rows, text_of

REFERENCE = "reference"


def read_inputs(
    references: str, files: Mapping[str, str], rows: int | None, candidates: int, reference: bool
) -> tuple[list[str], dict[str, list[Written]]]:
    """The first `rows` articles, and up to `candidates` headlines for each from each system."""
    if REFERENCE in files:
        raise InputError(f"{REFERENCE} names the real headlines. Choose another name.")
    columns = [ARTICLE, HEADLINE] if reference else [ARTICLE]
    wanted = list(itertools.islice(read_rows(references, columns), rows))
    if len(wanted) < (rows or 1):
        raise InputError(f"{references} has only {len(wanted)} rows.")
    strict = BadRows(strict=True)
    articles = [text_of(row, ARTICLE, strict) for row in wanted]
    systems = {}
    if reference:
        systems[REFERENCE] = [Written([text_of(row, HEADLINE, strict)]) for row in wanted]
    for name, file in files.items():
        if len(found := list(read_rows(file, [PREDICTION]))) < len(wanted):
            raise InputError(f"{file} has {len(found)} predictions for {len(wanted)} articles.")
        found = match_rows(wanted, found, [PREDICTION])
        systems[name] = [_written(row, candidates) for row in found]
    return articles, systems


def _written(row: Row, most: int) -> Written:
    first = text_of(row, PREDICTION, BadRows(strict=True), may_be_blank=True)
    try:
        candidates = row.fields.get("candidates") or [{"text": first}]
        texts = dict.fromkeys(filter(None, [first, *(c["text"].strip() for c in candidates)]))
        confidence = row.fields.get("confidence", candidates[0].get("confidence"))
        return Written(list(texts)[:most], None if confidence in (None, "") else float(confidence))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{row.where}: its candidates or confidence are not as `qhg generate` writes them."
        ) from error
