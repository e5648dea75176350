"""The writer's training set: each article with its published, written and teacher's headlines."""

import dataclasses
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.bundled import corpus
from experiments.bundled.corpus import QUESTION, Story
from qhg.data.encoding import Example, ExampleEncoder, marked_words, word_slots
from qhg.data.pairs import Pair
from qhg.files import atomic_path
from qhg.text.characters import ARTICLE_CHARACTERS, SPECIAL
from qhg.text.languages import CHINESE
from qhg.text.punctuation import QUESTION_MARK, is_balanced
from qhg.text.vocabulary import Vocabulary, VocabularyCounter

MAX_WORDS = 320
MAX_SENTENCES = 40
# The published headline, then the written question if there is one, then the teacher's.
HEADLINES = 5

_MAX_STEPS = 33
_VOCABULARY_SIZE = 30_000
_LIKELIHOOD_WEIGHT = 1.5
_LONGEST_WORD = 20
_ASKING = frozenset(CHINESE.question_words())

_log = logging.getLogger(__name__)


class Segmented(NamedTuple):
    """Words are parted by spaces, which passes between processes far quicker than lists."""

    sentences: list[str]
    kind: str
    headlines: list[str]


def prepare(corpus_dir: Path, samples_file: Path, target: Path) -> None:
    stories, dev = corpus.training_stories(corpus_dir), corpus.written_stories(corpus_dir, "dev")
    samples = [record["samples"] for record in corpus.read_records(samples_file)[: len(stories)]]
    given = [*zip(stories, samples, strict=True), *((story, []) for story in dev)]
    segmented = corpus.map_in_parallel(_segmented, given)
    vocabulary = _count(segmented[: len(stories)])
    _log.info("Counted %r.", vocabulary)
    parts = [segmented[at : at + 500] for at in range(0, len(segmented), 500)]
    encoded = corpus.map_in_parallel(_encoded, parts, vocabulary)
    arrays = {name: np.concatenate([part[name] for part in encoded]) for name in encoded[0]}
    header = json.dumps({"vocabulary": vocabulary.get_config(), "training_rows": len(stories)})
    with atomic_path(target) as scratch, open(scratch, "wb") as file:
        np.savez(file, header=np.array(header), **arrays)  # type: ignore[arg-type]
    _log.info("Encoded %d articles.", len(segmented))


def load(path: Path) -> tuple[Vocabulary, Example, Example]:
    """Returns the vocabulary, and the arrays of the training and the dev articles."""
    with np.load(path) as stored:
        arrays = dict(stored)
    header = json.loads(str(arrays.pop("header")))
    cut = header["training_rows"]
    training, dev = ({name: a[part] for name, a in arrays.items()} for part in np.s_[:cut, cut:])
    return Vocabulary.from_config(header["vocabulary"]), training, dev


def segment_like(headline: str, article: set[str]) -> list[str]:
    """Prefers the article's own words to jieba's, since only those can be copied."""
    usual = CHINESE.segment(headline)
    text, starts = "".join(usual), np.cumsum([0, *map(len, usual)]).tolist()
    own = set(zip(starts, starts[1:], strict=False))
    best: dict[int, tuple[float, list[str]]] = {0: (0, [])}
    for end in range(1, len(text) + 1):
        options = []
        for start in best:
            word, is_own = text[start:end], (start, end) in own
            if is_own:
                cost = 0.5 if word in _ASKING else 1 if word in article else 3
            elif end - start <= _LONGEST_WORD and word in article and not word.isascii():
                cost = 1.2 if len(word) > 1 else 2
            else:
                continue
            options.append((best[start][0] + cost, [*best[start][1], word]))
        if options:
            best[end] = min(options)
    return best[len(text)][1]


def best_samples(samples: Sequence[list]) -> list[str]:
    """The teacher's whole questions, from the one that it thinks most of."""

    def merit(sample: list) -> float:
        text, likelihood, good, intact = sample
        return good + intact + _LIKELIHOOD_WEIGHT * likelihood / (len(text) + 1)

    texts = (text for text, *_ in sorted(samples, key=merit, reverse=True))
    return [text for text in texts if text.endswith(QUESTION_MARK) and is_balanced(text)]


def _segmented(given: tuple[Story, list]) -> Segmented:
    story, samples = given
    pair = Pair.from_text(story.article, story.published, story.kind)
    sentences = pair.sentences[: MAX_SENTENCES - 1]
    article = set(marked_words(sentences)[:MAX_WORDS])
    questions = [CHINESE.clean_headline(story.written), *best_samples(samples)]
    questions = list(dict.fromkeys(filter(None, questions)))
    # A short list repeats its best, and the written question is then still first.
    kept = max(len(questions) * 2 // 3, 1)
    texts = [CHINESE.join(pair.headline_words), *(questions[:kept] * HEADLINES)][:HEADLINES]
    words = {text: " ".join(segment_like(text, article)) for text in texts}
    return Segmented(list(map(" ".join, sentences)), story.kind, [words[text] for text in texts])


def _count(stories: Sequence[Segmented]) -> Vocabulary:
    counter = VocabularyCounter()
    for story in stories:
        article = [" ".join(story.sentences).split(" ")[:MAX_WORDS]]
        for style, headline in zip((story.kind, QUESTION), story.headlines, strict=False):
            counter.add(article, headline.split(), style)
    vocabulary = counter.build(_VOCABULARY_SIZE, CHINESE.question_words(), CHINESE.code)
    # The reader's own characters are filled in once it exists. Any will turn their arrays on.
    return dataclasses.replace(vocabulary, default_style=QUESTION, characters=SPECIAL)


def _encoded(stories: Sequence[Segmented], vocabulary: Vocabulary) -> Example:
    """An article's arrays are [articles, ·], and its headlines' [articles, HEADLINES, ·]."""
    encoder, rows = ExampleEncoder(vocabulary, MAX_WORDS), len(stories)
    widths = {"article": MAX_WORDS, "characters": ARTICLE_CHARACTERS}
    widths["character"] = ARTICLE_CHARACTERS
    arrays = {
        "headline": np.zeros((rows, HEADLINES, _MAX_STEPS), np.int32),
        "headline_slots": np.zeros((rows, HEADLINES, _MAX_STEPS), np.int32),
        "style": np.full((rows, HEADLINES), vocabulary.style_id(QUESTION), np.int32),
    }
    for row, story in enumerate(stories):
        sentences = [sentence.split(" ") for sentence in story.sentences]
        example = encoder.article(sentences, story.kind or QUESTION)
        arrays["style"][row, 0] = example.pop("style")
        for name, values in example.items():
            if name not in arrays:
                arrays[name] = np.zeros((rows, widths[name.partition("_")[0]]), values.dtype)
            arrays[name][row, : len(values)] = values
        window = marked_words(sentences)[:MAX_WORDS]
        slots = word_slots(window)
        for place, words in enumerate(map(str.split, story.headlines)):
            if 0 < len(words) < _MAX_STEPS:
                for name, values in encoder.headline(words, window, slots).items():
                    if name not in arrays:
                        arrays[name] = np.zeros((rows, HEADLINES, len(values)), values.dtype)
                    arrays[name][row, place, : len(values)] = values
    return arrays
