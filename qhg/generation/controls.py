"""What a user can ask of a headline."""

import dataclasses
import math
import re
from collections.abc import Sequence

from qhg.errors import InputError
from qhg.text.cleaning import paragraphs, plain
from qhg.text.folding import fold
from qhg.text.punctuation import is_balanced

DEFAULT_BATCH_SIZE = 32

MAX_CHARACTERS = 200
MAX_CANDIDATES = 50
MAX_BEAM_SIZE = 100
MAX_PHRASE_CHARACTERS = 1000
MAX_LENGTH_PENALTY = 10


@dataclasses.dataclass(frozen=True)
class Controls:
    """The keyword arguments of `generate`, `candidates` and `explain`.

    Attributes:
        prefix: the headline's opening.
        must_include: words or phrases of the article that it must hold.
        must_exclude: what it must not hold, even within a word, in any letter case.
        max_characters: its greatest length, counting punctuation and spaces.
        beam_size: hypotheses kept in each search; 1 is greedy.
        length_penalty: a hypothesis scores its log probability / length ** length_penalty.
        rerank: runs several searches and orders their results by a learnt ranker. False gives one
            plain search's n-best. By default, on for a Chinese copying model, and for the
            questions of a model that has a critic.
        min_characters: its least length.
        temperature: above 0, words are drawn at random, from probabilities raised to the power
            1 / temperature. There is then no beam.
        top_p: draws only from the likeliest words that make up this share. Below 1, it turns
            sampling on.
        seed: makes the draws repeatable.
    """

    prefix: str = ""
    must_include: Sequence[str] = ()
    must_exclude: Sequence[str] = ()
    max_characters: int | None = None
    beam_size: int = 4
    length_penalty: float = 1.0
    rerank: bool | None = None
    min_characters: int | None = None
    temperature: float | None = None
    top_p: float = 1.0
    seed: int | None = None

    def __post_init__(self) -> None:
        # Only what every language cleans. A `Request` then spells them as its article's does.
        object.__setattr__(self, "prefix", "".join(_phrases(self.prefix)))
        object.__setattr__(self, "must_include", _phrases(self.must_include))
        object.__setattr__(self, "must_exclude", _phrases(self.must_exclude))
        if self.max_characters is not None:
            check_range("max_characters", self.max_characters, 2, MAX_CHARACTERS)
        if self.min_characters is not None:
            most = self.max_characters or MAX_CHARACTERS
            check_range("min_characters", self.min_characters, 0, most)
        if not 0 <= (self.temperature or 0) < math.inf:
            raise InputError(f"temperature must be 0 or more, not {self.temperature}.")
        if not 0 < self.top_p <= 1:
            raise InputError(f"top_p must be above 0 and at most 1, not {self.top_p}.")
        if self.seed is not None:
            check_range("seed", self.seed, 0, 2**63 - 1)
        check_range("beam_size", self.beam_size, 1, MAX_BEAM_SIZE)
        if not 0 <= self.length_penalty <= MAX_LENGTH_PENALTY:
            raise InputError(
                f"length_penalty must be from 0 to {MAX_LENGTH_PENALTY}, not {self.length_penalty}."
            )
        if sum(map(len, self.must_exclude)) > MAX_PHRASE_CHARACTERS:
            raise InputError(f"must_exclude may hold {MAX_PHRASE_CHARACTERS} characters in all.")
        if len(self.prefix) + sum(map(len, self.must_include)) >= MAX_CHARACTERS:
            raise InputError(f"prefix and must_include must be under {MAX_CHARACTERS} characters.")
        for phrase in self.must_include:
            if not is_balanced(phrase):
                raise InputError(f"must_include has an unmatched quote or bracket in {phrase!r}.")
        if not is_balanced(self.prefix, may_stay_open=True):
            raise InputError(f"prefix has an unmatched quote or bracket: {self.prefix!r}.")
        for wanted in (self.prefix, *self.must_include):
            for unwanted in self.must_exclude:
                if fold(unwanted) in fold(wanted):
                    raise InputError(f"{wanted!r} is required, but {unwanted!r} is excluded.")

    @property
    def sampling_temperature(self) -> float:
        """0 for beam search."""
        return float(self.top_p < 1 if self.temperature is None else self.temperature)


def check_range(name: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high or value != int(value):
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value}.")


def _phrases(given: str | Sequence[str] | None) -> tuple[str, ...]:
    listed = [given] if isinstance(given, str) else given or ()
    cleaned = (" ".join(paragraphs(plain(re.sub(r"\s", " ", phrase)))) for phrase in listed)
    return tuple(dict.fromkeys(phrase for phrase in cleaned if phrase))
