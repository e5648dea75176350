"""What can be measured of a candidate: its likelihood, its topic, its seams and its question.

A small model's bad headlines are mostly good phrases badly joined, which its own probabilities do
not show. So most features ask how the headline was cut from the article.
"""

import collections
import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from qhg.decoding.alignment import Aligner, Clause, Piece
from qhg.decoding.candidate import Candidate, character_pairs
from qhg.decoding.faithfulness import Evidence
from qhg.decoding.keywords import coverage, heaviest
from qhg.decoding.quotations import Quotation, Quote
from qhg.text.punctuation import CLAUSE_MARKS, QUESTION_MARK
from qhg.text.sentences import last_clause
from qhg.text.vocabulary import Style, Vocabulary
from qhg.text.word_classes import (
    CONTENT,
    LEANING,
    NAMES,
    PARTICLES,
    WordClass,
    has_predicate,
    word_class,
)

Features = dict[str, float]

_NEGATIONS = "不没未无非"
_QUOTATION = re.compile("[“「《‘『][^”」》’』]*[”」》’』]")
_BARE_ENDING = re.compile("(?:如何|哪些|为何|是谁|是什么|在哪)$")
_OPENS_A_CHOICE = re.compile("还是|究竟是")
_WHOLE_CHOICE = re.compile("(?<!还)是.+还是")
_CHEERFUL = re.compile("期待|亮点|看点")
_BAD_NEWS = re.compile("逝|去世|离世|死|亡|遇难|遇害|事故|失联|受伤")
_INTENSIFIERS = frozenset({"到底", "究竟", "呢"})
_SURE = math.log(0.9)


