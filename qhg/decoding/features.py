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

from qhg.decoding.alignment import Aligner, Clause
from qhg.decoding.candidate import Candidate, character_pairs
from qhg.decoding.faithfulness import Evidence
from qhg.decoding.keywords import coverage
from qhg.decoding.quotations import Quotation, Quote
from qhg.text.punctuation import CLAUSE_MARKS, QUESTION_MARK
from qhg.text.sentences import last_clause
from qhg.text.vocabulary import Style, Vocabulary
from qhg.text.word_classes import (
    CONTENT,
    LEANING,
    NAMES,
    NOUNS,
    PARTICLES,
    WordClass,
    has_predicate,
    word_class,
)

Features = dict[str, float]

_NEED_A_VERB = frozenset("如何 怎么 怎样 为何 为什么 为啥 何以 能否 是否 会不会 能不能".split())
_ASKS = {
    "asks_who": re.compile("谁"),
    "asks_what_it_is": re.compile("是什么|是啥"),
    "asks_why": re.compile("为何|为什么|为啥|何以|凭什么"),
    "asks_whether": re.compile("能否|是否|(.)[不没]\\1"),
    "asks_which": re.compile("哪"),
    "asks_how": re.compile("如何|怎"),
    "asks_how_much": re.compile("多[少大远久难强高]|几"),
    "asks_the_reader": re.compile("你"),
    "asks_with_ne": re.compile("呢"),
}
_NEGATIONS = "不没未无非"
_QUOTATION = re.compile("[“「《‘『][^”」》’』]*[”」》’』]")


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
        self._salient = dict(
            sorted(
                ((w, p) for w, p in salience.items() if word_class(w) in CONTENT),
                key=lambda item: -item[1],
            )[:6]
        )
        self._quotations = quotations

    def measure(self, candidates: Sequence[Candidate]) -> list[Features]:
        rows = []
        for candidate, agreed in zip(candidates, _consensus(candidates), strict=True):
            clauses = self._aligner.clauses(candidate.words)
            rows.append(
                {"consensus": agreed}
                | _likelihood(candidate)
                | self._topic(candidate, clauses)
                | self._seams(clauses)
                | self._wording(candidate, clauses)
                | self._question(candidate, clauses)
            )
        return rows

    def _topic(self, candidate: Candidate, clauses: Sequence[Clause]) -> Features:
        keywords = self._keywords
        opening = "".join(clauses[0].words) if clauses else ""
        return {
            "keywords": coverage(candidate.text, keywords),
            "top_keyword": any(word in candidate.text for word in list(keywords)[:1]),
            "opens_on_keyword": any(word in opening for word in list(keywords)[:3]),
            "expected_overlap": 2
            * sum(len(word) * self._salience.get(word, 0) for word in set(candidate.words))
            / (len(candidate.text) + self._style.mean_characters),
            "salient_words": coverage(candidate.text, self._salient)
            / (sum(self._salient.values()) or 1),
            "most_salient_word": any(word in candidate.text for word in list(self._salient)[:1]),
            "centrality": float(
                np.mean(
                    [
                        math.log1p(self._aligner.count(w))
                        for w in candidate.words
                        if word_class(w) in CONTENT
                    ]
                    or [0]
                )
            ),
            "opens_sentence": bool(clauses and clauses[0].pieces)
            and self._aligner.words[clauses[0].pieces[0].start - 1] in "。？！",
            "opens_on_name": bool(clauses) and word_class(clauses[0].words[0]) in NAMES,
            "opens_on_verb": bool(clauses)
            and word_class(clauses[0].words[0])
            in (WordClass.VERB, WordClass.ADVERB, WordClass.FUNCTION),
            "unsupported_words": len(candidate.unsupported),
            "unsupported_names": sum(word_class(word) in NAMES for word in candidate.unsupported),
        }

    def _seams(self, clauses: Sequence[Clause]) -> Features:
        aligner = self._aligner
        found = dict.fromkeys(
            "cut_ends cut_question cut_starts skips jumps far_jumps whole_share lone_numbers skipped_verbs dropped_negations".split(),
            0.0,
        )
        for clause in filter(lambda clause: clause.pieces, clauses):
            words, pieces = clause.words, clause.pieces
            closes = PARTICLES.issuperset(words[pieces[-1].last + 1 :])
            cut_end = closes and bool(aligner.after(pieces[-1])) and clause.mark != "："
            found["cut_question" if clause.mark == QUESTION_MARK else "cut_ends"] += cut_end
            before = aligner.before(pieces[0])
            cut_start = bool(before) and before not in LEANING and pieces[0].first == 0
            found["cut_starts"] += cut_start
            one_source = True
            for left, right in itertools.pairwise(pieces):
                if (
                    aligner.clause_at[left.end] == aligner.clause_at[right.start]
                    and left.end < right.start
                ):
                    skipped = aligner.words[left.end + 1 : right.start]
                    found["skips"] += 1
                    found["skipped_verbs"] += (
                        has_predicate(skipped) and right.first == left.last + 1
                    )
                    found["dropped_negations"] += any(
                        word[0] in _NEGATIONS and word not in words for word in skipped
                    )
                    continue
                one_source = False
                apart = aligner.sentence_at[left.end] != aligner.sentence_at[right.start]
                found["far_jumps" if apart else "jumps"] += 1
            if one_source and closes and not cut_end and not cut_start:
                found["whole_share"] += len(words) / sum(len(each.words) for each in clauses)
            found["lone_numbers"] += sum(
                word_class(words[piece.first]) == WordClass.NUMBER and piece.last - piece.first < 2
                for piece in pieces
            )
        return found

    def _wording(self, candidate: Candidate, clauses: Sequence[Clause]) -> Features:
        words = candidate.words
        content = [word for word in words if word_class(word) in CONTENT]
        quotations = _QUOTATION.findall(candidate.text)
        statements = [clause for clause in clauses if clause.mark == "，"]
        return {
            "repeats": len(content) - len(set(content)),
            "leaning_words": sum(word in LEANING for word in words),
            "quotations": len(quotations),
            "new_quotations": sum(not self._evidence.holds(each[1:]) for each in quotations),
            "verbless_clauses": sum(not has_predicate(clause.words) for clause in statements),
            "extra_clauses": max(len(clauses) - 2, 0),
            "colon": any(clause.mark == "：" for clause in clauses),
            "new_joins": sum(
                not self._evidence.holds(a + b)
                for clause in clauses[:-1]
                for a, b in itertools.pairwise(clause.words)
            ),
            "list_marks": words.count("、"),
            "first_sentence": math.log1p(
                min(
                    (self._aligner.sentence_at[p.start] for c in clauses for p in c.pieces),
                    default=0,
                )
            ),
            "length_error_squared": math.log(len(candidate.text) / self._style.mean_characters)
            ** 2,
            "length": math.log(len(candidate.text) / self._style.mean_characters),
            "one_clause": len(clauses) == 1,
            "length_error": abs(math.log(len(candidate.text) / self._style.mean_characters)),
        }

    def _question(self, candidate: Candidate, clauses: Sequence[Clause]) -> Features:
        if not self._style.asks_question or not clauses:
            return {}
        vocabulary, (words, _, pieces) = self._vocabulary, clauses[-1]
        asking = [word for word in words if vocabulary.word_id(word) in vocabulary.question_ids]
        stock_count = vocabulary.stock_endings.get(last_clause(candidate.text), 1)
        by_particle = asking == ["吗"]
        adverbial = next((at for at, word in enumerate(words) if word in _NEED_A_VERB), None)
        joins = [self._evidence.holds(left + right) for left, right in itertools.pairwise(words)]
        ends_in_noun = [word_class(word) in NOUNS for word in words if word not in PARTICLES][
            -1:
        ] == [True]
        text = "".join(words)
        borrowed = len(words) > 2 and self._evidence.holds("".join(words[-3:]) + QUESTION_MARK)
        return {name: not borrowed and bool(sign.search(text)) for name, sign in _ASKS.items()} | {
            "keyword_in_question": any(word in text for word in list(self._keywords)[:2]),
            "new_question_words": sum(not self._evidence.holds(word) for word in asking)
            * (stock_count == 1),
            "half_a_choice": bool(re.search("还是|究竟是", candidate.text))
            and not re.search("(?<!还)是.+还是", candidate.text),
            "bare_ending": not borrowed
            and stock_count == 1
            and bool(re.search("(?:如何|哪些|为何|是谁|是什么|在哪)$", text)),
            "short_question": len(clauses) > 1 and stock_count == 1 and len(text) < 6,
            "no_question_word": not asking,
            "particle_question": by_particle,
            "verbless_question": (by_particle or not asking) and not has_predicate(words),
            "tacked_on_question": bool(asking)
            and len(words) > 3
            and words[-1] in asking
            and not by_particle,
            "two_question_words": len(set(asking) - {"到底", "究竟", "呢"}) > 1,
            "articles_own_question": len(words) > 2
            and self._evidence.holds("".join(words[-3:]) + QUESTION_MARK),
            "how_without_verb": adverbial is not None and not has_predicate(words[adverbial + 1 :]),
            "new_joins_in_question": 0 if stock_count > 1 else joins.count(False),
            "ends_on_cut_noun": ends_in_noun
            and bool(pieces)
            and bool(self._aligner.after(pieces[-1])),
            "particle_after_noun": ends_in_noun and words[-1] in PARTICLES and not joins[-1],
            "question_from_question": bool(pieces) and self._aligner.is_in_question(pieces[-1]),
            "whole_own_question": len(words) > 2
            and self._evidence.holds("".join(words) + QUESTION_MARK),
            "stock_tail": stock_count == 1
            and any(
                "".join(words[-n:]) in vocabulary.stock_endings and not joins[-n]
                for n in range(1, min(len(words), 4))
            ),
            "ends_in_quotation": bool(_QUOTATION.search(candidate.text))
            and candidate.text.rstrip("？吗了")[-1:] in "”」》",
            "two_questions": candidate.text.count(QUESTION_MARK) > 1,
            "quoted_question": (Quote.QUESTION, candidate.words) in self._quotations,
            "quoted_lead": any(
                kind == Quote.LEAD and candidate.words[: len(lead)] == lead
                for kind, lead in self._quotations
            ),
            "known_ending": stock_count > 1,
            "stock_ending": math.log(stock_count),
            "question_words": min(len(words), 12) / 6,
        }


def _consensus(candidates: Sequence[Candidate]) -> list[float]:
    """The F score of each candidate's character pairs against those of the average candidate."""
    pairs = [set(character_pairs(candidate.text)) for candidate in candidates]
    counts = collections.Counter(itertools.chain(*pairs))
    return [
        2 * sum(counts[pair] for pair in own) / max(len(own) * len(pairs) + counts.total(), 1)
        for own in pairs
    ]


def _likelihood(candidate: Candidate) -> Features:
    scores = candidate.log_probabilities
    at_marks = [s for word, s in zip(candidate.words, scores, strict=False) if word in CLAUSE_MARKS]
    return {
        "mean_log_probability": float(np.mean(scores)),
        "least_log_probability": min(scores[1:]),
        "first_log_probability": scores[0],
        "mark_log_probability": sum(at_marks),
        "last_log_probability": sum(scores[-3:-1]),
    }
