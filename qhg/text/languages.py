"""What differs between the languages that a model can be trained in."""

import dataclasses
from collections.abc import Callable, Sequence

from qhg.errors import InputError
from qhg.text import cleaning, english, segmentation, traditional, word_classes
from qhg.text.punctuation import QUESTION_MARK
from qhg.text.question_words import default_question_words


@dataclasses.dataclass(frozen=True, eq=False)
class Language:
    """`segment` and `segment_sentences` take cleaned text, and give a model's spellings.

    `clean` is for articles, and drops what is not news. `clean_phrase` only respells.
    """

    code: str
    name: str
    segmenter: str
    question_mark: str
    comma: str
    full_stop: str
    clean: Callable[[str], str]
    clean_phrase: Callable[[str], str]
    clean_headline: Callable[[str], str]
    is_foreign: Callable[[str], bool]
    segment: Callable[[str], list[str]]
    segment_sentences: Callable[[str], list[list[str]]]
    needs_space: Callable[[str, str], bool]
    word_class: Callable[[str], word_classes.WordClass]
    question_words: Callable[[], Sequence[str]]

    def join(self, words: Sequence[str]) -> str:
        return segmentation.join_words(words, self.needs_space)

    def is_claim(self, word: str) -> bool:
        return self.word_class(word) in word_classes.CLAIMS


CHINESE = Language(
    code="zh",
    name="Chinese",
    segmenter=segmentation.SEGMENTER,
    question_mark=QUESTION_MARK,
    comma="，",
    full_stop="。",
    clean=cleaning.clean,
    clean_phrase=cleaning.clean_phrase,
    clean_headline=cleaning.clean_headline,
    is_foreign=traditional.is_foreign,
    segment=segmentation.segment,
    segment_sentences=segmentation.segment_sentences,
    needs_space=segmentation.needs_space,
    word_class=word_classes.word_class,
    question_words=default_question_words,
)
ENGLISH = Language(
    code="en",
    name="English",
    segmenter="qhg-english-1",
    question_mark="?",
    comma=",",
    full_stop=".",
    clean=english.clean,
    clean_phrase=english.clean_phrase,
    clean_headline=english.clean_headline,
    is_foreign=english.is_foreign,
    segment=english.segment,
    segment_sentences=english.segment_sentences,
    needs_space=english.needs_space,
    word_class=english.word_class,
    question_words=tuple,  # Section 5.7 has no gate.
)
LANGUAGES = {each.code: each for each in (CHINESE, ENGLISH)}


def find_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise InputError(f"Unsupported language {code!r}. Choose from: {', '.join(LANGUAGES)}.")
    return LANGUAGES[code]
