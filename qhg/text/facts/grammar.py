"""What a language must tell the check. Patterns are matched against lower-case text."""

import dataclasses
import enum
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from re import Pattern
from typing import NamedTuple

# Units that the rules know by name.
CALENDAR, TENTHS = frozenset({"year", "month", "date"}), "tenths"


class Modality(enum.IntFlag):
    """The ways in which a text mentions a claim without stating it."""

    NEGATED = enum.auto()
    DENIED = enum.auto()
    POSSIBLE = enum.auto()
    ALLEGED = enum.auto()
    PLANNED = enum.auto()
    CONDITIONAL = enum.auto()


class Reach(enum.Enum):
    """Where a cue's claim lies."""

    PREDICATE = enum.auto()  # The next one: "has not won".
    CLAUSE = enum.auto()  # The rest of the clause: "denied that".
    SENTENCE = enum.auto()  # The rest of the sentence: "rumour has it".
    AROUND = enum.auto()  # The whole sentence, less what contrasts with it: "if".
    BACK = enum.auto()  # Earlier in the clause or, failing that, before it: "is untrue".
    EARLIER = enum.auto()  # The sentences before it, whatever its own clause says: "a hoax".


class Cue(NamedTuple):
    """`before_verb` is for a word that is a cue only between a subject and its verb."""

    modality: Modality
    reach: Reach
    pattern: Pattern[str]
    before_verb: bool = False


@dataclasses.dataclass(frozen=True)
class Numerals:
    """How quantities and dates are written.

    Attributes:
        quantity: has the groups `sign`, `low`, `low_scale`, `high`, `high_scale` and `unit`, of
            which only `low` must match. A group `currency` is a unit before the number.
        value: reads a number or a scale; None if it is no definite number.
        units: each spelling's unit. Counting words that can replace each other share one.
        idioms: numbers that a headline may use freely.
        date: has groups whose names start with `year`, `month` and `day`.
        rise, fall: words of change.
        asks_change: finds a question that takes a rise or a fall, group 1, for granted.
        by, to: end the text before an amount of change, and before the level that it reaches.
        moves: tells "from 3 to 5", which is no range.
        over, under, about, ceiling: bounds, matched around a quantity that is replaced by "#".
    """

    quantity: Pattern[str]
    value: Callable[[str], Decimal | None]
    units: Mapping[str, str]
    idioms: Pattern[str]
    date: Pattern[str]
    moves: Pattern[str]
    rise: Pattern[str]
    fall: Pattern[str]
    asks_change: Pattern[str]
    by: Pattern[str]
    to: Pattern[str]
    over: Pattern[str]
    under: Pattern[str]
    about: Pattern[str]
    ceiling: Pattern[str]


@dataclasses.dataclass(frozen=True)
class Parties:
    """How people, bodies and things are named.

    Attributes:
        name: finds names by their form; it has no groups.
        is_name, is_person: whether a word surely is one.
        may_be_name: a looser test.
        is_agent: whether a subject's words name a person or a body.
        is_one_name, is_one_foreign_name: whether two words are the halves of such a name.
        in_name: whether a verb, with the word after it, is only part of a name.
        endings: the last words of bodies' names.
        trades: such words that are more often common nouns.
        party: finds a common noun for someone who can act.
        generic: nouns that may stand for any party named before.
        pronoun: matches a word that points at one.
        subject_ends: words besides verbs that end a subject.
        articles: words that open a description, and not a name: "the", or the 有 of 有网友.
        linkers: words that join a description to the noun after it.
        summaries: nouns that only sum up their description, and so may be dropped.
        towards: words that bring in the one to whom a deed is done.
        passive: words that bring in the doer of a passive verb.
        speech: verbs of speech.
        member: matches, after a name, a person or a branch that belongs to it, as group 1.
        he, she: find those pronouns.
    """

    name: Pattern[str]
    is_name: Callable[[str], bool]
    is_person: Callable[[str], bool]
    may_be_name: Callable[[str], bool]
    is_agent: Callable[[Sequence[str]], bool]
    is_one_name: Callable[[str, str], bool]
    is_one_foreign_name: Callable[[str, str], bool]
    in_name: Callable[[str, str], bool]
    endings: frozenset[str]
    trades: frozenset[str]
    party: Pattern[str]
    generic: frozenset[str]
    pronoun: Pattern[str]
    subject_ends: frozenset[str]
    articles: frozenset[str]
    linkers: frozenset[str]
    summaries: frozenset[str]
    towards: frozenset[str]
    passive: frozenset[str]
    speech: frozenset[str]
    member: Pattern[str]
    he: Pattern[str]
    she: Pattern[str]


@dataclasses.dataclass(frozen=True)
class Grammar:
    """A language's cue words.

    Attributes:
        split: a word's units of alignment, each with its length in the text.
        weight: what a content word's unit counts for, in Chinese characters.
        is_verb: judges a word with the words before and after it.
        joints: words that open a clause without a comma.
        contrasts: those of them that end the reach of a hedge or a denial.
        continuations: words that open a clause with more of the same predicate.
        fillers: words between a cue and its predicate.
        prepositions: words that put a phrase between a cue and its predicate.
        cues: what marks a claim in an article.
        keeps: what keeps each modality in a headline. It is wider than the cues: "fails to" keeps
            "did not".
        source: opens a claim that a later sentence may deny.
        anaphor: points back at a claim.
        relay: finds that a sentence only reports the spread of the one before.
        negator: a headline's plain negation.
        question: question words, which come from no article.
        open_question: matches the part of a headline that is asked about and not presupposed.
        subjectless: matches a headline's clause that takes its subject from the one before.
        consequence: marks a clause as what follows from a condition.
        refutes_its_opening: finds an article whose first sentence is a rumour, by no one cue.
    """

    split: Callable[[str], Sequence[tuple[str, int]]]
    weight: float
    is_verb: Callable[[str, str, str], bool]
    joints: frozenset[str]
    contrasts: frozenset[str]
    continuations: frozenset[str]
    fillers: frozenset[str]
    prepositions: frozenset[str]
    cues: Sequence[Cue]
    keeps: Mapping[Modality, Pattern[str]]
    source: Pattern[str]
    anaphor: Pattern[str]
    relay: Pattern[str]
    negator: Pattern[str]
    question: Pattern[str]
    open_question: Pattern[str]
    subjectless: Pattern[str]
    consequence: Pattern[str]
    parties: Parties
    numerals: Numerals
    refutes_its_opening: Callable[[str], bool] = lambda article: False
