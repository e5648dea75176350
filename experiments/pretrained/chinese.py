"""What `zh-large` starts from and learns from."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import qhg
from experiments.bundled import corpus, invented, lead_questions, measuring, spans
from qhg.data.encoding import Example
from qhg.text.languages import CHINESE

BACKBONE = "google-bert/bert-base-chinese"
VERDICTS_FILE = Path(__file__).parent / "labels" / "zh_verdicts.tsv.gz"
# The writer learns from this many before it meets a verdict.
ARTICLES = 19_000
RANKER_ARTICLES = 599
PARTNER = {"partner": "bundled", "partner_candidates": 8}

# A piece that headlines wrote less often than this can only be copied.
_LEAST_WRITINGS = 3
# A question word may be new among a headline's first pieces; more shows that its event is unread.
_OPENING, _MOST_NEW = 8, 2


def training_articles(corpus_dir: Path) -> list[str]:
    return [*(story.article for story in corpus.training_stories(corpus_dir)), *invented.read()]


def questions(corpus_dir: Path, split: str) -> dict[str, list[str]]:
    """Articles with their headlines, shuffled."""
    is_dev = split == "dev"
    stories = (
        corpus.written_stories(corpus_dir, split) if is_dev else corpus.training_stories(corpus_dir)
    )
    found = list(lead_questions.read(story.article for story in stories).items())
    return dict(random.Random(0).sample(found, len(found)))


def later_questions(corpus_dir: Path) -> dict[str, list[str]]:
    """What keeps the writer fluent while it learns verdicts: new articles, some invented."""
    made_up = [row for row in invented.read().items() if row[1]]
    real = list(questions(corpus_dir, "train").items())[ARTICLES:]
    found = made_up + real[-2 * len(made_up) :]
    # The pass may end before the rest of the real ones, but not before the invented ones.
    return dict(random.Random(0).sample(found, len(found))) | dict(reversed(real))


def earlier_verdicts(articles: Sequence[str]) -> dict[str, spans.Rows]:
    """Those on the bundled writer's candidates."""
    return {
        article: [[CHINESE.join(each.words), each.verdict] for each in rows]
        for article, rows in measuring.read_judged(articles).items()
    }


def new_model(backbone: str, style: qhg.Style, dtype: str) -> qhg.BertHeadlineModel:
    return qhg.BertHeadlineModel(backbone, [style], dtype=dtype)


def fitted_to(model: qhg.BertHeadlineModel, examples: Sequence[Example]) -> qhg.BertHeadlineModel:
    """With only the output pieces that the examples need, which is quicker and invents less."""
    writings = Counter[int]()
    for example in examples:
        writings.update(example["headline"][example["headline_copy_ids"] == 0].tolist())
    often = sorted(piece for piece, count in writings.items() if count >= _LEAST_WRITINGS)
    outputs = [model.preprocessor.pieces[piece] for piece in often]
    return model.copy(output_pieces=outputs, dtype=model.policy)


def is_teachable(example: Example) -> bool:
    return bool((example["headline_copy_ids"][:_OPENING] == 0).sum() <= _MOST_NEW)
