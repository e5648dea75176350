"""The paper's Figure 3 for one article, with each headline word's gate side and source."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from qhg.data.preprocessors.base import BasePreprocessor
from qhg.errors import InputError
from qhg.explain.extractive import rank_sentences
from qhg.files import PathLike, atomic_path, write_text
from qhg.generation.candidate import Candidate
from qhg.text.article import Article
from qhg.text.languages import Language
from qhg.text.vocabulary import SIDES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".html", ".htm", ".png")


class Place(NamedTuple):
    """A word of the article: `sentences[sentence][word]`."""

    sentence: int
    word: int


@dataclasses.dataclass(frozen=True)
class WordOrigin:
    """Where one word of the headline came from.

    Attributes:
        side: the side of the gate that gave most of its probability, or "given" for a required word
            that no side could have given.
        gate: how far the gate was open to each side at that step.
        source: for a copied word, the place that the pointer favoured.
    """

    word: str
    side: str
    gate: dict[str, float]
    source: Place | None
    unsupported: bool


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """Shows itself in Jupyter, and saves as a self-contained page or as a picture.

    Attributes:
        sentences: the words that the model read.
        importance: β [sentences].
        attention: the decoder's attention [headline words, sentences].
        is_cut: whether the article goes on past what the model read.
        ranks: where Luhn, TextRank and LexRank put each sentence [sentences], from 1.
    """

    headline: str
    words: list[WordOrigin]
    sentences: list[list[str]]
    importance: np.ndarray
    attention: np.ndarray
    is_cut: bool
    ranks: dict[str, np.ndarray]
    language: Language

    @classmethod
    def of(
        cls,
        article: Article,
        candidate: Candidate,
        outputs: Mapping[str, np.ndarray],
        preprocessor: BasePreprocessor,
    ) -> Self:
        """`outputs` is what the model returns for that headline, without the batch axis."""
        language, vocabulary = preprocessor.language, preprocessor.vocabulary
        max_words = preprocessor.max_length or article.length
        spell = article.spelling(usual=vocabulary.usual_spellings if vocabulary else None)
        # Each sentence takes one more position than it has words, for its <eos>.
        places = [
            Place(sentence, word)
            for sentence, words in enumerate(article.sentences[: len(outputs["importance"])])
            for word in range(len(words) + 1)
        ][:max_words]
        sentences = article.window(max_words)
        positions_of: dict[str, list[int]] = {}
        for position, (sentence, word) in enumerate(places):
            if word < len(sentences[sentence]):
                positions_of.setdefault(sentences[sentence][word], []).append(position)

        def origin(step: int, word: str) -> WordOrigin:
            side, source = SIDES[np.argmax(outputs["branch_log_likelihoods"][step])], None
            if side == "copy":
                pointer = outputs["copy_attention"][step]
                source = places[max(positions_of[word], key=pointer.__getitem__)]
            shares = np.exp(outputs["gate_log_probabilities"][step]).tolist()
            gate = dict.fromkeys(SIDES, 0.0) | dict(zip(SIDES, shares, strict=False))
            side = "given" if outputs["is_unknown"][step] else side
            return WordOrigin(spell(word), side, gate, source, spell(word) in candidate.unsupported)

        return cls(
            headline=candidate.text,
            words=[origin(step, word) for step, word in enumerate(candidate.words)],
            sentences=[[spell(word) for word in words] for words in sentences],
            importance=outputs["importance"],
            attention=outputs["attention"][: len(candidate.words)],
            is_cut=sentences != article.sentences,
            ranks=rank_sentences(sentences, language),
            language=language,
        )

    def __repr__(self) -> str:
        return f"Explanation({self.headline!r})"

    def html(self) -> str:
        """A whole page, with the glyphs that it needs inside it."""
        from qhg.explain import page

        return page.whole_page(self)

    def _repr_html_(self) -> str:
        from qhg.explain import page

        return page.fragment(self)

    def figure(self) -> "Figure":
        from qhg.explain import picture  # Matplotlib is slow to import.

        return picture.draw(self)

    def save(self, path: PathLike) -> None:
        """Writes a page or a picture, as the name's ending says."""
        if check_suffix(path) == ".png":
            with atomic_path(path) as scratch:
                self.figure().savefig(scratch, dpi=130)
        else:
            write_text(path, self.html())


def check_suffix(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise InputError(f"Cannot write {path}: the name must end in .html or .png.")
    return suffix
