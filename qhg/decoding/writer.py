"""Turns articles into ranked candidate headlines, a batch at a time."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from qhg.data.encoding import ExampleEncoder, stack_padded
from qhg.data.traits import Traits
from qhg.decoding import ranking
from qhg.decoding.article import Article
from qhg.decoding.beam_search import NO_TOKEN, Hypotheses, is_possible
from qhg.decoding.controls import MAX_CANDIDATES, MAX_CHARACTERS, Controls, check_range
from qhg.decoding.faithfulness import Evidence
from qhg.decoding.lexicon import Lexicon, LexiconBuilder
from qhg.decoding.ranking import Candidate
from qhg.decoding.search import Decodable, Plan, search
from qhg.errors import InputError
from qhg.text.segmentation import join_words
from qhg.text.vocabulary import EOS_ID, MARKERS, UNK_ID, Style, Vocabulary


@dataclasses.dataclass(frozen=True)
class Aim:
    """One of the searches that run for each article; see `Traits` and `Plan`."""

    support: float
    cohesion: float
    stock_count: float
    length: float
    opening: int
    eagerness: float


# Chosen on the dev split; see docs/results.md. `length` is a multiple of the style's mean.
AIMS = (
    Aim(0.95, 0.6, 1, 1.0, 0, 5.0),
    Aim(0.95, 0.7, 1, 1.1, 0, 9.0),
    Aim(0.95, 0.6, 10, 1.0, 0, 3.0),
    Aim(0.95, 0.6, 1, 1.0, 1, 7.0),
    Aim(0.95, 0.6, 1, 1.0, 2, 12.0),
    Aim(0.95, 0.6, 1, 0.9, 3, 5.0),
)
UNSUPPORTED_COSTS = (1.0, 5.0)

# Bounds the memory of one call, whatever the batch size and beam.
_MOST_HYPOTHESES = 1024


class HeadlineWriter:
    """Writes for one model, whose output words have the vocabulary ids `output_ids`."""

    def __init__(
        self,
        model: Decodable,
        vocabulary: Vocabulary,
        output_ids: Sequence[int],
        max_words: int,
        copy: bool,
    ) -> None:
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
        """Up to `count` candidates for each article; none where the controls cannot be met."""
        check_range("The number of candidates", count, 1, MAX_CANDIDATES)
        if batch_size < 1:
            raise InputError("batch_size must be at least 1.")
        if controls.rerank is None:
            controls = dataclasses.replace(controls, rerank=self._copy)
        if controls.rerank:
            more = range(max(aim.opening for aim in AIMS) + 1, min(count, 12))
            aims = [*AIMS, *(dataclasses.replace(AIMS[0], opening=opening) for opening in more)]
            beams = max(controls.beam_size, math.ceil(2 * count / len(aims)))
        else:
            # Different words can spell one text, so n texts need more than n hypotheses.
            aims, beams = [AIMS[0]], max(controls.beam_size, 3 * count - 2)
        batch_size = min(batch_size, max(_MOST_HYPOTHESES // (len(aims) * beams), 1))

        results: list[list[Candidate]] = [[] for _ in articles]
        order = sorted(range(len(articles)), key=lambda index: articles[index].length)
        for start in range(0, len(order), batch_size):
            indices = order[start : start + batch_size]
            found = self._write_batch([articles[index] for index in indices], controls, aims, beams)
            for index, candidates in zip(indices, found, strict=True):
                results[index] = ranking.best_distinct(candidates, count, bool(controls.rerank))
        return results

    def _write_batch(
        self, articles: Sequence[Article], controls: Controls, aims: Sequence[Aim], beams: int
    ) -> list[list[Candidate]]:
        styles = [self._vocabulary.style(article.style) for article in articles]
        evidence = [
            Evidence(article.sentences, given=[controls.prefix, *controls.must_include])
            for article in articles
        ]
        lexicons, spellings = zip(
            *(
                self._lexicons.build(article.sentences, known, self._max_words, controls)
                for article, known in zip(articles, evidence, strict=True)
            ),
            strict=True,
        )
        traits = [[_traits(aim, style, controls) for aim in aims] for style in styles]
        plan = Plan(
            asks_question=np.array([style.asks_question for style in styles]),
            max_characters=np.array([_limit(style, controls) for style in styles], np.int32),
            traits=np.array([[aimed.scaled() for aimed in row] for row in traits]),
            openings=np.array([aim.opening for aim in aims], np.int32),
            eagerness=np.array([aim.eagerness for aim in aims], np.float32),
            unsupported_costs=np.array(UNSUPPORTED_COSTS, np.float32) * bool(controls.rerank),
            beams=np.array(beams, np.int32),
            length_penalty=np.array(controls.length_penalty, np.float32),
        )
        batch = self._encoder.batch([self._encoder.article(a.sentences, a.style) for a in articles])
        found = self._run(batch, Lexicon(*map(stack_padded, zip(*lexicons, strict=True))), plan)

        results = []
        for row, (style, known) in enumerate(zip(styles, evidence, strict=True)):
            hypotheses = Hypotheses(*(part[row] for part in found))
            candidates = self._read(hypotheses, spellings[row], known, traits[row])
            if controls.rerank:
                candidates = ranking.rescore(candidates, known, style, self._vocabulary)
            results.append(candidates)
        return results

    def _run(self, *inputs: Any) -> Hypotheses:
        if self._traced is None:
            signature = tf.nest.map_structure(
                lambda a: tf.TensorSpec([None] * a.ndim, a.dtype), inputs
            )
            traced = tf.function(
                lambda *given: self._search(*given), input_signature=signature, autograph=False
            )
            self._traced = traced
        return Hypotheses(*(part.numpy() for part in self._traced(*inputs)))

    def _read(
        self,
        found: Hypotheses,
        spellings: Sequence[str],
        evidence: Evidence,
        traits: Sequence[Traits],
    ) -> list[Candidate]:
        """Keeps the best hypothesis of each text, less the faults that only whole texts show."""
        candidates: dict[str, Candidate] = {}
        for index in np.argsort(-found.scores, kind="stable")[: np.sum(is_possible(found.scores))]:
            tokens = found.tokens[index][found.tokens[index] != NO_TOKEN]
            words = [spellings[token] for token in tokens[:-1]]
            text = join_words(words)
            if text not in candidates and not evidence.absent_numbers(text):
                candidates[text] = Candidate(
                    text,
                    float(found.scores[index]),
                    evidence.unsupported(words, self._lexicons.framing),
                    words,
                    found.log_probabilities[index, : len(tokens)].tolist(),
                    traits[index * len(traits) // len(found.scores)],
                )
        fluent = [
            c for c in candidates.values() if not ranking.stutters(c.text, evidence.with_given)
        ]
        return fluent or list(candidates.values())


def _limit(style: Style, controls: Controls) -> int:
    scripted = len(controls.prefix) + sum(map(len, controls.must_include))
    return controls.max_characters or min(
        round(2 * style.mean_characters) + 10 + scripted, MAX_CHARACTERS
    )


def _traits(aim: Aim, style: Style, controls: Controls) -> Traits:
    # Aiming below the limit leaves room to finish the question.
    characters = min(aim.length * style.mean_characters, 0.85 * _limit(style, controls))
    ends_in_question = 1.0 if style.asks_question else math.nan
    return Traits(aim.support, aim.cohesion, aim.stock_count, ends_in_question, characters)
