"""The words that a model knows: markers, then question words, then generic words."""

import dataclasses
import functools
import hashlib
from collections.abc import Sequence
from typing import Any, Self

from qhg.errors import InputError
from qhg.text.languages import Language, find_language
from qhg.text.punctuation import NUMBER
from qhg.text.segmentation import SEGMENTER
from qhg.text.styles import HasStyles, Style, style_key

MARKERS = ("<pad>", "<UNK>", "<eos>", "<eod>")
PAD_ID, UNK_ID, EOS_ID, EOD_ID = range(len(MARKERS))
# Where a headline's word can come from: either part of the vocabulary, or the article.
SIDES = ("question", "generic", "copy")

_HABIT_SHARE = 0.01
_HABIT_MIN_COUNT = 3


def mask_digits(word: str) -> str:
    """The vocabulary's spelling of a word: each number is "#" (section 5.2)."""
    return NUMBER.sub("#", word)


@dataclasses.dataclass(frozen=True, repr=False)
class Vocabulary(HasStyles):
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

    def word_id(self, word: str) -> int:
        return self.ids.get(mask_digits(word), UNK_ID)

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
