"""Finds where in the article each unit of a headline comes from."""

import collections
from collections.abc import Mapping, Sequence

import more_itertools

from qhg.text.facts.passage import Passage
from qhg.text.word_classes import WordClass

# Scores, in matched Chinese characters. A lone character does not pay for a jump; a word does.
_SKIP_IN_CLAUSE, _JUMP_IN_SENTENCE, _JUMP = 0.6, 1.1, 1.5
_FUNCTION_WORD = 0.5
# A reading that changes a fact must fit better than a sound one, not just as well.
_CHARITY = 0.35

# A path is its score, its last unit in the headline and in the article, and the path before that.
_Path = tuple[float, int, int, "_Path | None"]
_EMPTY: _Path = (0.0, -1, -1, None)


def runs(sources: Mapping[int, int]) -> list[list[int]]:
    """The headline's units, in the pieces that are copied whole."""
    return list(
        more_itertools.split_when(sources, lambda a, b: b != a + 1 or sources[b] != sources[a] + 1)
    )


class Aligner:
    """The Viterbi algorithm, in time linear in the number of places that match."""

    def __init__(self, article: Passage, weight: float, needs: Sequence[int]) -> None:
        self._article, self._needs = article, needs
        self._gains = [
            _FUNCTION_WORD if weight > 1 and word.word_class is WordClass.FUNCTION else weight
            for word in article.words
            for _ in word.units
        ]
        self._weight = weight
        self.places: dict[str, list[int]] = collections.defaultdict(list)
        for place, key in enumerate(article.keys):
            self.places[key].append(place)

    def align(self, keys: Sequence[str], keeps: Sequence[int]) -> dict[int, int]:
        """Maps the headline's units to the article's. `keeps` has the modalities of each."""
        clause_at, sentence_at = self._article.clause_at, self._article.sentence_at
        best = _EMPTY
        at_place: dict[int, _Path] = {}
        in_clause: dict[int, _Path] = {}
        in_sentence: dict[int, _Path] = {}
        for unit, key in enumerate(keys):
            paths: list[_Path] = []
            for place in self.places.get(key, ()):
                score, before = best[0] - _JUMP, best
                if path := in_sentence.get(sentence_at[place]):
                    if path[0] - _JUMP_IN_SENTENCE > score:
                        score, before = path[0] - _JUMP_IN_SENTENCE, path
                    path = in_clause.get(clause_at[place])
                    if path and path[2] < place and path[0] - _SKIP_IN_CLAUSE > score:
                        score, before = path[0] - _SKIP_IN_CLAUSE, path
                    if (path := at_place.get(place - 1)) and path[0] > score:
                        score, before = path[0], path
                score += self._gains[place]
                if self._needs[place] & ~keeps[unit]:
                    score -= _CHARITY * self._weight * self._opens_word(place)
                paths.append((score, unit, place, before))
            for path in paths:
                score, _, place, _ = path
                if score >= at_place.get(place, path)[0]:
                    at_place[place] = path
                if score >= in_clause.get(clause_at[place], path)[0]:
                    in_clause[clause_at[place]] = path
                    if score >= in_sentence.get(sentence_at[place], path)[0]:
                        in_sentence[sentence_at[place]] = path
                        if score > best[0]:
                            best = path
        sources = {}
        while best[3]:
            sources[best[1]], best = best[2], best[3]
        return dict(reversed(sources.items()))

    def _opens_word(self, place: int) -> bool:
        return self._article.word(place).units.start == place
