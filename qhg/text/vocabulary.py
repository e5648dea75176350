"""The words that a model knows: markers, then question words, then generic words."""

import dataclasses
import functools
import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self

from qhg.errors import InputError
from qhg.text.english import Casing
from qhg.text.languages import CHINESE, ENGLISH, Language, find_language
from qhg.text.punctuation import NUMBER, has_question_mark
from qhg.text.segmentation import SEGMENTER
from qhg.text.sentences import last_clause

MARKERS = ("<pad>", "<UNK>", "<eos>", "<eod>")
PAD_ID, UNK_ID, EOS_ID, EOD_ID = range(len(MARKERS))
# Where a headline's word can come from: either part of the vocabulary, or the article.
SIDES = ("question", "generic", "copy")
UNLABELLED_STYLE = "default"

_QUESTION_STYLE_SHARE = 0.8
_HABIT_SHARE = 0.01
_HABIT_MIN_COUNT = 3
_STOCK_ENDING_MIN_COUNT = 5
_ARTICLES_FOR_CASE = 20_000
_STOCK_ENDING_MAX_CHARACTERS = 12


def mask_digits(word: str) -> str:
    """The vocabulary's spelling of a word: each number is "#" (section 5.2)."""
    return NUMBER.sub("#", word)


@functools.lru_cache(maxsize=1000)
def style_key(label: str) -> str:
    """Labels that differ only in case, width or a closing full stop are one style."""
    return unicodedata.normalize("NFKC", str(label)).casefold().strip().rstrip(".。")


@dataclasses.dataclass(frozen=True)
class Style:
    """A label from the corpus, with what its training headlines are like."""

    name: str
    pairs: int
    asks_question: bool
    mean_characters: float


@dataclasses.dataclass(frozen=True, repr=False)
class Vocabulary:
    """Words by id, with their counts in the training split.

    Attributes:
        words: the markers, `question_size` question words, then generic words, commonest first.
        article_counts: how many training articles hold each word.
        headline_counts: how many training headlines hold it.
        novel_counts: how many hold it although their article does not.
        stock_endings: last clauses that many headlines share, with their counts.
        spellings: for English, each word as it is usually written, or "" where that is not known.
    """

    words: Sequence[str]
    question_size: int
    article_counts: Sequence[int]
    headline_counts: Sequence[int]
    novel_counts: Sequence[int]
    styles: Sequence[Style]
    default_style: str
    stock_endings: dict[str, int]
    language: str = "zh"
    segmenter: str = SEGMENTER
    spellings: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"Vocabulary({len(self):,} words, styles={self.style_names})"

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}

    @property
    def text(self) -> Language:
        return find_language(self.language)

    @functools.cached_property
    def usual_spellings(self) -> dict[str, str]:
        return dict(zip(self.words, self.spellings, strict=False))

    @functools.cached_property
    def fingerprint(self) -> str:
        """Differs between any two vocabularies that number words or styles differently."""
        listing = "\n".join([*self.words, *self.style_names])
        return hashlib.sha256(listing.encode()).hexdigest()[:12]

    @property
    def question_ids(self) -> range:
        return range(len(MARKERS), len(MARKERS) + self.question_size)

    @property
    def question_words(self) -> Sequence[str]:
        return self.words[self.question_ids.start : self.question_ids.stop]

    @property
    def generic_words(self) -> Sequence[str]:
        return self.words[self.question_ids.stop :]

    @property
    def pairs(self) -> int:
        return sum(style.pairs for style in self.styles)

    @property
    def style_names(self) -> list[str]:
        return [style.name for style in self.styles]

    def word_id(self, word: str) -> int:
        return self.ids.get(mask_digits(word), UNK_ID)

    def find_style(self, label: str) -> str | None:
        """The name of the style that `label` stands for, however it was typed."""
        return next(
            (name for name in self.style_names if style_key(name) == style_key(label)), None
        )

    def style_id(self, name: str | None) -> int:
        if not (found := self.default_style if name is None else self.find_style(name)):
            raise InputError(f"Unknown style {name!r}. Choose from: {', '.join(self.style_names)}.")
        return self.style_names.index(found)

    def style(self, name: str | None) -> Style:
        return self.styles[self.style_id(name)]

    def adapted_to(self, other: Self) -> Self:
        """This vocabulary, ready for fine-tuning on the corpus of `other`.

        It gains that corpus's styles and default style, and the words that its headlines habitually
        add, such as a column's name. They are counted as if the two corpora were of one size.
        """
        if other.language != self.language:
            raise InputError(
                f"The corpus is in {other.text.name}, but the model is for {self.text.name}."
            )
        scale = max(self.pairs / other.pairs, 1)
        least = max(_HABIT_MIN_COUNT, _HABIT_SHARE * other.pairs)
        counted = zip(other.words, other.novel_counts, strict=True)
        habits = {word: round(count * scale) for word, count in counted if count >= least}
        words = [*self.words, *(word for word in habits if word not in self.ids)]
        none = [0] * (len(words) - len(self))

        def with_habits(counts: Sequence[int]) -> list[int]:
            pairs = zip(words, [*counts, *none], strict=True)
            return [max(count, habits.get(word, 0)) for word, count in pairs]

        styles = {style_key(style.name): style for style in (*self.styles, *other.styles)}
        return dataclasses.replace(
            self,
            words=words,
            article_counts=[*self.article_counts, *none],
            headline_counts=with_habits(self.headline_counts),
            novel_counts=with_habits(self.novel_counts),
            styles=list(styles.values()),
            default_style=other.default_style,
        )

    def get_config(self) -> dict[str, Any]:
        config = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        # As text, the long lists are one value each; Keras would walk a list item by item.
        for name in ("words", "article_counts", "headline_counts", "novel_counts", "spellings"):
            config[name] = " ".join(map(str, config[name]))
        config["styles"] = [dataclasses.asdict(style) for style in self.styles]
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        fields = dict(config, words=config["words"].split(" "))
        fields["spellings"] = config["spellings"].split(" ") if config.get("spellings") else ()
        for name in ("article_counts", "headline_counts", "novel_counts"):
            fields[name] = [int(count) for count in config[name].split()]
        fields["styles"] = [Style(**style) for style in config["styles"]]
        return cls(**fields)


