"""`prepare`: segments, filters and splits pairs, and counts their vocabulary (section 5.1)."""

import contextlib
import dataclasses
import gzip
import hashlib
import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import joblib
import more_itertools
from tqdm.auto import tqdm

from qhg.data.corpus import ENCODED, MANIFEST, SPLITS, Corpus, split_file
from qhg.data.pairs import Pair
from qhg.data.splitting import PairKey, assign_splits
from qhg.data.statistics import Statistics
from qhg.errors import InputError
from qhg.files import PathLike
from qhg.io.readers import (
    ARTICLE,
    HEADLINE,
    STYLE,
    BadRow,
    BadRows,
    Column,
    Row,
    Source,
    files_of,
    read_rows,
)
from qhg.text.languages import Language, find_language
from qhg.text.question_words import read_question_words
from qhg.text.styles import UNLABELLED_STYLE, style_key
from qhg.text.vocabulary_counter import VocabularyCounter

DEFAULT_VOCABULARY_SIZE = 60_000

_ROWS_PER_TASK = 250
# Starting worker processes costs more than segmenting this many tasks here.
_TASKS_WITHOUT_WORKERS = 4
# Generous: no word is this long, so a longer text is past the word limit without segmenting it.
_MAX_CHARACTERS_PER_WORD = 500

# The arguments of `Pair.from_text`.
_Texts = tuple[str, str, str, str]


@dataclasses.dataclass
class _PairFilter:
    """Turns rows into pairs, and counts those that it drops. The bounds are in words."""

    columns: tuple[Column, Column, Column]
    language: Language
    article_bounds: tuple[int, int]
    headline_bounds: tuple[int, int]
    bad_rows: BadRows
    dropped: dict[str, int]
    # Each style keeps the spelling that it was first seen in.
    _spellings: dict[str, str] = dataclasses.field(default_factory=dict)

    def pairs(self, rows: Iterable[Row]) -> Iterator[Pair]:
        segmented = segment_all(self._texts(rows))
        for pair in tqdm(segmented, "Segmenting", unit=" pairs", disable=None, leave=False):
            if reason := self._drop_reason(pair):
                self.dropped[reason] += 1
            else:
                yield pair

    def _texts(self, rows: Iterable[Row]) -> Iterator[_Texts]:
        for row in rows:
            try:
                article, headline = map(row.text, self.columns[:2])
                if row.plain is not None or not headline:
                    raise BadRow("no headline")
                if not article:
                    raise BadRow("no article")
                style = row.label(self.columns[2]) or UNLABELLED_STYLE
            except BadRow as error:
                self.dropped["unreadable" if row.problem else str(error)] += 1
                self.bad_rows.report(row.where, str(error))
                continue
            if len(article + headline) > _MAX_CHARACTERS_PER_WORD * self.article_bounds[1]:
                self.dropped[f"article over {self.article_bounds[1]} words"] += 1
            else:
                style = self._spellings.setdefault(style_key(style), style)
                yield article, headline, style, self.language.code

    def _drop_reason(self, pair: Pair) -> str | None:
        for part, length, (low, high) in (
            ("article", pair.article_length, self.article_bounds),
            ("headline", len(pair.headline_words), self.headline_bounds),
        ):
            if length < max(low, 1):
                return f"{part} under {max(low, 1)} words"
            if length > high:
                return f"{part} over {high} words"
        is_foreign = self.language.is_foreign("".join(map("".join, pair.sentences)))
        return f"not in {self.language.name}" if is_foreign else None


def prepare(
    input: Source,
    *,
    output_dir: PathLike,
    dev: Source | None = None,
    test: Source | None = None,
    vocabulary_size: int = DEFAULT_VOCABULARY_SIZE,
    language: str = "zh",
    question_words: PathLike | Sequence[str] | None = None,
    style_column: str | None = None,
    min_article_words: int = 20,
    max_article_words: int = 2000,
    min_headline_words: int = 3,
    max_headline_words: int = 25,
    encoding: str = "utf-8",
    seed: int = 0,
    format: str | None = None,
    article_column: str | None = None,
    headline_column: str | None = None,
    strict: bool = False,
) -> Corpus:
    """Writes a prepared corpus to `output_dir` and returns it. The defaults are the paper's.

    Args:
        input: a file, a folder, a DataFrame, or a list of files or dicts; see docs/formats.md.
        dev, test: the same. Without either, `input` is split 80/10/10 by `seed`.
        language: "zh" or "en". English has no question vocabulary unless you give one.
        question_words: a file or a list that replaces the built-in question vocabulary.
        style_column: the field that holds each pair's style label; by default `kind`, if present.
        strict: stops at the first bad row, which is otherwise reported and skipped.
    """
    text = find_language(language)
    question_words = choose_question_words(question_words, text, vocabulary_size)
    given = {"test": test, "dev": dev, "input": input}
    sources = {name: source for name, source in given.items() if source is not None}
    directory = Path(output_dir)
    _check_output_dir(directory, sources.values())

    article, headline = ARTICLE.or_called(article_column), HEADLINE.or_called(headline_column)
    columns = article, headline, STYLE.or_called(style_column)
    required = columns if style_column else columns[:2]
    bounds = (min_article_words, max_article_words), (min_headline_words, max_headline_words)
    statistics = Statistics()
    usable = _PairFilter(columns, text, *bounds, BadRows(strict), statistics.dropped)
    with _scratch_beside(directory) as scratch:
        keys = {}
        for name, source in sources.items():
            rows = read_rows(source, required, format=format, encoding=encoding)
            keys[name] = _spool(usable.pairs(rows), scratch / name)
            if not keys[name]:
                raise InputError(_nothing_usable(name, source, statistics))
        own = keys.pop("input")
        assigned: dict[str, Sequence[str | None]] = {
            name: [name] * len(keys[name]) for name in keys
        }
        assigned["input"] = assign_splits(own, keys, seed)
        counter = VocabularyCounter(text)
        fingerprint = _write_splits(scratch, assigned, set(question_words), statistics, counter)
        if not statistics.pairs.get("train"):
            raise InputError("No training pairs are left: each one is also in dev or test.")
        statistics.distinct_words = len(counter.totals)
        vocabulary = counter.build(vocabulary_size, question_words, language)
        Corpus(scratch, vocabulary, statistics, fingerprint).write_manifest()
        directory.mkdir(exist_ok=True)
        shutil.rmtree(directory / ENCODED, ignore_errors=True)
        for name in [*map(split_file, SPLITS), MANIFEST]:
            (scratch / name).replace(directory / name)
    return Corpus.load(directory)


