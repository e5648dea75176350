"""Everything that one article's headline can be made of, as the arrays that the search reads.

The extended vocabulary is the model's own tokens, then those of the article, then those that the
constraints need. The search's tokens are places in it, so a word that can be both written and
copied is one token.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from qhg.data.encoding import Example
from qhg.data.preprocessors.base import BasePreprocessor
from qhg.generation import exclusions
from qhg.generation.request import Request
from qhg.ops.common import Tensor
from qhg.text.folding import fold
from qhg.text.punctuation import BRACKETS
from qhg.text.tokens import BRACKET_KINDS, Flag, Token, is_spaced


class ExtendedVocabulary(NamedTuple):
    """One article's arrays; a batch stacks them, padded with zeros, on a first axis.

    Attributes:
        ids, characters, flags, brackets, copy_ids: [tokens]; see `Token` and `BRACKET_KINDS`.
        article: [positions], the token at each.
        closers: [kinds + 1], the token that closes each kind of bracket; at 0, the question mark.
        forced: [forced + 1], the tokens of the prefix and then of each required phrase.
        forced_at_once: [forced + 1]; 1 where nothing else may come before that token.
        forced_characters: [forced + 1], the characters that they need from there on.
        exclusions: [states, tokens]; see `exclusions.transitions`.
    """

    ids: Tensor
    characters: Tensor
    flags: Tensor
    brackets: Tensor
    copy_ids: Tensor
    article: Tensor
    closers: Tensor
    forced: Tensor
    forced_at_once: Tensor
    forced_characters: Tensor
    exclusions: Tensor


def cut_to(
    length: Tensor, batch: Example, vocabulary: ExtendedVocabulary
) -> tuple[Example, ExtendedVocabulary]:
    """Keeps the first `length` positions of a batch's articles, as arrays or as tensors."""
    cut = {name: values[:, :length] for name, values in batch.items() if name.startswith("article")}
    # A copy id is 1 + the token's first position.
    where = tf.where if tf.is_tensor(vocabulary.copy_ids) else np.where
    copy_ids = where(vocabulary.copy_ids <= length, vocabulary.copy_ids, 0)
    return batch | cut, vocabulary._replace(
        article=vocabulary.article[:, :length], copy_ids=copy_ids
    )


class VocabularyExtender:
    """Extends one preprocessor's tokens for each article.

    Attributes:
        tokens: those that every article has: the model's, then closing marks that it lacks.
        columns: their ids, characters, flags and brackets [4, tokens].
    """

    def __init__(self, preprocessor: BasePreprocessor) -> None:
        self._preprocessor = preprocessor
        marks = [preprocessor.language.question_mark, *BRACKETS.values()]
        closers, known = list(map(preprocessor.token, marks)), set(preprocessor.tokens)
        self.tokens = [*preprocessor.tokens, *(each for each in closers if each not in known)]
        self.places = {token: place for place, token in enumerate(self.tokens)}
        self.closers = [self.places[token] for token in closers]
        self.columns = _columns(self.tokens)
        self._texts = [token.text for token in self.tokens]
        flags, framing = self.columns[2], preprocessor.framing_words
        claims = (flags & Flag.CONTENT > 0) & [text not in framing for text in self._texts]
        flags[claims] |= Flag.NEEDS_SUPPORT
        self.numerals = np.flatnonzero(flags & Flag.NUMERAL).tolist()
        self._exclusions = functools.lru_cache(maxsize=1)(
            functools.partial(exclusions.transitions, self._texts)
        )

    def extend(self, request: Request, example: Example) -> tuple[ExtendedVocabulary, list[Token]]:
        """Returns the arrays and their tokens. `example` is the request's encoded article."""
        preprocessor = self._preprocessor
        article = preprocessor.article_tokens(request.article)
        own_ids = example["article_copy_ids"].tolist() if preprocessor.copies else []
        copied = {token: own for token, own in zip(article, own_ids, strict=False) if own}
        forced, at_once, needed = _forced(list(map(preprocessor.tokenize, request.phrases)))
        added = [token for token in dict.fromkeys([*copied, *forced]) if token not in self.places]
        places = {token: place for place, token in enumerate(added, len(self.tokens))}
        wanted = (preprocessor.end, *article, *forced)
        places |= {token: self.places[token] for token in wanted if token in self.places}
        ids, characters, flags, brackets = np.hstack([self.columns, _columns(added)])
        copy_ids = np.zeros_like(ids)
        copy_ids[[places[token] for token in copied]] = list(copied.values())
        text = request.support.text
        flags[[place for place in self.numerals if self._texts[place] not in text]] |= Flag.BANNED
        end, excluded = places[preprocessor.end], tuple(map(fold, request.controls.must_exclude))
        own_exclusions = exclusions.transitions([token.text for token in added], excluded)
        arrays = ExtendedVocabulary(
            ids,
            characters,
            flags,
            brackets,
            copy_ids,
            article=[places.get(token, end) for token in article],
            closers=self.closers,
            forced=[*(places[token] for token in forced), end],
            forced_at_once=[*at_once, False],
            forced_characters=np.cumsum([0, *needed[::-1]])[::-1],
            exclusions=np.hstack([self._exclusions(excluded), own_exclusions]),
        )
        arrays = ExtendedVocabulary(*(np.asarray(part, np.int32) for part in arrays))
        return arrays, self.tokens + added


def _columns(tokens: Sequence[Token]) -> np.ndarray:
    rows = [
        (each.id, len(each.text), each.flags, BRACKET_KINDS.get(each.text, 0)) for each in tokens
    ]
    return np.array(rows, np.int32).reshape(-1, 4).T


def _forced(phrases: Sequence[Sequence[Token]]) -> tuple[list[Token], list[bool], list[int]]:
    """Each token of the prefix and the phrases, whether it comes at once, and its characters."""
    tokens, at_once, needed = [], [], []
    for order, phrase in enumerate(phrases):
        for at, token in enumerate(phrase):
            opens = order > 0 and at == 0
            before = phrase[at - 1] if at else Token("", 0, Flag.SPACE_AFTER * opens)
            tokens.append(token)
            at_once.append(not opens)
            needed.append(len(token.text) + is_spaced(before, token))
    return tokens, at_once, needed
