"""Trains the bundled DASeq2Seq: on published headlines, and then on the written questions."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import joblib

import qhg
from experiments.bundled import corpus, inner_questions
from experiments.bundled.corpus import QUESTION, Story
from qhg.data import word_vectors
from qhg.data.corpus import MANIFEST

WORDS_READ = 512

SIZES: dict[str, Any] = {"embedding_dim": 160, "hidden_dim": 128, "output_size": 4000}
PUBLISHED: list[dict[str, Any]] = [
    {"epochs": 2, "max_words": 220, "learning_rate": 0.002, "style_weights": "editor=1.5"},
    # Long reads often come to their point late, so the model learns to read further.
    {
        "epochs": 1,
        "max_words": WORDS_READ,
        "learning_rate": 0.0004,
        "style_weights": "community=0.25,statement=0.03,inner_question=0.1",
    },
]
# The published styles stay in the mix, so that they are not forgotten.
WRITTEN: list[dict[str, Any]] = [
    {
        "epochs": 3,
        "learning_rate": 0.0012,
        "style_weights": "editor=0.5,community=0.25,statement=0.2",
    },
    {
        "epochs": 1,
        "learning_rate": 0.0003,
        "style_weights": "question=0.35,editor=0.5,community=0.12,statement=0.05",
    },
]
_KEPT_BESIDE_WRITTEN = {"editor": 12_000, "community": 12_000, "statement": 6000}
# The questions' writer saw less than this of each article.
_OPENING_CHARACTERS = 420

Row = dict[str, str]


def train(corpus_dir: Path, work: Path) -> qhg.DASeq2Seq:
    stories = corpus.training_stories(corpus_dir)
    rows = [_row(story.article, story.published, story.kind) for story in stories]
    mined = inner_questions.inner_question_pairs(story.article for story in stories)
    published = _prepared(
        work / "published", itertools.chain(rows, mined), corpus_dir / "dev.jsonl.gz"
    )
    if not (vectors := work / "word2vec.bin").exists():
        trained = word_vectors.train_word2vec(
            published, SIZES["embedding_dim"], workers=joblib.cpu_count()
        )
        word_vectors.save_word_vectors(trained, vectors)
    start = SIZES | {"embeddings": str(vectors), "question_types": True}
    model = _in_stages(published, PUBLISHED, start, batch_size=64)

    # That style is there to teach the others, and is not one to offer users.
    styles = [style for style in model.vocabulary.styles if style.name != inner_questions.STYLE]
    model.with_vocabulary(dataclasses.replace(model.vocabulary, styles=styles)).save(
        first := work / "published.keras"
    )
    dev = _written_rows(corpus.written_stories(corpus_dir, "dev"))
    written = _prepared(work / "written", _written_rows(stories), dev)
    model = _in_stages(written, WRITTEN, {"init_from": str(first)}, batch_size=32, max_words=200)
    return model.with_vocabulary(dataclasses.replace(model.vocabulary, default_style=QUESTION))


def _in_stages(
    data: qhg.Corpus, stages: Sequence[dict[str, Any]], start: dict[str, Any], **shared: Any
) -> qhg.DASeq2Seq:
    for number, settings in enumerate(stages, start=1):
        directory = Path(f"{data.directory}-{number}")
        model = qhg.train(data, directory, **start, **shared, **settings)
        start = {"init_from": str(directory)}
    return model


def _prepared(directory: Path, rows: Iterable[Row], dev: Any) -> qhg.Corpus:
    if (directory / MANIFEST).exists():
        return qhg.Corpus.load(directory)
    return qhg.prepare(
        rows, dev=dev, output_dir=directory, vocabulary_size=40_000, max_headline_words=32
    )


def _written_rows(stories: Sequence[Story]) -> list[Row]:
    chosen = [(story, story.written, QUESTION) for story in stories if story.written]
    for kind, most in _KEPT_BESIDE_WRITTEN.items():
        others = (story for story in stories if story.kind == kind and not story.written)
        chosen += [(story, story.published, kind) for story in itertools.islice(others, most)]
    return [_row(story.article[:_OPENING_CHARACTERS], *rest) for story, *rest in chosen]


def _row(article: str, headline: str, kind: str) -> Row:
    return {"article": article, "headline": headline, "kind": kind}