class Measurer:
    """Measures the candidates of one article."""

    def __init__(
        self,
        sentences: Sequence[Sequence[str]],
        evidence: Evidence,
        style: Style,
        vocabulary: Vocabulary,
        keywords: dict[str, float],
        salience: dict[str, float],
        quotations: Sequence[Quotation],
    ) -> None:
        self._aligner = Aligner(sentences)
        self._evidence = evidence
        self._style = style
        self._vocabulary = vocabulary
        self._keywords = keywords
        self._salience = salience
        self._salient = heaviest(
            {word: chance for word, chance in salience.items() if word_class(word) in CONTENT}
        )
        self._quotations = quotations

    def measure(self, candidates: Sequence[Candidate]) -> list[Features]:
        rows = []
        shared = zip(_consensus(candidates), _overruling(candidates), strict=True)
        for candidate, (agreed, overrules) in zip(candidates, shared, strict=True):
            clauses = self._aligner.clauses(candidate.words)
            rows.append(
                {"consensus": agreed, "overrules_the_model": overrules}
                | _likelihood(candidate)
                | self._topic(candidate)
                | self._seams(clauses)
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

    def _seams(self, clauses: Sequence[Clause]) -> Features:
        aligner = self._aligner
        found: Features = collections.defaultdict(float)
        for clause in filter(lambda clause: clause.pieces, clauses):
            words, pieces = clause.words, clause.pieces
            closes = PARTICLES.issuperset(words[pieces[-1].last + 1 :])
            cut_end = closes and bool(aligner.after(pieces[-1])) and clause.mark != "："
            found["cut_question" if clause.mark == QUESTION_MARK else "cut_ends"] += cut_end
            before = aligner.before(pieces[0])
            cut_start = bool(before) and before not in LEANING and pieces[0].first == 0
            found["cut_starts"] += cut_start
            joins = list(itertools.pairwise(pieces))
            skips = [skipped for join in joins if (skipped := self._skipped(*join)) is not None]
            found["skips"] += len(skips)
            found["dropped_negations"] += sum(
                any(word[0] in _NEGATIONS and word not in words for word in skipped)
                for skipped in skips
            )
            found["far_jumps"] += sum(
                aligner.sentence_at[left.end] != aligner.sentence_at[right.start]
                for left, right in joins
            )
            if len(skips) == len(joins) and closes and not cut_end and not cut_start:
                found["whole_share"] += len(words) / sum(len(each.words) for each in clauses)
            found["lone_numbers"] += sum(
                word_class(words[piece.first]) == WordClass.NUMBER and piece.last - piece.first < 2
                for piece in pieces
            )
            if clause is clauses[0]:
                found["opens_sentence"] = aligner.words[pieces[0].start - 1] in "。？！"
        return found

    def _skipped(self, left: Piece, right: Piece) -> list[str] | None:
        """The words between two pieces that follow one another in one clause of the article."""
        clause_at = self._aligner.clause_at
        if clause_at[left.end] != clause_at[right.start] or left.end >= right.start:
            return None
        return self._aligner.words[left.end + 1 : right.start]

    def _wording(self, candidate: Candidate, clauses: Sequence[Clause]) -> Features:
        words = candidate.words
        content = [word for word in words if word_class(word) in CONTENT]
        quotations = _QUOTATION.findall(candidate.text)
        statements = [clause for clause in clauses if clause.mark == "，"]
        length = math.log(len(candidate.text) / self._style.mean_characters)
        return {
            "repeats": len(content) - len(set(content)),
            "leaning_words": sum(word in LEANING for word in words),
            "new_quotations": sum(not self._evidence.holds(each[1:]) for each in quotations),
            "verbless_clauses": sum(not has_predicate(clause.words) for clause in statements),
            "extra_clauses": max(len(clauses) - 2, 0),
            "length": length,
            "length_error": length**2,
        }

    def _question(self, candidate: Candidate, clauses: Sequence[Clause]) -> Features:
        """Measures the last clause. It is borrowed if the article ends a question the same way."""
        if not self._style.asks_question or not clauses:
            return {}
        vocabulary, holds, words = self._vocabulary, self._evidence.holds, clauses[-1].words
        text = "".join(words)
        asking = [word for word in words if vocabulary.word_id(word) in vocabulary.question_ids]
        by_particle = asking == ["吗"]
        yes_or_no = by_particle or not asking
        stock_count = vocabulary.stock_endings.get(last_clause(candidate.text), 1)
        is_new = stock_count == 1
        borrowed = len(words) > 2 and holds("".join(words[-3:]) + QUESTION_MARK)
        joins = [holds(left + right) for left, right in itertools.pairwise(words)]
        stock_tail = any(
            "".join(words[-n:]) in vocabulary.stock_endings and not joins[-n]
            for n in range(1, min(len(words), 4))
        )
        return {
            "articles_own_question": borrowed,
            "quoted_question": (Quote.QUESTION, candidate.words) in self._quotations,
            "keyword_in_question": any(word in text for word in list(self._keywords)[:2]),
            "asks_who": not borrowed and "谁" in text,
            "cheers_bad_news": bool(_CHEERFUL.search(text) and _BAD_NEWS.search(candidate.text)),
            "half_a_choice": bool(_OPENS_A_CHOICE.search(candidate.text))
            and not _WHOLE_CHOICE.search(candidate.text),
            "bare_ending": is_new and not borrowed and bool(_BARE_ENDING.search(text)),
            "no_question_word": not asking and not borrowed,
            "questions_a_stated_fact": yes_or_no and not borrowed and holds(text.rstrip("吗")),
            "particle_question": by_particle,
            "verbless_question": yes_or_no and not has_predicate(words),
            "two_question_words": len(set(asking) - _INTENSIFIERS) > 1,
            "two_questions": candidate.text.count(QUESTION_MARK) > 1,
            "new_joins_in_question": is_new * joins.count(False),
            "stock_tail": is_new and stock_tail,
            "known_ending": not is_new,
            "stock_ending": math.log(stock_count),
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


def _overruling(candidates: Sequence[Candidate]) -> list[bool]:
    """Whether each turns away where the model is sure of a word, such as a house style's opening.

    A word is sure if another candidate, alike up to there, found it so.
    """
    sure = collections.defaultdict(set)
    for each in candidates:
        for at, score in enumerate(each.log_probabilities):
            if score > _SURE:
                sure[tuple(each.words[:at])].add(tuple(each.words[: at + 1]))
    return [
        any(
            (expected := sure.get(tuple(each.words[:at])))
            and tuple(each.words[: at + 1]) not in expected
            for at in range(len(each.log_probabilities))
        )
        for each in candidates
    ]


def _likelihood(candidate: Candidate) -> Features:
    scores = candidate.log_probabilities
    at_marks = [s for word, s in zip(candidate.words, scores, strict=False) if word in CLAUSE_MARKS]
    return {
        "mean_log_probability": float(np.mean(scores)),
        "first_log_probability": scores[0],
        "mark_log_probability": sum(at_marks),
        "last_log_probability": sum(scores[-3:-1]),
    }
