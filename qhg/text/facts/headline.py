"""Reads what a headline asks, and what it qualifies."""

from collections.abc import Mapping
from typing import NamedTuple

from qhg.text.facts.grammar import Grammar, Modality
from qhg.text.facts.passage import Passage
from qhg.text.languages import Language
from qhg.text.word_classes import NOUNS, WordClass

_EVERY = sum(Modality)
_LISTED_NOUNS = NOUNS - {WordClass.UNLISTED}
_WHOLE_HEADLINE = (Modality.DENIED, Modality.CONDITIONAL)


class Mark(NamedTuple):
    modality: Modality
    cue: range
    reach: range


class Headline(Passage):
    """Question words come from no article, so their keys are blank.

    Attributes:
        asked: the units that it asks about without presupposing them.
        marks: its own negations, hedges and conditions.
        keeps: for each unit, the modalities that either gives it.
    """

    def __init__(self, text: str, language: Language, grammar: Grammar) -> None:
        super().__init__(text, language, grammar)
        for question in self.find(grammar.question):
            self.keys[question.start : question.stop] = [""] * len(question)
        self.asked = {unit for units in self.find(grammar.open_question) for unit in units}
        self.keeps = [_EVERY * (unit in self.asked) for unit in range(len(self.keys))]
        self.marks: list[Mark] = []
        for modality, pattern in grammar.keeps.items():
            for cue in self.find(pattern):
                word = self.word(cue.start)
                within = len(word.units) > len(cue) and word.word_class in _LISTED_NOUNS
                if (
                    within
                    and not word.is_verb
                    and not grammar.negator.match(self.text, self.starts[cue.start])
                ):
                    continue  # The 非 of 非洲.
                whole = modality in _WHOLE_HEADLINE
                reach = range(len(self.keys)) if whole else self.clause(cue.start)
                if (
                    modality is Modality.DENIED
                ):  # In 网传甲涨价，乙为何停业, 停业 is taken for granted.
                    later = (at.start for at in self.find(grammar.subjectless))
                    reach = range(next((at for at in later if at >= cue.stop), reach.stop))
                self.marks.append(Mark(modality, cue, reach))
                for unit in reach:
                    self.keeps[unit] |= int(modality)

    def copied(self, clause: range, sources: Mapping[int, int]) -> list[int]:
        """Where the clause's content comes from; empty unless all of it is the article's."""
        units = list(filter(self.is_content, clause))
        return [sources[unit] for unit in units] if sources.keys() >= set(units) else []
