"""Turns articles into ranked candidate headlines, a batch at a time."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import more_itertools
import numpy as np
import tensorflow as tf

from qhg.data.encoding import ExampleEncoder, stack_padded
from qhg.decoding import ranking
from qhg.decoding.aims import AIMS, UNSUPPORTED_COSTS, Aim
from qhg.decoding.article import Article
from qhg.decoding.beam_search import Hypotheses
from qhg.decoding.brief import Brief
from qhg.decoding.candidate import Candidate
from qhg.decoding.controls import MAX_CANDIDATES, Controls, check_range
from qhg.decoding.lexicon import Lexicon, LexiconBuilder
from qhg.decoding.search import Decodable, Plan, search
from qhg.errors import InputError
from qhg.text.languages import CHINESE
from qhg.text.vocabulary import EOS_ID, MARKERS, UNK_ID, Vocabulary

# Bounds the memory of one call, whatever the batch size and beam.
_MOST_HYPOTHESES = 1024
_MOST_OPENINGS = 8


class HeadlineWriter:
    """Writes for one model, whose output words have the vocabulary ids `output_ids`.

    Attributes:
        aims: the searches that run for each article. Without reranking, only the first does.
    """

    def __init__(
        self,
        model: Decodable,
        vocabulary: Vocabulary,
        output_ids: Sequence[int],
        max_words: int,
        copy: bool,
    ) -> None:
        self.aims: Sequence[Aim] = AIMS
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
        )
        self._traced: Any = None

    def write(
        self, articles: Sequence[Article], count: int, controls: Controls, batch_size: int
    ) -> list[list[Candidate]]:
        """Up to `count` candidates for each article; none where the controls cannot be met.

        The best one does not depend on `count`: a wider search only fills a list that is short.
        """
        check_range("The number of candidates", count, 1, MAX_CANDIDATES)
        if batch_size < 1:
            raise InputError("batch_size must be at least 1.")
        can_rerank = self._vocabulary.text is CHINESE
        if controls.rerank and not can_rerank:
            raise InputError("rerank is for Chinese models only.")
        rerank = self._copy and can_rerank if controls.rerank is None else controls.rerank
        controls = dataclasses.replace(controls, rerank=rerank)
        briefs = [Brief(each, self._vocabulary, controls, self._max_words) for each in articles]
        aims = self.aims if rerank else self.aims[:1]
        pools = self.pools(briefs, aims, controls.beam_size, batch_size)

        sizes = [ranking.count_distinct(pool, rerank, count) for pool in pools]
        short = [row for row, size in enumerate(sizes) if size < count]
        openings = range(_MOST_OPENINGS if rerank else 1)
        wider = [dataclasses.replace(aims[0], opening=opening) for opening in openings]
        # Different words can spell one text, so n texts need more than n hypotheses.
        beams = max(2 * controls.beam_size, 4 * count // len(wider))
        more = self.pools([briefs[row] for row in short], wider, beams, batch_size)
        for row, extra in zip(short, more, strict=True):
            pools[row] = ranking.filled_up(pools[row], extra)
        return [
            list(map(brief.in_own_script, ranking.best_distinct(pool, count, rerank)))
            for brief, pool in zip(briefs, pools, strict=True)
        ]

    def pools(
        self, briefs: Sequence[Brief], aims: Sequence[Aim], beams: int, batch_size: int
    ) -> list[list[Candidate]]:
        """Every candidate that the searches find for each brief, scored."""
        batch_size = min(batch_size, max(_MOST_HYPOTHESES // (len(aims) * beams), 1))
        order = sorted(range(len(briefs)), key=lambda row: briefs[row].article.length)
        pools: dict[int, list[Candidate]] = {}
        for rows in more_itertools.chunked(order, batch_size):
            found = self._search_batch([briefs[row] for row in rows], aims, beams)
            pools.update(zip(rows, found, strict=True))
        return [pools[row] for row in range(len(briefs))]

    def _search_batch(
        self, briefs: Sequence[Brief], aims: Sequence[Aim], beams: int
    ) -> list[list[Candidate]]:
        controls = briefs[0].controls
        built = [
            self._lexicons.build(
                b.article.sentences,
                b.evidence,
                self._max_words,
                b.controls,
                b.quotations if self._copy else [],
            )
            for b in briefs
        ]
        traits = [[aim.traits(b.style, b.max_characters) for aim in aims] for b in briefs]
        plan = Plan(
            asks_question=np.array([brief.style.asks_question for brief in briefs]),
            max_characters=np.array([brief.max_characters for brief in briefs], np.int32),
            traits=np.array([[aimed.scaled() for aimed in row] for row in traits]),
            openings=np.array([aim.opening for aim in aims], np.int32),
            quotes=np.array([aim.quote for aim in aims], np.int32),
            eagerness=np.array([aim.eagerness for aim in aims], np.float32),
            unsupported_costs=np.array(UNSUPPORTED_COSTS, np.float32) * bool(controls.rerank),
            beams=np.array(beams, np.int32),
            length_penalty=np.array(controls.length_penalty, np.float32),
        )
        examples = [self._encoder.article(b.article.sentences, b.style.name) for b in briefs]
        lexicon = Lexicon(*map(stack_padded, zip(*(arrays for arrays, _ in built), strict=True)))
        found, chances = self._run(self._encoder.batch(examples), lexicon, plan)

        pools = []
        for row, brief in enumerate(briefs):
            own = Hypotheses(*(part[row] for part in found))
            pool = brief.read(own, built[row][1], traits[row], self._lexicons.framing)
            if controls.rerank:
                pool = ranking.rescore(pool, brief.measure(pool, chances[row]), brief.style)
            pools.append(pool)
        return pools

    def _run(self, *inputs: Any) -> tuple[Hypotheses, np.ndarray]:
        if self._traced is None:
            signature = tf.nest.map_structure(
                lambda array: tf.TensorSpec([None] * array.ndim, array.dtype), inputs
            )
            self._traced = tf.function(
                lambda *given: self._search(*given), input_signature=signature, autograph=False
            )
        return tf.nest.map_structure(lambda part: part.numpy(), self._traced(*inputs))
