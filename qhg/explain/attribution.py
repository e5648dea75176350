"""The data of the paper's Figure 3, read from what a model returns for one headline."""

import dataclasses
import difflib
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from qhg.data.pairs import Pair
from qhg.explain.extractive import rank_sentences
from qhg.generation.candidate import Candidate
from qhg.generation.request import Request
from qhg.text.base import Language
from qhg.text.tokens import Token
from qhg.text.vocabulary import SIDES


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
class Attribution:
    """Where a headline came from.

    Attributes:
        sentences: the words that the model read.
        importance: β [sentences]; for a model that has none, the mean of `attention`.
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
        cls, request: Request, pair: Pair, candidate: Candidate, outputs: Mapping[str, np.ndarray]
    ) -> Self:
        """`outputs` is what the model returns for `pair`, without the batch axis."""
        article, preprocessor, spell = request.article, request.preprocessor, request.spell
        read, written = preprocessor.article_tokens(article), preprocessor.headline_tokens(pair)
        sentences, places = article.sentences, _places(read, article.sentences)
        if preprocessor.is_cut(article):
            last = max(places.values())
            sentences = [*sentences[: last.sentence], sentences[last.sentence][: last.word + 1]]
        sides = ["generic"] * len(written)
        if "branch_log_likelihoods" in outputs:
            sides = [SIDES[each] for each in outputs["branch_log_likelihoods"].argmax(axis=-1)]
        # A word is shown as its first token was written, or as the one that asks: 何 in 为何.
        in_word = _places(written, [candidate.words])
        order = sorted(in_word, key=lambda step: (sides[step] != "question", step), reverse=True)
        shown = {in_word[step].word: step for step in order}
        steps = [shown.get(at, 0) for at in range(len(candidate.words))]

        def origin(step: int, word: str) -> WordOrigin:
            side, source, gate = sides[step], None, {"generic": 1.0}
            if "gate_log_probabilities" in outputs:
                shares = np.exp(outputs["gate_log_probabilities"][step]).tolist()
                gate = dict(zip(SIDES, shares, strict=False))
            if side == "copy":
                same = (position for position in places if read[position] == written[step])
                source = places.get(max(same, key=outputs["copy_attention"][step].item, default=-1))
            if "is_unknown" in outputs and outputs["is_unknown"][step]:
                side = "given"
            gate = dict.fromkeys(SIDES, 0.0) | gate
            return WordOrigin(spell(word), side, gate, source, spell(word) in candidate.unsupported)

        if "importance" in outputs:
            attention, importance = outputs["attention"][steps], outputs["importance"]
        else:
            in_sentence = np.eye(len(sentences))[[at.sentence for at in places.values()]]
            attention = outputs["token_attention"][steps][:, list(places)] @ in_sentence
            # A step that attends to no word favours no sentence.
            attention[attention.sum(axis=1) == 0] = 1
            attention /= attention.sum(axis=1, keepdims=True)
            importance = attention.mean(axis=0)
        return cls(
            headline=candidate.text,
            words=list(map(origin, steps, candidate.words)),
            sentences=[
                own[: len(words)]
                for own, words in zip(article.as_written(), sentences, strict=False)
            ],
            importance=importance,
            attention=attention,
            is_cut=sentences != article.sentences,
            ranks=rank_sentences(sentences, preprocessor.language),
            language=preprocessor.language,
        )


def _places(tokens: Sequence[Token], sentences: Sequence[Sequence[str]]) -> dict[int, Place]:
    """The word in which each token starts, by the token's position. A marker is in none."""
    places = [
        Place(sentence, at)
        for sentence, words in enumerate(sentences)
        for at, word in enumerate(words)
        for _ in word.lower()
    ]
    positions = [position for position, token in enumerate(tokens) for _ in token.text.lower()]
    spelled = "".join(token.text.lower() for token in tokens)
    text = "".join(word.lower() for words in sentences for word in words)
    blocks: Sequence[tuple[int, int, int]] = [(0, 0, len(spelled))]
    if not text.startswith(spelled):  # A prompt, or a character that the tokenizer respells.
        matcher = difflib.SequenceMatcher(None, spelled, text[: 2 * len(spelled)], autojunk=False)
        blocks = matcher.get_matching_blocks()
    found: dict[int, Place] = {}
    for ours, theirs, size in blocks:
        for offset in range(size):
            found.setdefault(positions[ours + offset], places[theirs + offset])
    return found
