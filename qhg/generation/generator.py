"""Turns articles into ranked candidate headlines, a batch at a time."""

import dataclasses
import functools
import operator
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import more_itertools
import numpy as np
import tensorflow as tf

from qhg.data.encoding import ExampleEncoder, stack_padded
from qhg.errors import InputError
from qhg.generation import critic, ranking
from qhg.generation.beam_search import Hypotheses
from qhg.generation.candidate import Candidate
from qhg.generation.configs import SearchConfig, required_question_words, search_configs
from qhg.generation.controls import MAX_CANDIDATES, MAX_CHARACTERS, Controls, check_range
from qhg.generation.extended_vocabulary import Lexicon, LexiconBuilder
from qhg.generation.features import FeatureExtractor
from qhg.generation.refusals import missing_phrases
from qhg.generation.request import Request
from qhg.generation.search import Decodable, Plan, search
from qhg.text.article import Article
from qhg.text.languages import CHINESE
from qhg.text.vocabulary import EOS_ID, MARKERS, UNK_ID, Vocabulary

# Bounds the memory of one call, whatever the batch size and beam.
_MOST_HYPOTHESES = 1024
# A search's later hypotheses mostly repeat its first, and the critic takes long over each.
_RANKED_OF_A_SEARCH = 2
_OPENINGS = 8
# Some draws repeat others, or fail the fact check.
_DRAWS_FOR_A_CANDIDATE = 4


class Searches(NamedTuple):
    """What runs for an article: a search for each config, whose best `keep` hypotheses count."""

    configs: tuple[SearchConfig, ...]
    beams: int
    keep: int
    length_penalty: float
    temperature: float = 0.0
    top_p: float = 1.0


