"""Plain text, and the layouts of public news corpora."""

import html
import itertools
import re
import tarfile
from collections.abc import Iterator
from typing import IO

from defusedxml import DefusedXmlException, ElementTree

from qhg.errors import InputError
from qhg.io.readers.rows import Row
from qhg.io.readers.streams import (
    MAX_RECORD_CHARACTERS,
    check_record_size,
    lines_of,
    numbered,
    open_bytes,
    open_text,
)

_SOGOU_PARAGRAPH = "\ue40c"
_BEFORE_DOC = re.compile(r"(?=<doc[\s>])")
_TAG = re.compile(r"<[^<>]*>")
_CDATA = re.compile(r"<!\[CDATA\[(.*)]]>", re.DOTALL)
_TOKEN_NOTES = re.compile(r"￨\S*|</?t>")
_BRACKET_TOKENS = {"-lrb-": "(", "-rrb-": ")"}


def parse_lines(lines: Iterator[str], name: str) -> Iterator[Row]:
    for where, line in numbered(lines, name):
        yield Row(where, plain=line.rstrip("\n"))


def parse_text(lines: Iterator[str], name: str) -> Iterator[Row]:
    yield Row(name, plain=_whole(lines, name))


def parse_thucnews(lines: Iterator[str], name: str) -> Iterator[Row]:
    headline, _, article = _whole(lines, name).strip().partition("\n")
    yield Row(name, {"headline": headline, "article": article})


def parse_qhg_corpus(lines: Iterator[str], name: str) -> Iterator[Row]:
    for where, line in numbered(lines, name):
        if len(parts := line.strip().split("\t\t")) == 2:
            yield Row(where, {"article": parts[0], "headline": parts[1]})
        elif line.strip():
            yield Row(where, problem="not article<TAB><TAB>headline")


def parse_lcsts(lines: Iterator[str], name: str) -> Iterator[Row]:
    tags = {"headline": "summary", "article": "short_text", "human_label": "human_label"}
    return _parse_docs(lines, name, tags)


def parse_sogou(lines: Iterator[str], name: str) -> Iterator[Row]:
    return _parse_docs(
        lines, name, {"headline": "contenttitle", "article": "content", "url": "url"}
    )


def _parse_docs(lines: Iterator[str], name: str, tags: dict[str, str]) -> Iterator[Row]:
    """These files only look like XML: they have no root, unquoted attributes and bare `&`."""
    start, doc, characters = name, [""], 0
    for where, line in itertools.chain(numbered(lines, name), [(name, "<doc>")]):
        for piece in _BEFORE_DOC.split(line):
            if _BEFORE_DOC.match(piece):
                # Tags alone before the first record, such as <docs>, only wrap the records.
                if _BEFORE_DOC.match(text := "".join(doc)) or _TAG.sub("", text).strip():
                    fields = {field: _between(text, tag) for field, tag in tags.items()}
                    problem = None if "</doc>" in text else "no closing </doc>"
                    yield Row(start, fields, problem=problem)
                start, doc, characters = where, [], 0
            doc.append(piece)
            check_record_size(characters := characters + len(piece), start)


def _between(doc: str, tag: str) -> str:
    inner = doc.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
    if wrapped := _CDATA.fullmatch(inner):
        inner = wrapped[1]
    return inner if tag == "url" else html.unescape(inner).replace(_SOGOU_PARAGRAPH, "\n")


def read_nitf(path: str) -> Iterator[Row]:
    """One story's XML file, or a tar archive of them, which is never unpacked to disk."""
    with open_bytes(path) as file:
        if not path.lower().endswith((".tgz", ".tar.gz", ".tar")):
            yield _nitf_story(file, path)
            return
        with tarfile.open(fileobj=file, mode="r|") as archive:
            for member in archive:
                if member.isfile() and member.name.lower().endswith(".xml"):
                    story = archive.extractfile(member)
                    assert story is not None
                    yield _nitf_story(story, f"{path}, {member.name}")


def _nitf_story(file: IO[bytes], where: str) -> Row:
    content = file.read(MAX_RECORD_CHARACTERS + 1)
    check_record_size(len(content), where)
    try:
        story = ElementTree.fromstring(content)
    except DefusedXmlException:
        return Row(where, problem="it declares XML entities, which are never expanded")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        return Row(where, problem=f"not valid XML ({error})")

    def texts(path: str) -> list[str]:
        return [text for node in story.iterfind(path) if (text := "".join(node.itertext()).strip())]

    headlines = texts(".//hedline/hl1") + texts(".//hedline/hl2") + texts("head/title")
    paragraphs = texts(".//block[@class='full_text']/p")
    if len(paragraphs) > 1 and paragraphs[0].startswith("LEAD:"):
        del paragraphs[0]
    dates = [node.get("date.publication") for node in story.iterfind("head/pubdata")]
    fields = {"headline": next(iter(headlines), ""), "article": "\n".join(paragraphs)}
    return Row(where, fields | {"date": next(iter(dates), None)})


def read_parallel(source: str, target: str, encoding: str) -> Iterator[Row]:
    """Line n of `source` is the article of line n of `target`. Only LF ends a line."""
    with open_text(source, encoding, "\n") as articles:
        pairs = itertools.zip_longest(
            numbered(lines_of(articles), source), _lines(target, encoding)
        )
        for count, (article, headline) in enumerate(pairs):
            if article is None or headline is None:
                longer, shorter = (source, target) if article else (target, source)
                total = count + 1 + sum(1 for _ in pairs)
                raise InputError(f"{longer} has {total} lines, but {shorter} has {count}.")
            yield Row(article[0], {"article": _untag(article[1]), "headline": _untag(headline[1])})


def _lines(path: str, encoding: str) -> Iterator[tuple[str, str]]:
    with open_text(path, encoding, "\n") as stream:
        yield from numbered(lines_of(stream), path)


def _untag(line: str) -> str:
    return " ".join(
        _BRACKET_TOKENS.get(token, token) for token in _TOKEN_NOTES.sub("", line).split()
    )


def _whole(lines: Iterator[str], name: str) -> str:
    kept, characters = [], 0
    for line in lines:
        check_record_size(characters := characters + len(line), name)
        kept.append(line)
    return "".join(kept)
