"""English sentences and words. Nothing has to be downloaded.

A model works in lower case, because headlines come in Title Case and in capitals. `Casing` puts the
capitals back.
"""

import collections
import functools
import re
from collections.abc import Iterator, Mapping, Sequence

import sentencex

from qhg.text.base import Language
from qhg.text.cleaning import LONGEST_PHRASE, paragraphs, plain
from qhg.text.english_credits import is_credit, strip_credits
from qhg.text.links import strip_links
from qhg.text.numerals import narrowed
from qhg.text.punctuation import BRACKETS, NUMBER, is_punctuation
from qhg.text.word_classes import WordClass
from qhg.text.wrapping import Line, unwrap

FUNCTION_WORDS = frozenset(
    (
        "a about after against all also an and are as at be been before being but by can could did "
        "do does for from had has have he her him his how however i if in into is it its may more "
        "most my no not of off on or our out over said says she should so some than that the their "
        "them there these they this those to under up was we were what when where which while who "
        "why will with would you your 's"
    ).split()
)
# These stand before a name or a number, so they never end a sentence.
_TITLES = "Mr Mrs Ms Dr Prof Sen Rep Gov Gen Lt Col Sgt Capt Rev St Mt vs".split()
_ABBREVIATIONS = (
    "Inc Corp Co Ltd Bros Jr Sr etc Jan Feb Aug Sept Sep Oct Nov Dec Calif Fla Ariz Va Ky Ga"
).split()
_WORD = re.compile(
    r"(?:[A-Za-z]\.){2,}|(?:[A-Za-z]\.)+[A-Za-z]\b(?!')|[A-HJ-Z]\.(?= [A-Z])|No\.(?= ?\d)|"
    rf"(?i:{'|'.join(_TITLES + _ABBREVIATIONS)})\.|"
    r"(?:(?<![\w-])-(?=\d))?[$£€]?\w+"
    r"(?:[-&/]\w+|(?<=\d)[.,:]\d+|'(?![sS]\b)\w+|\.(?:com|org|net|gov)\b)*%?|"
    r"'[sS]\b|\.{2,}|-{2,}|\S"
)
_SINGLE_QUOTED = re.compile(r"(?<!\w)['‘](?=\w)(.{1,200}?)['’](?!\w)")
_OPENING_QUOTE = re.compile(r'(?:^|(?<=[\s(\[—]))"(?=\S)')
_NARROW = str.maketrans("，：；！？", ",:;!?")
_STOPS = frozenset(".!?")
_CLOSERS = frozenset(BRACKETS.values())
_HUGGING = _CLOSERS | {*".,;:!?%'…", "'s", "'S", "..."}
_LEAST_LATIN_SHARE = 0.5
# The commonest words of other languages that are written in Latin letters.
_FOREIGN_WORDS = frozenset(
    (
        "à al au aux che com con da dan das de dei del dem den der des det di die du een ein eine "
        "el em en est et för het il ist la las le les los mit não nicht och og os para per por "
        "pour que qui se sich sur um uma un una und une van von y yang zu"
    ).split()
)
_FOREIGN_WORDS_IN_NAMES = 3
# The Penn Treebank's tokens, which the CNN/Daily Mail corpus is given in.
_TREEBANK = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "`` ": "“", " ''": "”"}
_TREEBANK_TOKEN = re.compile(
    rf"{'|'.join(_TREEBANK)}| (?=(?:n't|'(?:re|ve|ll|d|m)) )", re.IGNORECASE
)
# Abbreviations that are known by their shape, or that sentencex lacks: Cllr., P., D-N.Y., approx.
_ABBREVIATED = re.compile(
    r"[A-Z][b-df-hj-np-tv-xz]{0,4}|[DRI]-[A-Z][a-z]{0,4}|\w+-[A-Z]|approx|Pres|Amb|Reps|Govs|Atty|Assoc"
)
_SPEECH = frozenset("asked asks said says shouted yelled tweeted wrote added replied".split())
_SPEAKER_WORDS = 4
_CUT_WORD = re.compile(r"(?:[ts]ions?|ments?|ing|ed|ly|ers?|ity|ness|[ae]nces?|ive|ous|al)\b")
_LONGEST_SUBHEAD = 12


