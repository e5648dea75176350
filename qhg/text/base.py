"""What differs between languages. No code outside this package asks which one it has."""

import dataclasses
import re
from collections.abc import Callable, Collection, Mapping, Sequence

from qhg.text.segmentation import join_words
from qhg.text.word_classes import CLAIMS, WordClass

Speller = Callable[[str], str]


@dataclasses.dataclass(frozen=True, eq=False)
class Language:
    """`segment` and `segment_sentences` take cleaned text, and give a word model's spellings.

    Attributes:
        clean: for articles, and drops what is not news. `clean_phrase` only respells.
        find_converter: for a text, what converts it to the script that models read; None if it is
            in that script.
        lower: puts a phrase in the letter case of `segment`'s words.
        speller: `(cleaned article, phrases that the user typed, usual spellings)` to a function
            that turns a word back into the article's script or case.
        capitalise: makes a headline's words ready to join.
        written_sentences: the words of an article, as it spells them.
        is_unit: whether a word is a measure word, which belongs to the number before it.
        listed_words: the words that `word_class` knows by name, and not by their shape.
        numeral: finds a number that is spelled out.
        number_scale: matches what follows digits and is part of their value. Valid in RE2 too.
        repetition: finds something said twice running.
        unsegmented: finds what segmented text cannot hold. Valid in RE2 too.
        stock_question: an ending that makes a question of any statement.
        has_ranker: whether the ranker's features and critics apply.
    """

    code: str
    name: str
    segmenter: str
    question_mark: str
    full_stop: str
    clean: Callable[[str], str]
    clean_phrase: Callable[[str], str]
    clean_headline: Callable[[str], str]
    is_foreign: Callable[[str], bool]
    segment: Callable[[str], list[str]]
    segment_sentences: Callable[[str], list[list[str]]]
    needs_space: Callable[[str, str], bool]
    word_class: Callable[[str], WordClass]
    question_words: Callable[[], Sequence[str]]
    listed_words: Callable[[], Collection[str]]
    speller: Callable[[str, Sequence[str], Mapping[str, str]], Speller]
    repetition: re.Pattern[str]
    unsegmented: str
    stock_question: str
    find_converter: Callable[[str], Speller | None] = lambda text: None
    lower: Speller = str
    capitalise: Callable[[Sequence[str]], list[str]] = list
    written_sentences: Callable[[str], list[list[str]]] | None = None
    is_unit: Callable[[str], bool] = lambda word: False
    numeral: re.Pattern[str] | None = None
    number_scale: str = "[%‰]"
    has_ranker: bool = False

    def join(self, words: Sequence[str]) -> str:
        return join_words(words, self.needs_space)

    def is_claim(self, word: str) -> bool:
        return self.word_class(word) in CLAIMS
