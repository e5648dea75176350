"""Measures given headlines as the ranker would, had a search found them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import more_itertools
import numpy as np

import qhg
from experiments.bundled import spans
from qhg.data.encoding import stack_padded
from qhg.generation.beam_search import NO_TOKEN
from qhg.generation.configs import lead_length
from qhg.generation.features import Measures, measure
from qhg.generation.rescoring import Known
from qhg.generation.traced import Traced
from qhg.text.article import Article

VERDICTS_FILE = Path(__file__).parent / "labels" / "verdicts.tsv.gz"

_BATCH_SIZE = 32


class Judged(NamedTuple):
    words: Sequence[str]
    verdict: str


class Pools(NamedTuple):
    """A batch: word ids [batch, positions], and verdicts [batch, hypotheses], "" at padding."""

    article: np.ndarray
    measures: Measures
    verdicts: np.ndarray


def read_judged(articles: Iterable[str]) -> dict[str, list[Judged]]:
    """The model-labelled verdicts on those `articles` that have any, the oldest first."""
    stored = spans.read(VERDICTS_FILE, articles).items()
    return {
        text: [Judged(words.split(), verdict) for words, verdict in rows] for text, rows in stored
    }


def measured(
    model: qhg.DASeq2Seq, judged: Mapping[str, Sequence[Judged]], style: str
) -> Iterator[Pools]:
    """Leaves out a headline with a word that `model` can neither write nor copy."""
    generator, preprocessor = model.generator, model.preprocessor
    traced = Traced(lambda *inputs: measure(model, *inputs))
    for articles in more_itertools.chunked(judged, _BATCH_SIZE):
        read = (Article.from_text(article, style) for article in articles)
        requests = [generator.request(article, qhg.Controls()) for article in read]
        batch, vocabulary, tokens = generator.inputs(
            requests, lead_length(model, requests[0].style)
        )
        pools, verdicts = [], []
        for article, own in zip(articles, tokens, strict=True):
            places = {token.text: place for place, token in enumerate(own)}
            kept = [each for each in judged[article] if places.keys() >= set(each.words)]
            end = [own.index(preprocessor.end)]
            rows = [np.array([*map(places.get, each.words), *end]) - NO_TOKEN for each in kept]
            pools.append(stack_padded(rows or [np.zeros(1, int)]))
            verdicts.append(np.array([each.verdict for each in kept] or [""], "U9"))
        headlines = (stack_padded(pools) + NO_TOKEN).astype(np.int32)
        measures = traced(batch, vocabulary, headlines, Known.nothing())
        yield Pools(batch["article"], measures, stack_padded(verdicts))