def clean(text: str) -> str:
    """The article's news, one paragraph a line. A lone phrase, like "Reuters", stays."""
    bare = _TREEBANK_TOKEN.sub(lambda token: _TREEBANK.get(token[0].lower(), ""), plain(text))
    bare = strip_links(narrowed(bare).translate(_NARROW))
    whole = unwrap(bare, functools.partial(_joint, known=frozenset(segment(bare))), is_credit)
    news = "\n".join(map(_curl, strip_credits([each.replace("-\xad", "") for each in whole])))
    return news if news or len(text) > LONGEST_PHRASE else clean_phrase(text)


def clean_phrase(text: str) -> str:
    """With quotes that pair up and one form of apostrophe. It takes no words out."""
    return "\n".join(_curl(line.translate(_NARROW)) for line in paragraphs(plain(text)))


def clean_headline(text: str) -> str:
    return clean_phrase(text).replace("\n", " ")


def _joint(line: Line, following: Line, is_full: bool, known: frozenset[str]) -> str | None:
    """What joins two lines. A soft hyphen marks a hyphen that only the break made."""
    words, first = line.text.split(), following.text.split()[0]
    last = words[-1]
    if re.search(r"\w-$", last):
        is_one_word = (last[:-1] + first).lower().strip(".,") in known or _CUT_WORD.match(first)
        return "\xad" if is_one_word else ""
    if line.is_ended:
        is_abbreviation = len(list(cased_sentences(f"so {last} {first} so"))) == 1
        return " " if is_abbreviation and (is_full or _leads(last, first)) else None
    wraps = (
        (is_full and not (last[-1] == ":" and _opens(first)))
        or first.islower()
        or last[-1] in ",(“"
        or (last in FUNCTION_WORDS and not (first.istitle() and first.lower() in FUNCTION_WORDS))
        or (last[-1] != ":" and _is_prose(line.text, first))
    )
    return " " if wraps else None


def _leads(last: str, first: str) -> bool:
    """A paragraph may end in "U.S." or "Inc.", but not in a title, nor before lower case."""
    return last[:-1] in _TITLES or (first.islower() and not last[:-1].isalpha())


def _is_prose(line: str, following: str) -> bool:
    """Too long for a subhead, and what follows it is not how sentences open."""
    words = line.split()
    is_long = len(words) > _LONGEST_SUBHEAD or len(list(cased_sentences(line))) > 1
    in_lower_case = sum(map(str.islower, words)) > _LONGEST_SUBHEAD / 2
    cuts_name = in_lower_case and words[-1].istitle() and following.istitle()
    return (is_long or cuts_name) and not _opens(following)


def _curl(paragraph: str) -> str:
    straight = _OPENING_QUOTE.sub("“", paragraph).replace('"', "”").replace("’", "'")
    return _SINGLE_QUOTED.sub(r"‘\1’", straight)


def is_foreign(text: str) -> bool:
    letters = list(filter(str.isalpha, text[:2000]))
    if sum(map(str.isascii, letters)) < _LEAST_LATIN_SHARE * len(letters):
        return True
    words = re.findall(r"\w+", text[:2000].lower())
    own, foreign = (sum(map(each.__contains__, words)) for each in (FUNCTION_WORDS, _FOREIGN_WORDS))
    return foreign > max(own, _FOREIGN_WORDS_IN_NAMES)


