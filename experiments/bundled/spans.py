"""Stores labels on a corpus without its text: an article as a hash, and its phrases as spans.

In a stored text, {12:18} stands for those characters of the article.
"""

import gzip
import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_SPAN = re.compile(r"\{(\d+):(\d+)\}")
# No label was made from more of an article.
_OPENING = 700

Rows = list[list[str]]


def write(path: Path, rows: Iterable[tuple[str, Sequence[str]]]) -> None:
    """Each row is an article with some texts about it, none of which holds a tab or a brace."""
    lines = (
        "\t".join([_key(article), *(_with_spans(text, article[:_OPENING]) for text in texts)])
        for article, texts in rows
    )
    path.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def read(path: Path, articles: Iterable[str]) -> dict[str, Rows]:
    """The rows of those `articles` that have any, in the file's order."""
    by_key, found = {_key(article): article for article in articles}, dict[str, Rows]()
    for line in gzip.decompress(path.read_bytes()).decode().split("\n"):
        key, *texts = line.split("\t")
        if article := by_key.get(key):
            found.setdefault(article, []).append([_filled(text, article) for text in texts])
    return found


def _key(article: str) -> str:
    return hashlib.blake2b(article[:100].encode(errors="ignore"), digest_size=5).hexdigest()


def _filled(text: str, article: str) -> str:
    return _SPAN.sub(lambda span: article[int(span[1]) : int(span[2])], text)


def _with_spans(text: str, article: str) -> str:
    parts = []
    while text:
        size = next((size for size in range(len(text), 1, -1) if text[:size] in article), 1)
        start = article.find(text[:size])
        parts.append(
            f"{{{start}:{start + size}}}" if len(text[:size].encode()) > 3 else text[:size]
        )
        text = text[size:]
    return "".join(parts)