class Generator:
    """Writes for one model, whose output words have the vocabulary ids `output_ids`."""

    def __init__(
        self,
        model: Decodable,
        vocabulary: Vocabulary,
        output_ids: Sequence[int],
        max_words: int,
        copy: bool,
    ) -> None:
        self.ranker = ranking.Ranker.of(getattr(model, "ranker", None))
        self._model = model
        self._vocabulary = vocabulary
        self._max_words = max_words
        self._copy = copy
        self._encoder = ExampleEncoder(vocabulary, max_words)
        self._lexicons = LexiconBuilder(vocabulary, output_ids, copy)
        self._search = functools.partial(
            search,
            model,
            end_token=self._lexicons.entry(MARKERS[EOS_ID]),
            unknown_token=self._lexicons.entry(MARKERS[UNK_ID]),
            question_words=required_question_words(model),
        )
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
        briefs = {
            row: self.request(article, own)
            for row, (article, own) in enumerate(zip(articles, each, strict=True))
            if not missing_phrases(article, own)
        }
        pools = self.pools(briefs, count, batch_size)
        short = {
            row: brief
            for row, brief in briefs.items()
            if not ranking.has_enough(pools[row], count, bool(brief.controls.rerank))
        }
        for row, extra in self.pools(short, count, batch_size, wider=True).items():
            pools[row] = ranking.filled_up(pools[row], extra)
        chosen: list[list[Candidate]] = [[] for _ in articles]
        for row, brief in briefs.items():
            best = ranking.best_distinct(pools[row], count, bool(brief.controls.rerank))
            chosen[row] = list(map(brief.in_own_script, best))
        return chosen

    def request(self, article: Article, controls: Controls) -> Request:
        can_rerank = self._vocabulary.text is CHINESE
        if controls.rerank and not can_rerank:
            raise InputError("rerank is for Chinese models only.")
        rerank = self._copy and can_rerank if controls.rerank is None else controls.rerank
        controls = dataclasses.replace(controls, rerank=rerank)
        return Request(article, self._vocabulary, controls, self._copy)

    def pools(
        self, briefs: dict[int, Request], count: int, batch_size: int, wider: bool = False
    ) -> dict[int, list[Candidate]]:
        """The candidates that the searches find for each brief, scored."""
        order = sorted(briefs, key=lambda row: briefs[row].article.length)
        groups = more_itertools.map_reduce(
            order, lambda row: self._searches(briefs[row], count, wider)
        )
        pools: dict[int, list[Candidate]] = {}
        for searches, group in groups.items():
            room = max(_MOST_HYPOTHESES // (len(searches.configs) * searches.beams), 1)
            for rows in more_itertools.chunked(group, min(batch_size, room)):
                found = self._search_batch([briefs[row] for row in rows], searches, count)
                pools.update(zip(rows, found, strict=True))
        return pools

    def _searches(self, brief: Request, count: int, wider: bool) -> Searches:
        controls = brief.controls
        beams, penalty = controls.beam_size, controls.length_penalty
        configs = search_configs(self._model, brief.style)
        if wider:
            openings = range(_OPENINGS if controls.rerank or self._copy else 1)
            # Different words can spell one text, so n texts need more than n hypotheses.
            beams = max(2 * beams, 4 * count // len(openings))
            keep = 1 + 2 * count // len(openings) if len(openings) > 1 else beams
            varied = tuple(configs[0]._replace(opening=opening) for opening in openings)
            return Searches(varied, beams, keep, penalty)
        if temperature := controls.sampling_temperature:
            draws = (configs[0],) * _DRAWS_FOR_A_CANDIDATE * count
            return Searches(draws, 1, 1, penalty, temperature, controls.top_p)
        if controls.rerank:
            return Searches(tuple(configs), beams, _RANKED_OF_A_SEARCH, penalty)
        return Searches((configs[0],), beams, beams, penalty)

    def _search_batch(
        self, briefs: Sequence[Request], searches: Searches, count: int
    ) -> list[list[Candidate]]:
        built = [
            self._lexicons.build(b.article.sentences, b.support, self._max_words, b.controls)
            for b in briefs
        ]
        traits = [
            [each.traits(b.style, b.min_characters, b.max_characters) for each in searches.configs]
            for b in briefs
        ]
        draws = len(searches.configs) * bool(searches.temperature)
        plan = Plan(
            asks_question=np.array([brief.style.asks_question for brief in briefs]),
            min_characters=np.array([brief.min_characters for brief in briefs], np.int32),
            max_characters=np.array([brief.max_characters for brief in briefs], np.int32),
            traits=np.array([[aimed.scaled() for aimed in row] for row in traits]),
            openings=np.array([each.opening for each in searches.configs], np.int32),
            beams=np.array(searches.beams, np.int32),
            length_penalty=np.array(searches.length_penalty, np.float32),
            temperature=np.array(searches.temperature, np.float32),
            top_p=np.array(searches.top_p, np.float32),
            uniforms=np.array([_uniforms(brief, draws) for brief in briefs]),
        )
        examples = [self._encoder.article(b.article.sentences, b.style.name) for b in briefs]
        lexicon = Lexicon(*map(stack_padded, zip(*(arrays for arrays, _ in built), strict=True)))
        found, chances = self._run(self._encoder.batch(examples), lexicon, plan)

        pools = []
        for row, brief in enumerate(briefs):
            own = Hypotheses(*(part[row] for part in found))
            pool = brief.read(
                own, built[row][1], traits[row], self._lexicons.framing, searches.keep
            )
            # The best of many draws would hardly be random.
            pool = pool[:count] if searches.temperature else pool
            if brief.controls.rerank and pool:
                pool = self._rescored(brief, pool, chances[row])
            pools.append(pool)
        return pools

    def _rescored(self, brief: Request, pool: list[Candidate], chances: Any) -> list[Candidate]:
        read, style = brief.article.window(self._max_words), brief.style
        parts = [FeatureExtractor(read, chances, brief.support, style, self._vocabulary)(pool)]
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
                lambda *given: self._search(*given), input_signature=signature, autograph=False
            )
        return tf.nest.map_structure(lambda part: part.numpy(), self._traced(*inputs))


def _uniforms(brief: Request, draws: int) -> np.ndarray:
    seed, text = brief.controls.seed, brief.support.text.encode(errors="ignore")
    random = np.random.default_rng(None if seed is None else [int(seed), zlib.crc32(text)])
    return random.random((draws, MAX_CHARACTERS + 1), np.float32)
