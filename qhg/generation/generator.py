"""Turns articles into ranked candidate headlines, a batch at a time."""

import functools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import more_itertools
import numpy as np
import tensorflow as tf

from qhg.data.encoding import stack_padded
from qhg.errors import InputError
from qhg.generation import critic, ranking
from qhg.generation.beam_search import Hypotheses
from qhg.generation.candidate import Candidate
from qhg.generation.checking import checked_candidates
from qhg.generation.controls import MAX_CANDIDATES, Controls, check_range
from qhg.generation.extended_vocabulary import ExtendedVocabulary, VocabularyExtender
from qhg.generation.features import FeatureExtractor
from qhg.generation.refusals import missing_phrases
from qhg.generation.request import Request
from qhg.generation.search import search
from qhg.generation.search_inputs import Searches, SearchInputs
from qhg.text.article import Article

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel


class Generator:
    """Writes for one model: encode, search, check, rank."""

    def __init__(self, model: "HeadlineModel") -> None:
        self.ranker = ranking.Ranker.of(getattr(model, "ranker", None))
        self.extender = VocabularyExtender(model.preprocessor)
        self._model = model
        self._preprocessor = model.preprocessor
        self._traced: Any = None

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
        short = {
            row: request
            for row, request in requests.items()
            if not ranking.has_enough(pools[row], count, bool(request.controls.rerank))
        }
        for row, extra in self.pools(short, count, batch_size, wider=True).items():
            pools[row] = ranking.filled_up(pools[row], extra)
        chosen: list[list[Candidate]] = [[] for _ in articles]
        for row, request in requests.items():
            best = ranking.best_distinct(pools[row], count, bool(request.controls.rerank))
            chosen[row] = list(map(request.in_own_spelling, best))
        return chosen

    def request(self, article: Article, controls: Controls) -> Request:
        return Request(article, controls, self._preprocessor)

    def pools(
        self, requests: dict[int, Request], count: int, batch_size: int, wider: bool = False
    ) -> dict[int, list[Candidate]]:
        """The candidates that the searches find for each request, scored."""
        order = sorted(requests, key=lambda row: requests[row].article.length)
        groups = more_itertools.map_reduce(
            order, lambda row: Searches.of(self._model, requests[row], count, wider)
        )
        pools: dict[int, list[Candidate]] = {}
        for searches, group in groups.items():
            room = max(self._model.max_hypotheses // (len(searches.configs) * searches.beams), 1)
            for rows in more_itertools.chunked(group, min(batch_size, room)):
                found = self._search_batch([requests[row] for row in rows], searches, count)
                pools.update(zip(rows, found, strict=True))
        return pools

    def _search_batch(
        self, requests: Sequence[Request], searches: Searches, count: int
    ) -> list[list[Candidate]]:
        examples = [self._preprocessor.encode_article(each.article) for each in requests]
        arrays, tokens = zip(*map(self.extender.extend, requests, examples), strict=True)
        found, used = self._run(
            self._preprocessor.batch(examples),
            ExtendedVocabulary(*map(stack_padded, zip(*arrays, strict=True))),
            SearchInputs.of(requests, searches),
        )
        pools = []
        for row, request in enumerate(requests):
            own, traits = Hypotheses(*(part[row] for part in found)), searches.traits(request)
            pool = checked_candidates(request, own, tokens[row], traits, searches.keep)
            # The best of many draws would hardly be random.
            pool = pool[:count] if searches.temperature else pool
            if request.controls.rerank and pool:
                pool = self._rescored(request, pool, used[row])
            pools.append(pool)
        return pools

    def _rescored(self, request: Request, pool: list[Candidate], used: Any) -> list[Candidate]:
        article, vocabulary = request.article, self._preprocessor.vocabulary
        assert vocabulary
        read, style = article.window(self._preprocessor.max_length or article.length), request.style
        parts = [FeatureExtractor(read, used, request.support, style, vocabulary)(pool)]
        ranker = self.ranker.for_style(style)
        if style.asks_question:
            parts.append(critic.pattern_features(read, [each.words for each in pool]))
        if ranker.weights.keys() & set(critic.BERT_FEATURES):
            parts.append(critic.bert_features([each.text for each in pool]))
        features = [functools.reduce(operator.or_, rows) for rows in zip(*parts, strict=True)]
        return ranker.rescore(pool, features, style)

    def _run(self, *inputs: Any) -> tuple[Hypotheses, np.ndarray]:
        if self._traced is None:
            signature = tf.nest.map_structure(
                lambda array: tf.TensorSpec([None] * array.ndim, array.dtype), inputs
            )
            self._traced = tf.function(
                lambda *given: search(self._model, *given),
                input_signature=signature,
                autograph=False,
            )
        return tf.nest.map_structure(lambda part: part.numpy(), self._traced(*inputs))
