"""What the ranker weighs of a candidate: its likelihood, its topic, its splices and its question.

A small model's bad headlines are mostly good phrases badly joined, which its own probabilities do
not show. So many features ask how the headline was cut from the article.
"""

import collections
import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from qhg.data.encoding import marked_words
from qhg.generation.alignment import Aligner, Clause, Piece
from qhg.generation.candidate import Candidate, character_pairs
from qhg.generation.keywords import coverage, find_keywords, heaviest, mean_chances
from qhg.text.punctuation import QUESTION_MARK
from qhg.text.question_words import QUESTION_TYPES, question_type
from qhg.text.sentences import last_clause
from qhg.text.support import Support
from qhg.text.vocabulary import Style, Vocabulary
from qhg.text.word_classes import CONTENT, NAMES, PARTICLES, has_predicate, word_class

Features = dict[str, float]

_QUOTATION = re.compile("[“「《‘『][^”」》’』]*[”」》’』]")
_TYPE_FEATURES = ["asks_" + name.lower().replace(" ", "_") for name in QUESTION_TYPES]


class FeatureExtractor:
    """Measures the candidates of one article.

    Args:
        chances: for each word and marker read, the model's chance that a headline uses it.
    """

    def __init__(
        self,
        sentences: Sequence[Sequence[str]],
        chances: Sequence[float],
        support: Support,
        style: Style,
        vocabulary: Vocabulary,
    ) -> None:
        self._aligner = Aligner(sentences)
        self._support = support
        self._style = style
        self._vocabulary = vocabulary
        self._keywords = find_keywords(sentences, vocabulary)
        self._salience = mean_chances(marked_words(sentences), chances)
        self._salient = heaviest(
            {word: each for word, each in self._salience.items() if word_class(word) in CONTENT}
        )

    def __call__(self, candidates: Sequence[Candidate]) -> list[Features]:
        rows = []
        for candidate, agreed in zip(candidates, _consensus(candidates), strict=True):
            clauses = self._aligner.clauses(candidate.words)
            rows.append(
                {"consensus": agreed}
                | _likelihood(candidate)
                | self._topic(candidate)
                | self._splices(clauses)
                | self._wording(candidate, clauses)
                | self._question(candidate, clauses)
            )
        return rows

    def _topic(self, candidate: Candidate) -> Features:
        text, words = candidate.text, candidate.words
        expected = sum(len(word) * self._salience.get(word, 0) for word in dict.fromkeys(words))
        counts = [self._aligner.count(word) for word in words if word_class(word) in CONTENT]
        return {
            "keywords": coverage(text, self._keywords),
            "top_keyword": any(word in text for word in list(self._keywords)[:1]),
            "expected_overlap": 2 * expected / (len(text) + self._style.mean_characters),
            "salient_words": coverage(text, self._salient),
            "centrality": float(np.log1p(counts or [0]).mean()),
            "unsupported_words": len(candidate.unsupported),
            "unsupported_names": sum(word_class(word) in NAMES for word in candidate.unsupported),
        }

    def _splices(self, clauses: Sequence[Clause]) -> Features:
        aligner = self._aligner
        names = "cut_question cut_ends cut_starts skips far_jumps whole_share".split()
        found: Features = dict.fromkeys(names, 0.0)
        for clause in filter(lambda clause: clause.pieces, clauses):
            words, pieces = clause.words, clause.pieces
            closes = PARTICLES.issuperset(words[pieces[-1].last + 1 :])
            cut_end = closes and bool(aligner.after(pieces[-1])) and clause.mark != "："
            found["cut_question" if clause.mark == QUESTION_MARK else "cut_ends"] += cut_end
            cut_start = bool(aligner.before(pieces[0])) and pieces[0].first == 0
            found["cut_starts"] += cut_start
            joins = list(itertools.pairwise(pieces))
            skips = sum(self._skips_within_a_clause(*join) for join in joins)
            found["skips"] += skips
            found["far_jumps"] += sum(
                aligner.sentence_at[left.end] != aligner.sentence_at[right.start]
                for left, right in joins
            )
            if skips == len(joins) and closes and not cut_end and not cut_start:
                found["whole_share"] += len(words) / sum(len(each.words) for each in clauses)
        return found

    def _skips_within_a_clause(self, left: Piece, right: Piece) -> bool:
        clause_at = self._aligner.clause_at
        return clause_at[left.end] == clause_at[right.start] and left.end < right.start

    def _wording(self, candidate: Candidate, clauses: Sequence[Clause]) -> Features:
        content = [word for word in candidate.words if word_class(word) in CONTENT]
        quotations = _QUOTATION.findall(candidate.text)
        statements = [clause for clause in clauses if clause.mark == "，"]
        length = math.log(len(candidate.text) / self._style.mean_characters)
        return {
            "repeats": len(content) - len(set(content)),
            "new_quotations": sum(not self._support.holds(each[1:]) for each in quotations),
            "verbless_clauses": sum(not has_predicate(clause.words) for clause in statements),
            "clauses": len(clauses),
            "length": length,
            "length_error": length**2,
        }

    def _question(self, candidate: Candidate, clauses: Sequence[Clause]) -> Features:
        """Measures the last clause."""
        if not self._style.asks_question or not clauses:
            return {}
        vocabulary, holds, words = self._vocabulary, self._support.holds, clauses[-1].words
        asking = {word for word in words if vocabulary.word_id(word) in vocabulary.question_ids}
        stated = "".join(word for word in words if word not in asking)
        asked = question_type(words)
        return {
            **{name: asked == place for place, name in enumerate(_TYPE_FEATURES)},
            "articles_own_question": holds("".join(words[-3:]) + QUESTION_MARK),
            "keyword_in_question": any(word in stated for word in self._keywords),
            "no_question_word": not asking,
            "two_question_words": len(asking) > 1,
            "questions_a_stated_fact": QUESTION_TYPES[asked] == "Whether" and holds(stated),
            "question_length": math.log(len("".join(words))),
            "new_joins_in_question": sum(not holds(a + b) for a, b in itertools.pairwise(words)),
            "stock_ending": math.log(vocabulary.stock_endings.get(last_clause(candidate.text), 1)),
        }


def _consensus(candidates: Sequence[Candidate]) -> list[float]:
    """The F score of each candidate's character pairs against those of the average candidate."""
    pairs = [set(character_pairs(candidate.text)) for candidate in candidates]
    counts = collections.Counter(itertools.chain(*pairs))
    total = counts.total()
    return [
        2 * sum(counts[pair] for pair in own) / max(len(own) * len(pairs) + total, 1)
        for own in pairs
    ]


def _likelihood(candidate: Candidate) -> Features:
    scores = candidate.log_probabilities
    return {
        "log_probability": sum(scores),
        "mean_log_probability": float(np.mean(scores)),
        "least_log_probability": min(scores),
        "first_log_probability": scores[0],
        "last_log_probability": sum(scores[-3:-1]),
        "type_left_open": math.isnan(candidate.traits.question_type),
    }
