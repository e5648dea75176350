"""English sentences and words, by rule, so that nothing has to be downloaded.

A model works in lower case, because headlines come in Title Case and in capitals. `Casing` puts the
capitals back.
"""

import collections
import re
from collections.abc import Iterator, Mapping, Sequence

from qhg.text.cleaning import paragraphs, plain
from qhg.text.punctuation import BRACKETS, NUMBER, is_punctuation
from qhg.text.word_classes import WordClass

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
HUGGING = _CLOSERS | {*".,;:!?%'…", "'s", "'S", "..."}
_LEAST_LATIN_SHARE = 0.5


def clean(text: str) -> str:
    """One paragraph a line, with quotes that pair up and one form of apostrophe."""
    return "\n".join(_curl(line.translate(_NARROW)) for line in paragraphs(plain(text)))


def clean_headline(text: str) -> str:
    return clean(text).replace("\n", " ")


def _curl(paragraph: str) -> str:
    straight = _OPENING_QUOTE.sub("“", paragraph).replace('"', "”").replace("’", "'")
    return _SINGLE_QUOTED.sub(r"‘\1’", straight)


def is_foreign(text: str) -> bool:
    letters = list(filter(str.isalpha, text[:2000]))
    return sum(map(str.isascii, letters)) < _LEAST_LATIN_SHARE * len(letters)


def segment(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def segment_sentences(text: str) -> list[list[str]]:
    return [[word.lower() for word in words] for words in cased_sentences(text)]


def cased_sentences(text: str) -> Iterator[list[str]]:
    """The sentences of cleaned text, as words in their own case."""
    for paragraph in text.splitlines():
        words, start = _WORD.findall(paragraph), 0
        for at in range(1, len(words) + 1):
            if at == len(words) or _ends_sentence(words, at):
                if not all(map(is_punctuation, words[start:at])):
                    yield words[start:at]
                start = at


def _ends_sentence(words: Sequence[str], at: int) -> bool:
    """Whether one ends before `words[at]`."""
    last = words[at - 1] if words[at - 1] not in _CLOSERS or at < 2 else words[at - 2]
    if last[-1] not in _STOPS or words[at] in HUGGING:
        return False
    following = words[at + 1] if words[at] in BRACKETS and at + 1 < len(words) else words[at]
    if last in _STOPS:
        return not following.islower()
    opens = following.istitle() and following.lower() in FUNCTION_WORDS
    return opens and len(last) > 2 and last[:-1] not in _TITLES


def needs_space(left: str, right: str) -> bool:
    return left not in BRACKETS and right not in HUGGING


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
