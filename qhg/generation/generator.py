"""Turns articles into ranked candidate headlines, a batch at a time."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar, cast

import more_itertools
import numpy as np
import tensorflow as tf

from qhg.data.encoding import Example, stack_padded
from qhg.errors import InputError
from qhg.generation import selection
from qhg.generation.beam_search import NO_TOKEN, Hypotheses
from qhg.generation.candidate import Candidate
from qhg.generation.checking import checked_candidates
from qhg.generation.configs import lead_length
from qhg.generation.controls import MAX_CANDIDATES, Controls, check_range
from qhg.generation.extended_vocabulary import ExtendedVocabulary, VocabularyExtender, cut_to
from qhg.generation.own_ranker import OwnRanker
from qhg.generation.ranker import Ranker
from qhg.generation.refusals import missing_phrases
from qhg.generation.request import Request
from qhg.generation.rescoring import Known
from qhg.generation.search import search
from qhg.generation.search_inputs import Searches, SearchInputs, Stage, starts_with_one_search
from qhg.generation.traced import Traced
from qhg.text.article import Article
from qhg.text.tokens import Token

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel

T = TypeVar("T")

# Fewer articles than this are quicker as one batch than as two side by side.
_LEAST_TO_HALVE = 16


class Generator:
    """Writes for one model: encode, search, check, rank."""

    def __init__(self, model: "HeadlineModel") -> None:
        self.extender = VocabularyExtender(model.preprocessor)
        self._model = model
        self._preprocessor = model.preprocessor
        self._search = Traced(functools.partial(search, model))
        # Among several devices, the caller may have chosen one, which holds only on its own thread.
        self._threads = 2 if len(tf.config.list_logical_devices()) == 1 else 1

    @functools.cached_property
    def ranker(self) -> Ranker:
        return Ranker(self._model)

    @functools.cached_property
    def own_ranker(self) -> OwnRanker:
        return OwnRanker(cast(Any, self._model))

    @functools.cached_property
    def _rank(self) -> Traced:
        return Traced(self.ranker)

    def write(
        self,
        articles: Sequence[Article],
        count: int,
        controls: Controls | Sequence[Controls],
        batch_size: int,
    ) -> list[list[Candidate]]:
        """Up to `count` candidates for each article; for none, see `why_no_headline`.

        Unless words are drawn at random, the best one does not depend on `count`: a wider search
        only fills a list that is short.

        Args:
            controls: one for all the articles, or one for each.
        """
        check_range("The number of candidates", count, 1, MAX_CANDIDATES)
        if batch_size < 1:
            raise InputError("batch_size must be at least 1.")
        each = [controls] * len(articles) if isinstance(controls, Controls) else controls
        requests = {
            row: self.request(article, own)
            for row, (article, own) in enumerate(zip(articles, each, strict=True))
            if not missing_phrases(article, own)
        }
        pools = self.pools(requests, count, batch_size)
        for stage in (Stage.VARIED, Stage.WIDER):
            short = {
                row: request
                for row, request in requests.items()
                if self._needs(stage, request, pools[row], count)
            }
            for row, extra in self.pools(short, count, batch_size, stage).items():
                pools[row] = selection.filled_up(pools[row], extra)
        chosen: list[list[Candidate]] = [[] for _ in articles]
        for row, request in requests.items():
            best = selection.best_distinct(pools[row], count, bool(request.controls.rerank))
            chosen[row] = list(map(request.in_own_spelling, best))
        return chosen

    def _needs(self, stage: Stage, request: Request, pool: list[Candidate], count: int) -> bool:
        if stage is Stage.VARIED:  # One beam mostly rewords one question.
            return starts_with_one_search(self._model, request) and (count > 1 or not pool)
        return not selection.has_enough(pool, count, bool(request.controls.rerank))

    def request(self, article: Article, controls: Controls) -> Request:
        return Request(article, controls, self._preprocessor, self._model.has_critic)

    def pools(
        self, requests: dict[int, Request], count: int, batch_size: int, stage: Stage = Stage.FIRST
    ) -> dict[int, list[Candidate]]:
        """Scored candidates for each request: all that are found, or enough for `count`."""
        order = sorted(requests, key=lambda row: requests[row].article.length)
        groups = more_itertools.map_reduce(
            order, lambda row: Searches.of(self._model, requests[row], count, stage)
        )

        def searched(rows: list[int], searches: Searches) -> list[tuple[int, list[Candidate]]]:
            found = self._search_batch([requests[row] for row in rows], searches, count, stage)
            return list(zip(rows, found, strict=True))

        jobs = [
            functools.partial(searched, rows, searches)
            for searches, group in groups.items()
            for rows in self._batched(group, searches, batch_size)
        ]
        if self._model.has_critic and stage is Stage.FIRST:
            jobs.append(functools.partial(self.own_ranker.from_partner, requests))
        pools: dict[int, list[Candidate]] = {}
        for row, found in more_itertools.flatten(self._side_by_side(jobs)):
            pools.setdefault(row, []).extend(found)
        if not self._model.has_critic:
            return pools
        rank = self.own_ranker.ranked
        ranking = [functools.partial(rank, requests[row], pool) for row, pool in pools.items()]
        return dict(zip(pools, self._side_by_side(ranking), strict=True))

    def _batched(self, rows: list[int], searches: Searches, most: int) -> Iterator[list[int]]:
        room = max(self._model.max_hypotheses // (len(searches.configs) * searches.beams), 1)
        if self._threads > 1 and len(rows) >= _LEAST_TO_HALVE:
            most = min(most, math.ceil(len(rows) / self._threads))
        return more_itertools.chunked(rows, min(most, room))

    def _side_by_side(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """While TensorFlow works on one job, Python prepares or checks another."""
        if min(len(jobs), self._threads) < 2:
            return [job() for job in jobs]
        with ThreadPoolExecutor(self._threads) as threads:
            return list(threads.map(operator.call, jobs))

    def scores_of(self, request: Request, headlines: Sequence[str]) -> np.ndarray:
        """What the ranker would give `headlines`, had the searches found them."""
        length = lead_length(self._model, request.style)
        batch, vocabulary, (tokens,) = self.inputs([request], length)
        writable = (vocabulary.copy_ids[0] > 0) | (
            np.arange(len(tokens)) < len(self.extender.tokens)
        )
        places = {tokens[place].text: place for place in np.flatnonzero(writable).tolist()}
        preprocessor = self._preprocessor
        end, unknown = map(tokens.index, (preprocessor.end, preprocessor.unknown))
        rows = []
        for headline in headlines:
            words = (token.text for token in preprocessor.tokenize(headline))
            parts = (part for word in words for part in _known_parts(word, places))
            rows.append(np.array([*(places.get(part, unknown) for part in parts), end]) - NO_TOKEN)
        found = (stack_padded(rows) + NO_TOKEN).astype(np.int32)
        return self._rank(batch, vocabulary, found[None], Known.nothing()).scores[0]

    def inputs(
        self, requests: Sequence[Request], length: int | None = None
    ) -> tuple[Example, ExtendedVocabulary, Sequence[list[Token]]]:
        """The model's batch, and each article's extended vocabulary as arrays and as tokens."""
        examples = [self._preprocessor.encode_article(each.article) for each in requests]
        arrays, tokens = zip(*map(self.extender.extend, requests, examples), strict=True)
        vocabulary = ExtendedVocabulary(*map(stack_padded, zip(*arrays, strict=True)))
        batch = self._preprocessor.batch(examples)
        return *(cut_to(length, batch, vocabulary) if length else (batch, vocabulary)), tokens

    def _search_batch(
        self, requests: Sequence[Request], searches: Searches, count: int, stage: Stage
    ) -> list[list[Candidate]]:
        batch, vocabulary, tokens = self.inputs(requests, searches.lead_length)
        inputs = SearchInputs.of(requests, searches)
        (found, known), ranked = self._search(batch, vocabulary, inputs), None
        if searches.reranks and not self._model.has_critic:
            ranked = self._rank(batch, vocabulary, found.tokens, known)
        pools = []
        for row, request in enumerate(requests):
            own = Hypotheses(*(part[row] for part in found))
            scores = ranked.scores[row] if ranked else own.scores
            # The best of many draws would hardly be random.
            order = np.argsort(0 * scores if searches.temperature else -scores, kind="stable")
            pool = (
                ranked.scored(each, (row, at), request.style) if ranked else each
                for at, each in checked_candidates(request, own, tokens[row], searches, order)
            )
            if searches.temperature:
                pools.append(list(itertools.islice(pool, count)))
            elif stage is not Stage.FIRST or searches.reranks and not ranked:
                pools.append(list(pool))
            else:
                pools.append(selection.until_enough(pool, count, searches.reranks))
        return pools


def _known_parts(word: str, known: Container[str]) -> Iterator[str]:
    """A headline may be segmented otherwise than its article, whose words it still consists of."""
    while word:
        size = next((size for size in range(len(word), 0, -1) if word[:size] in known), len(word))
        yield word[:size]
        word = word[size:]
