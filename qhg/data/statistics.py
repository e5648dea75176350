"""What `prepare` reports: the paper's Table 2, question-word coverage and dropped rows."""

import dataclasses
from collections import Counter
from collections.abc import Set

from qhg.data.pairs import Pair
from qhg.text.punctuation import has_question_mark


@dataclasses.dataclass
class Statistics:
    """Totals over every split, except `distinct_words`, which counts the training split."""

    pairs: dict[str, int] = dataclasses.field(default_factory=Counter)
    dropped: dict[str, int] = dataclasses.field(default_factory=Counter)
    distinct_words: int = 0
    max_sentences: int = 0
    sentences: int = 0
    article_words: int = 0
    headline_words: int = 0
    questions: int = 0
    covered_questions: int = 0

    def add(self, split: str, pair: Pair, question_words: Set[str]) -> None:
        self.pairs[split] += 1
        self.max_sentences = max(self.max_sentences, len(pair.sentences))
        self.sentences += len(pair.sentences)
        self.article_words += pair.article_length
        self.headline_words += len(pair.headline_words)
        if has_question_mark(pair.headline):
            self.questions += 1
            self.covered_questions += not question_words.isdisjoint(pair.headline_words)

    def __str__(self) -> str:
        pairs = sum(self.pairs.values())
        covered = self.covered_questions
        coverage = f"{covered / self.questions:.1%}" if covered else "none"
        rows = [
            ("Pairs", f"{pairs:,}"),
            *((f"  {split}", f"{count:,}") for split, count in self.pairs.items()),
            ("Vocabulary #w", f"{self.distinct_words:,}"),
            ("Article: max #s", f"{self.max_sentences:,}"),
            ("Article: avg #s", f"{self.sentences / pairs:.1f}"),
            ("Article: avg #w", f"{self.article_words / pairs:.1f}"),
            ("Article sentence: avg #w", f"{self.article_words / self.sentences:.1f}"),
            ("Question headline: avg #w", f"{self.headline_words / pairs:.1f}"),
            ("Question-word coverage", coverage),
            ("Dropped rows", f"{sum(self.dropped.values()):,}"),
            *((f"  {reason}", f"{count:,}") for reason, count in self.dropped.items()),
        ]
        width = max(len(name) for name, _ in rows)
        return "\n".join(f"{name:<{width}}  {value:>9}" for name, value in rows)
