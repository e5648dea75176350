"""Chinese. Models read Simplified characters, and a Traditional article gets its own back."""

import re
from collections.abc import Mapping, Sequence

from qhg.text import cleaning, segmentation
from qhg.text.base import Language, Speller
from qhg.text.folding import HAN
from qhg.text.punctuation import QUESTION_MARK
from qhg.text.question_words import default_question_words
from qhg.text.traditional import TraditionalSpelling, is_traditional, simplified
from qhg.text.word_classes import WordClass, word_class

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")
# Shorter texts are too short to judge, and Chinese about software can be mostly Latin letters.
_LETTERS_TO_JUDGE = 20
_LEAST_HAN_SHARE = 0.05
_MOST_KANA_SHARE = 0.3
_UNIT_ENDINGS = tuple("年月日天岁元倍人名家")


def is_foreign(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return letters >= _LETTERS_TO_JUDGE and (
        len(_HAN_CHARACTER.findall(text)) < _LEAST_HAN_SHARE * letters
        or len(_KANA_OR_HANGUL.findall(text)) > _MOST_KANA_SHARE * letters
    )


def _is_unit(word: str) -> bool:
    return word_class(word) == WordClass.QUANTITY or word.endswith(_UNIT_ENDINGS) and len(word) < 3


def _speller(article: str, typed: Sequence[str], usual: Mapping[str, str]) -> Speller:
    return TraditionalSpelling("\n".join([*typed, article])) if is_traditional(article) else str


CHINESE = Language(
    code="zh",
    name="Chinese",
    segmenter=segmentation.SEGMENTER,
    question_mark=QUESTION_MARK,
    full_stop="。",
    clean=cleaning.clean,
    clean_phrase=cleaning.clean_phrase,
    clean_headline=cleaning.clean_headline,
    is_foreign=is_foreign,
    segment=segmentation.segment,
    segment_sentences=segmentation.segment_sentences,
    needs_space=segmentation.needs_space,
    word_class=word_class,
    question_words=default_question_words,
    listed_words=segmentation.dictionary_tags,
    speller=_speller,
    repetition=re.compile(r"([^\W\d_]{2,})\W?\1"),
    # A clause mark beside a character, or more characters than any name has.
    unsegmented=f"[{HAN}][，。；？！]|[，。；？！][{HAN}]|[{HAN}]{{17}}",
    stock_question="，如何看待？",
    find_converter=lambda text: simplified if is_traditional(text) else None,
    is_unit=_is_unit,
    # 一 is left out: it is far more often "a" than a count.
    numeral=re.compile("[两二三四五六七八九十百千万亿半]+"),
    number_scale="[%‰]|[多余]?[百千]?[万亿]+",
    has_ranker=True,
)
