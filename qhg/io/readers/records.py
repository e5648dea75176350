"""JSON Lines, and JSON that holds an array of records."""

import io
import json
from collections.abc import Iterator
from typing import Any

import ijson

from qhg.errors import InputError
from qhg.io.readers.rows import Row
from qhg.io.readers.streams import check_record_size, numbered

MAX_NESTING = 100


def parse_json_lines(lines: Iterator[str], name: str) -> Iterator[Row]:
    for where, line in numbered(lines, name):
        if not line.strip():
            continue
        try:
            # Scrapers leave raw tabs inside strings, which strict JSON forbids.
            yield _row(json.loads(line.strip(), strict=False), where)
        except RecursionError:
            yield _too_deep(where)
        except ValueError as error:
            yield Row(where, problem=f"not valid JSON ({getattr(error, 'msg', 'a huge number')})")


def parse_json(lines: Iterator[str], name: str) -> Iterator[Row]:
    """Streams an array of records, or records that each span several lines."""
    feed, record, depth, number, in_array = _Feed(lines, name), ijson.ObjectBuilder(), 0, 0, False
    try:
        for event, value in ijson.basic_parse(feed, multiple_values=True):
            if depth == 0 and event == ("end_array" if in_array else "start_array"):
                in_array = not in_array
                continue
            depth += event.startswith("start") - event.startswith("end")
            if depth > MAX_NESTING:
                raise InputError(f"{name}, record {number + 1}: {_too_deep(name).problem}.")
            record.event(event, value if event != "number" or type(value) is int else float(value))
            if depth == 0:
                number += 1
                yield _row(record.value, f"{name}, record {number}")
                record, feed.since_record = ijson.ObjectBuilder(), 0
    except ijson.JSONError as error:
        reason = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"{name}, record {number + 1}: not valid JSON ({reason}).") from error


class _Feed:
    """Hands lines to ijson as bytes, and refuses a record that goes on past the limit."""

    def __init__(self, lines: Iterator[str], name: str) -> None:
        self._lines, self._name, self._line = lines, name, io.StringIO()
        self.since_record = 0

    def read(self, size: int) -> bytes:
        if size and not (text := self._line.read(size)):
            self._line = io.StringIO(next(self._lines, ""))
            text = self._line.read(size)
        self.since_record += len(text) if size else 0
        check_record_size(self.since_record, self._name)
        return text.encode() if size else b""


def _row(record: Any, where: str) -> Row:
    if isinstance(record, str):
        return Row(where, plain=record)
    if not isinstance(record, dict):
        return Row(where, problem="not a JSON object")
    level: list[Any] = [record]
    for _ in range(MAX_NESTING):
        inner = (item.values() if isinstance(item, dict) else item for item in level)
        if not (
            level := [item for items in inner for item in items if isinstance(item, dict | list)]
        ):
            return Row(where, record)
    return _too_deep(where)


def _too_deep(where: str) -> Row:
    return Row(where, problem=f"nested past the limit of {MAX_NESTING} levels")
