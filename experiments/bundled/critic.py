"""Fits the two critics: to the corpus's judged candidates, and to headlines spoiled by rule."""

import io
import itertools
import random
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import more_itertools
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from experiments.bundled import bert, corpus
from experiments.bundled.corruption import Corrupter
from qhg.files import atomic_path
from qhg.generation.critic import VERDICTS, read_bert
from qhg.generation.patterns import PatternFinder
from qhg.text.article import Article
from qhg.text.languages import CHINESE

_CHARACTERS = 4500
_OPENING_CHARACTERS = 300
_SPOILED_COPIES = 2
# A rarer pattern is noise, and could be traced to one article.
_LEAST_PATTERN_COUNT = 8

Labelled = tuple[set[str], bool]


def fit_bert(corpus_dir: Path, target: Path, name: str = bert.NAME) -> None:
    written = corpus.written_stories(corpus_dir, "train")
    counts = Counter(
        "".join(story.written + story.article[:_OPENING_CHARACTERS] for story in written)
    )
    weights = bert.weights_for("".join(dict(counts.most_common(_CHARACTERS))), name)
    with atomic_path(target) as scratch:
        _save(scratch, weights, zlib.Z_HUFFMAN_ONLY)
        encoder, _ = read_bert(scratch)
        judged = [each for row in _judged(corpus_dir) for each in row["candidates"]]
        judged = [each for each in judged if each["verdict"] in VERDICTS]
        parts = more_itertools.chunked((each["headline"] for each in judged), 32)
        states = np.vstack(list(map(encoder, parts)))
        scaler = StandardScaler().fit(states)
        model = LogisticRegression(C=0.001, max_iter=1000).fit(
            scaler.transform(states), [VERDICTS.index(each["verdict"]) for each in judged]
        )
        kernel = (model.coef_ / scaler.scale_).T
        head = {"verdict.kernel": kernel, "verdict.bias": model.intercept_ - scaler.mean_ @ kernel}
        weights |= {name: each.astype(np.float32) for name, each in head.items()}
        # Weights hold no repeated strings, and gzip does better when it looks for none.
        _save(scratch, weights, zlib.Z_HUFFMAN_ONLY)


def fit_patterns(corpus_dir: Path, target: Path) -> None:
    groups = list(_judged_patterns(corpus_dir)), list(_spoiled_patterns(corpus_dir))
    counter = CountVectorizer(analyzer=list, min_df=_LEAST_PATTERN_COUNT)
    counter.fit(patterns for patterns, _ in itertools.chain(*groups))
    weights = []
    for group, strength in zip(groups, (0.05, 0.1), strict=True):
        patterns, labels = zip(*group, strict=True)
        model = LogisticRegression(C=strength, solver="liblinear")
        weights.append(model.fit(counter.transform(patterns), labels).coef_[0])
    listed = np.array("\n".join(counter.get_feature_names_out()))
    with atomic_path(target) as scratch:
        _save(scratch, {"patterns": listed, "weights": np.transpose(weights).astype(np.float16)})


def segment_like(headline: str, article: set[str]) -> list[str]:
    """Prefers the article's own words to jieba's, as a model that copies them does."""
    usual = CHINESE.segment(headline)
    text = "".join(usual)
    own = set(itertools.pairwise(itertools.accumulate(map(len, usual), initial=0)))
    best: dict[int, tuple[float, list[str]]] = {0: (0, [])}
    for end in range(1, len(text) + 1):
        options = []
        for start, (so_far, words) in best.items():
            word = text[start:end]
            if (start, end) in own:
                cost = 0.5 if word in CHINESE.question_words() else 1 if word in article else 3
            elif word in article and not word.isascii():
                cost = 1.2 if len(word) > 1 else 2
            else:
                continue
            options.append((so_far + cost, [*words, word]))
        if options:
            best[end] = min(options)
    return best[len(text)][1]


def _judged(corpus_dir: Path) -> list[dict[str, Any]]:
    return corpus.read_records(corpus_dir / "judged.jsonl.gz")


def _judged_patterns(corpus_dir: Path) -> Iterator[Labelled]:
    for row in _judged(corpus_dir):
        sentences = Article.from_text(row["article"]).sentences
        find, words = PatternFinder(sentences), set(itertools.chain(*sentences))
        for each in row["candidates"]:
            yield find(segment_like(each["headline"], words)), each["verdict"] == "good"


def _spoiled_patterns(corpus_dir: Path) -> Iterator[Labelled]:
    stories = corpus.written_stories(corpus_dir, "train")
    others, chance = [story.written for story in stories], random.Random(0)
    for story in stories:
        sentences = CHINESE.segment_sentences(CHINESE.clean(story.article[:_OPENING_CHARACTERS]))
        words: Sequence[str] = list(itertools.chain(*sentences))
        find, known = PatternFinder(sentences), set(words)
        sound = segment_like(CHINESE.clean_headline(story.written), known)
        spoil = Corrupter(list(words), others, chance)
        yield find(sound), True
        for spoiled in filter(None, map(spoil, [sound] * _SPOILED_COPIES)):
            yield find(segment_like(spoiled, known)), False


def _save(path: Path, arrays: dict[str, Any], strategy: int = zlib.Z_DEFAULT_STRATEGY) -> None:
    np.savez(archive := io.BytesIO(), **arrays)
    packer = zlib.compressobj(wbits=16 + zlib.MAX_WBITS, strategy=strategy)
    path.write_bytes(packer.compress(archive.getvalue()) + packer.flush())