def choose_question_words(
    given: PathLike | Sequence[str] | None, language: Language, vocabulary_size: int
) -> Sequence[str]:
    words = read_question_words(given) if isinstance(given, str | os.PathLike) else given
    words = words or language.question_words()
    if vocabulary_size <= len(words):
        raise InputError(f"vocabulary_size must exceed the {len(words)} question words.")
    return words


def _check_output_dir(directory: Path, sources: Iterable[Source]) -> None:
    """Only an earlier corpus may be replaced, and never one that is being read."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file; output_dir must be a folder.")
    inputs = {file.resolve() for source in sources for file in files_of(source)}
    for path in (directory / split_file(split) for split in SPLITS):
        if path.resolve() in inputs or (path.exists() and not (directory / MANIFEST).exists()):
            raise InputError(f"Preparing would overwrite {path}. Choose another output_dir.")


@contextlib.contextmanager
def _scratch_beside(directory: Path) -> Iterator[Path]:
    parent = directory if directory.is_dir() else directory.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".preparing-") as scratch:
        yield Path(scratch)


def _nothing_usable(name: str, source: Source, statistics: Statistics) -> str:
    given = source if isinstance(source, list | tuple) else [source]
    paths = [os.fspath(item) for item in given if isinstance(item, str | os.PathLike)]
    reasons = "; ".join(f"{reason}: {count}" for reason, count in statistics.dropped.items())
    return f"{', '.join(paths) or 'The ' + name} has no usable pairs ({reasons or 'it is empty'})."


def _segment_task(texts: list[_Texts]) -> list[Pair]:
    return [Pair.from_text(*text) for text in texts]


def segment_all(texts: Iterator[_Texts]) -> Iterator[Pair]:
    tasks = more_itertools.chunked(texts, _ROWS_PER_TASK)
    for task in itertools.islice(tasks, _TASKS_WITHOUT_WORKERS):
        yield from _segment_task(task)
    # Rows are read here in rounds, not by joblib's thread, so a reading error surfaces as it is.
    for round_of_tasks in more_itertools.chunked(tasks, 8 * joblib.cpu_count()):
        for pairs in joblib.Parallel(n_jobs=-1)(map(joblib.delayed(_segment_task), round_of_tasks)):
            yield from pairs


def _spool(pairs: Iterable[Pair], path: Path) -> list[PairKey]:
    """Parks pairs on disk until every duplicate is known."""
    keys = []
    with path.open("w", encoding="utf-8", newline="\n") as spool:
        for pair in pairs:
            keys.append(PairKey.of(pair))
            print(pair.to_json(), file=spool)
    return keys


def _write_splits(
    scratch: Path,
    assigned: dict[str, Sequence[str | None]],
    question_words: set[str],
    statistics: Statistics,
    counter: VocabularyCounter,
) -> str:
    """Returns the corpus's fingerprint."""
    digest = hashlib.sha256()
    with contextlib.ExitStack() as stack:
        files = {
            split: stack.enter_context(gzip.open(scratch / split_file(split), "wb", 1))
            for split in SPLITS
        }
        for name, splits in reversed(assigned.items()):
            spool = stack.enter_context((scratch / name).open("rb"))
            for line, split in zip(spool, splits, strict=True):
                if split is None:
                    statistics.dropped["duplicate"] += 1
                    continue
                files[split].write(line)
                digest.update(split.encode() + line)
                pair = Pair.from_record(json.loads(line))
                statistics.add(split, pair, question_words)
                if split == "train":
                    counter.add(pair.sentences, pair.headline_words, pair.style, pair.article)
    return digest.hexdigest()[:16]