class VocabularyCounter:
    """Counts training pairs one at a time, then builds their `Vocabulary`."""

    def __init__(self, language: Language = CHINESE) -> None:
        self._language = language
        self._casing = Casing()
        self.totals: Counter[str] = Counter()
        self._in_articles: Counter[str] = Counter()
        self._in_headlines: Counter[str] = Counter()
        self._novel: Counter[str] = Counter()
        self._endings: Counter[str] = Counter()
        self._style_pairs: Counter[str] = Counter()
        self._style_questions: Counter[str] = Counter()
        self._style_characters: Counter[str] = Counter()
        self._mask_digits = functools.cache(mask_digits)

    def add(
        self,
        sentences: Sequence[Sequence[str]],
        headline: Sequence[str],
        style: str,
        article: str = "",
    ) -> None:
        """`article` is the text as it was written, which shows an English word's case."""
        if self._language is ENGLISH and self._style_pairs.total() < _ARTICLES_FOR_CASE:
            self._casing.read(ENGLISH.clean(article))
        article_words = [self._mask_digits(word) for sentence in sentences for word in sentence]
        headline_words = [self._mask_digits(word) for word in headline]
        self.totals.update(article_words + headline_words)
        self._in_articles.update(set(article_words))
        self._in_headlines.update(set(headline_words))
        self._novel.update(set(headline_words).difference(article_words))
        text = self._language.join(headline)
        self._style_pairs[style] += 1
        self._style_characters[style] += len(text)
        if has_question_mark(text):
            self._style_questions[style] += 1
            self._endings[last_clause(text)] += 1

    def build(self, size: int, question_words: Iterable[str], language: str) -> Vocabulary:
        """Keeps `size` words besides the markers: every question word, then the commonest."""
        question = list(dict.fromkeys(question_words))
        taken = {*MARKERS, *question}
        generic = [word for word, _ in self.totals.most_common() if word not in taken]
        words = [*MARKERS, *question, *generic[: size - len(question)]]
        styles = [
            Style(
                name,
                pairs,
                asks_question=self._style_questions[name] >= _QUESTION_STYLE_SHARE * pairs,
                mean_characters=round(self._style_characters[name] / pairs, 2),
            )
            for name, pairs in self._style_pairs.most_common()
        ]
        return Vocabulary(
            words=words,
            question_size=len(question),
            article_counts=[self._in_articles[word] for word in words],
            headline_counts=[self._in_headlines[word] for word in words],
            novel_counts=[self._novel[word] for word in words],
            styles=styles,
            default_style=next(
                (s for s in styles if style_key(s.name) == "editor"), styles[0]
            ).name,
            stock_endings={
                clause: count
                for clause, count in self._endings.most_common()
                if count >= _STOCK_ENDING_MIN_COUNT and len(clause) <= _STOCK_ENDING_MAX_CHARACTERS
            },
            language=language,
            segmenter=self._language.segmenter,
            spellings=[self._casing(word) * self._casing.knows(word) for word in words]
            if self._language is ENGLISH
            else (),
        )