def segment(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def segment_sentences(text: str) -> list[list[str]]:
    return [[word.lower() for word in words] for words in cased_sentences(text)]


def cased_sentences(text: str) -> Iterator[list[str]]:
    """The sentences of cleaned text, as words in their own case."""
    for paragraph in text.splitlines():
        found, start = list(_WORD.finditer(paragraph)), 0
        words, has_case = [word[0] for word in found], not paragraph.islower()
        spaced = [paragraph[word.start() - 1].isspace() for word in found]
        for at in range(1, len(words) + 1):
            is_item_number = at - start == 2 and words[start].isdecimal()
            if at == len(words) or not is_item_number and _ends(words, spaced, at, has_case):
                if not all(map(is_punctuation, words[start:at])):
                    yield words[start:at]
                start = at


def _ends(words: Sequence[str], spaced: Sequence[bool], at: int, has_case: bool) -> bool:
    """Whether a sentence ends before `words[at]`. `spaced` marks the words after a space."""
    stop = at - 1 if words[at - 1] not in _CLOSERS or at < 2 else at - 2
    last, before = words[stop], words[stop - 1] if stop else ""
    if last[-1] not in _STOPS or words[at] in _HUGGING:
        return False
    is_mark = words[at] in BRACKETS or words[at] in ("–", "—", "--")
    following = words[at + 1] if is_mark and at + 1 < len(words) else words[at]
    if last not in _STOPS:
        return _opens(following) and len(last) > 2 and last[:-1] not in _TITLES
    if not spaced[at] and words[at][0].isalnum():  # "said.The", but not "NDAQ.O"
        return len(before) > 1 and following.istitle() and len(following) > 1 and before.islower()
    if last == "." and stop == at - 1 and spaced[stop] and before != ".":  # Tokenised text.
        return True
    if _is_abbreviation(before if has_case else before.title(), last):
        return _opens(following) and before != "v"
    if last != "." and stop < at - 1:  # “Is it over?” Lee asked.
        speaker = words[at : at + _SPEAKER_WORDS + 1]
        said = next((n for n, word in enumerate(speaker) if word in _SPEECH), None)
        if said is not None and not any(map(is_punctuation, speaker[:said])):
            return said > 0 and words[at + said + 1 : at + said + 2] in (["that"], [":"])
    return not (has_case and following.islower())


def _opens(word: str) -> bool:
    """Whether only the start of a sentence explains the word's capital."""
    return word.istitle() and word.lower() in FUNCTION_WORDS and word not in ("Will", "May")


@functools.lru_cache(maxsize=2**16)
def _is_abbreviation(word: str, stop: str) -> bool:
    """sentencex is asked word by word: given whole texts, it splits at "Ms." and no quotation."""
    if stop == "." and _ABBREVIATED.fullmatch(word):
        return True
    word = word.rpartition("-")[2]  # then-Sen.
    return word.isalpha() and len(list(sentencex.segment("en", f"so {word}{stop} Lee so"))) == 1


def needs_space(left: str, right: str) -> bool:
    return left not in BRACKETS and right not in _HUGGING


def word_class(word: str) -> WordClass:
    """With no dictionary, every content word counts as a noun."""
    if is_punctuation(word):
        return WordClass.PUNCTUATION
    if NUMBER.match(word.lstrip("-$£€")):
        return WordClass.NUMBER
    return WordClass.FUNCTION if word in FUNCTION_WORDS else WordClass.NOUN


class Casing:
    """Learns each word's case from the places where no rule forces a capital.

    Args:
        usual: the spelling of words that the texts do not show within a sentence.
    """

    def __init__(self, text: str = "", usual: Mapping[str, str] | None = None) -> None:
        self._usual = usual or {}
        self._inside: dict[str, collections.Counter[str]] = {}
        self._opening: dict[str, str] = {}
        self.read(text)

    def read(self, text: str) -> None:
        for words in cased_sentences(text):
            shouts = "".join(words).isupper()
            for before, word in zip([":", *words], words, strict=False):
                if shouts or before in ":“‘-–—--":
                    self._opening.setdefault(word.lower(), word)
                else:
                    self._inside.setdefault(word.lower(), collections.Counter())[word] += 1

    def knows(self, word: str) -> bool:
        return word in self._inside

    def __call__(self, word: str) -> str:
        if self.knows(word):
            return self._inside[word].most_common(1)[0][0]
        if word in FUNCTION_WORDS and word != "i":
            return word
        return self._usual.get(word) or self._opening.get(word, word)


def capitalised(words: Sequence[str]) -> list[str]:
    """Opens with a capital, unless the first word has a case of its own, as iPhone has."""
    first = next((at for at, word in enumerate(words) if not is_punctuation(word)), None)
    return [
        word[0].upper() + word[1:] if at == first and word.islower() else word
        for at, word in enumerate(words)
    ]


def _speller(article: str, typed: Sequence[str], usual: Mapping[str, str]) -> Casing:
    # Every typed word keeps its case, so none of them may open the line.
    return Casing("\n".join([" ".join(["_", *typed]), article]), usual)


ENGLISH = Language(
    code="en",
    name="English",
    segmenter="qhg-english-1",
    question_mark="?",
    full_stop=".",
    clean=clean,
    clean_phrase=clean_phrase,
    clean_headline=clean_headline,
    is_foreign=is_foreign,
    segment=segment,
    segment_sentences=segment_sentences,
    needs_space=needs_space,
    word_class=word_class,
    question_words=tuple,  # Section 5.7 has no gate.
    listed_words=lambda: FUNCTION_WORDS | _HUGGING,
    speller=_speller,
    repetition=re.compile(r"\b([^\W\d_]{2,}(?: \w+)*) \1\b"),
    unsegmented=r"[a-z][,;?!](?:\s|$)",
    stock_question=": what does it mean?",
    lower=str.lower,
    capitalise=capitalised,
    written_sentences=lambda text: list(cased_sentences(text)),
)
