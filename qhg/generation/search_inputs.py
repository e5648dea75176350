"""Which searches run for a request, and their settings as arrays."""

import enum
import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from qhg.data.traits import Traits
from qhg.generation.configs import SearchConfig, lead_length, search_configs
from qhg.generation.controls import MAX_CHARACTERS
from qhg.generation.request import Request
from qhg.ops.common import Tensor

# A search's later hypotheses mostly repeat its first, and each must be rescored.
_RANKED_OF_A_SEARCH = 2
_OPENINGS = 8
# Some draws repeat others, or fail the fact check.
_DRAWS_FOR_A_CANDIDATE = 4


class Stage(enum.Enum):
    """The first stage decides the best headline. The others fill a list that is short."""

    FIRST = enum.auto()
    VARIED = enum.auto()  # For a request that `starts_with_one_search`: the other configs.
    WIDER = enum.auto()


def starts_with_one_search(model: Any, request: Request) -> bool:
    """A lead style's writer has learnt from verdicts, so one open beam holds its best headline."""
    controls = request.controls
    ranks = controls.rerank and not controls.sampling_temperature
    return bool(ranks and lead_length(model, request.style))


class Searches(NamedTuple):
    """What runs for an article: a search for each config, whose best `keep` hypotheses count."""

    configs: tuple[SearchConfig, ...]
    beams: int
    keep: int
    length_penalty: float
    reranks: bool
    lead_length: int | None
    temperature: float = 0.0
    top_p: float = 1.0

    @classmethod
    def of(cls, model: Any, request: Request, count: int = 1, stage: Stage = Stage.FIRST) -> Self:
        controls = request.controls
        beams = controls.beam_size
        shared = controls.length_penalty, bool(controls.rerank), lead_length(model, request.style)
        configs = search_configs(model, request.style)
        judged = controls.rerank and model.has_critic
        if stage is Stage.WIDER:
            varies = controls.rerank or request.preprocessor.open_vocabulary
            openings = range(_OPENINGS if varies else 1)
            # Different tokens can spell one text, so n texts need more than n hypotheses.
            beams = max(beams // 2 if judged else 2 * beams, 4 * count // len(openings), 1)
            least = 1 + 2 * count // len(openings) if varies else beams
            beams = min(beams, max(model.max_hypotheses // len(openings), least))
            varied = tuple(configs[0]._replace(opening=opening) for opening in openings)
            return cls(varied, beams, beams, *shared)
        if temperature := controls.sampling_temperature:
            draws = (configs[0],) * _DRAWS_FOR_A_CANDIDATE * count
            return cls(draws, 1, 1, *shared, temperature, controls.top_p)
        if judged:
            plan = model.ranked_searches
            beams = math.ceil(beams * plan.beams)
            varied = tuple(configs[0]._replace(opening=each) for each in range(plan.openings))
            return cls(varied, beams, beams, *shared)
        if stage is Stage.VARIED:
            return cls(tuple(configs[1:]), math.ceil(beams / 2), _RANKED_OF_A_SEARCH, *shared)
        if starts_with_one_search(model, request):
            return cls((configs[0],), 2 * beams, 2 * beams, *shared)
        if controls.rerank:
            return cls(tuple(configs), beams, _RANKED_OF_A_SEARCH, *shared)
        return cls((configs[0],), beams, beams, *shared)

    def traits(self, request: Request) -> list[Traits]:
        limits = request.min_characters, request.max_characters
        return [config.traits(request.style, *limits) for config in self.configs]


class SearchInputs(NamedTuple):
    """How to search a batch.

    Attributes:
        asks_question, min_characters, max_characters: [batch].
        traits: what each search aims for [batch, searches, traits].
        openings: [searches]. Search n > 0 starts with the n-th likeliest token after the best one.
        temperature, top_p, uniforms: see `draw`; the last is [batch, searches, steps]. A
            temperature of 0 draws nothing.
    """

    asks_question: Tensor
    min_characters: Tensor
    max_characters: Tensor
    traits: Tensor
    uniforms: Tensor
    openings: Tensor
    beams: Tensor
    keep: Tensor
    reranks: Tensor
    length_penalty: Tensor
    temperature: Tensor
    top_p: Tensor

    @classmethod
    def of(cls, requests: Sequence[Request], searches: Searches) -> Self:
        draws = len(searches.configs) * bool(searches.temperature)
        return cls(
            asks_question=np.array([each.style.asks_question for each in requests]),
            min_characters=np.array([each.min_characters for each in requests], np.int32),
            max_characters=np.array([each.max_characters for each in requests], np.int32),
            traits=np.array([list(map(Traits.scaled, searches.traits(each))) for each in requests]),
            uniforms=np.array([_uniforms(each, draws) for each in requests]),
            openings=np.array([each.opening for each in searches.configs], np.int32),
            beams=np.array(searches.beams, np.int32),
            keep=np.array(searches.keep, np.int32),
            reranks=np.array(searches.reranks),
            length_penalty=np.array(searches.length_penalty, np.float32),
            temperature=np.array(searches.temperature, np.float32),
            top_p=np.array(searches.top_p, np.float32),
        )


def _uniforms(request: Request, draws: int) -> np.ndarray:
    seed, text = request.controls.seed, request.support.text.encode(errors="ignore")
    random = np.random.default_rng(None if seed is None else [int(seed), zlib.crc32(text)])
    return random.random((draws, MAX_CHARACTERS + 1), np.float32)
