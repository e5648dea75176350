"""Trains the bundled DASeq2Seq: on published headlines, written questions, then lead questions."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import joblib

import qhg
from experiments.bundled import corpus, inner_questions, lead_questions
from experiments.bundled.corpus import QUESTION, Story
from qhg.data import word_vectors
from qhg.data.corpus import MANIFEST

WORDS_READ, LEAD_WORDS = 512, 150

SIZES: dict[str, Any] = {"embedding_dim": 160, "hidden_dim": 128, "output_size": 4000}
PUBLISHED: list[dict[str, Any]] = [
    {
        "epochs": 2,
        "max_words": 220,
        "learning_rate": 0.002,
        "style_weights": "editor=1.5,question=0",
    },
    # Long reads often come to their point late, so the model learns to read further.
    {
        "epochs": 1,
        "max_words": WORDS_READ,
        "learning_rate": 0.0004,
        "style_weights": "community=0.25,statement=0.03,inner_question=0.1,question=0",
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
LEAD: list[dict[str, Any]] = [
    {
        "learning_rate": 0.0015,
        "schedule": "constant",
        "style_weights": "editor=0.25,community=0.22,statement=0.1",
    },
    {
        "learning_rate": 0.0013,
        "style_weights": "question=0.6,editor=0.5,community=0.5,statement=0.17",
    },
]
_KEPT_BESIDE_QUESTIONS = {"editor": 12_000, "community": 12_000, "statement": 6000}
# The questions' writer saw less than this of each article.
_OPENING_CHARACTERS = 420

Row = dict[str, str]


def train(corpus_dir: Path, work: Path) -> qhg.DASeq2Seq:
    stories = corpus.training_stories(corpus_dir)
    rows = [_row(story.article, story.published, story.kind) for story in stories]
    mined = inner_questions.inner_question_pairs(story.article for story in stories)
    leads = lead_questions.read(story.article for story in stories)
    lead_rows = [_row(text, each, QUESTION) for text, found in leads.items() for each in found]
    # The lead questions are not shown yet, but their words must be among the output words.
    published = _prepared(
        work / "published", itertools.chain(rows, mined, lead_rows), corpus_dir / "dev.jsonl.gz"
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
    dev_stories, others = corpus.written_stories(corpus_dir, "dev"), _published_rows(stories)
    written = _prepared(
        work / "written", _written_rows(stories) + others, _written_rows(dev_stories)
    )
    _in_stages(written, WRITTEN, {"init_from": str(first)}, batch_size=32, max_words=200)

    dev_leads = lead_questions.read(story.article for story in dev_stories)
    dev = [_row(text, each, QUESTION) for text, found in dev_leads.items() for each in found]
    start = {"init_from": f"{written.directory}-{len(WRITTEN)}"}
    shared = {"epochs": 1, "batch_size": 64, "max_words": LEAD_WORDS, "dropout": 0.1}
    model = _in_stages(_prepared(work / "lead", lead_rows + others, dev), LEAD, start, **shared)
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
    written = (story for story in stories if story.written)
    return [_row(each.article[:_OPENING_CHARACTERS], each.written, QUESTION) for each in written]


def _published_rows(stories: Sequence[Story]) -> list[Row]:
    return [
        _row(story.article[:_OPENING_CHARACTERS], story.published, kind)
        for kind, most in _KEPT_BESIDE_QUESTIONS.items()
        for story in itertools.islice((each for each in stories if each.kind == kind), most)
    ]


def _row(article: str, headline: str, kind: str) -> Row:
    return {"article": article, "headline": headline, "kind": kind}
