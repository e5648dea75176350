"""The rules that every headline keeps, applied inside the search one word at a time.

Hard rules rule a word out. They always leave room to finish: the characters that required phrases,
open brackets and the question mark will need are held in reserve. Soft rules cost score, so a model
with nothing better to say still ends its headline.
"""

from typing import NamedTuple

import tensorflow as tf

from qhg.generation.extended_vocabulary import EXCLUDED, Flag, Lexicon
from qhg.ops.common import IMPOSSIBLE, Tensor

# Lower than any sound headline's whole score, so that a score shows whether it was paid.
MALFORMED = -2000.0

_BRACKET_BASE = 16
_REPEATED_WORD = -2.0


class Draft(NamedTuple):
    """What the rules know of a headline so far. Each is [batch, hypotheses] or has a choices axis.

    Attributes:
        open_brackets: their kinds, as the digits of one number with the innermost last.
        cursor: how much of the lexicon's script is written.
        exclusion: the state of its automaton.
    """

    last: Tensor
    characters: Tensor
    open_brackets: Tensor
    depth: Tensor
    cursor: Tensor
    exclusion: Tensor


class Rules:
    """The rules for a batch of articles. Tokens are [batch, hypotheses, ...] entry numbers.

    Args:
        asks_question, min_characters, max_characters: [batch].
        question_words: above 0, a question must hold one of this many first entries.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        asks_question: Tensor,
        min_characters: Tensor,
        max_characters: Tensor,
        end_token: int,
        question_words: int = 0,
    ) -> None:
        self._question_words = question_words
        self._lexicon = lexicon
        self._asks_question = asks_question[:, None, None]
        self._min_characters = min_characters[:, None, None]
        self._max_characters = max_characters[:, None, None]
        self._question_mark = lexicon.closers[:, None, :1]
        self._end = end_token
        self._entries = tf.shape(lexicon.flags)[1]
        article = lexicon.article
        self._article_pairs = tf.sort(self._pair(article, tf.roll(article, -1, axis=1)))

    def blank(self, hypotheses: Tensor) -> Draft:
        zeros = tf.zeros((tf.shape(self._lexicon.flags)[0], hypotheses), tf.int32)
        return Draft(zeros + self._end, zeros, zeros, zeros, zeros, zeros)

    def after(self, draft: Draft, tokens: Tensor) -> Draft:
        lexicon = self._lexicon
        bracket = look_up(lexicon.brackets, tokens)
        spaced = self.has(draft.last, Flag.ENDS_LATIN) & self.has(tokens, Flag.STARTS_LATIN)
        opened = tf.where(
            bracket > 0, draft.open_brackets * _BRACKET_BASE + bracket, draft.open_brackets
        )
        exclusions = tf.reshape(lexicon.exclusions, (tf.shape(lexicon.exclusions)[0], -1))
        return Draft(
            last=tokens,
            characters=draft.characters
            + look_up(lexicon.characters, tokens)
            + tf.cast(spaced, tf.int32),
            open_brackets=tf.where(bracket < 0, opened // _BRACKET_BASE, opened),
            depth=draft.depth + tf.sign(bracket),
            cursor=draft.cursor + tf.cast(self.is_scripted(draft, tokens), tf.int32),
            exclusion=look_up(exclusions, tf.maximum(draft.exclusion, 0) * self._entries + tokens),
        )

    def needed(self, draft: Draft) -> Tensor:
        """The tokens that lead to an end, which must be offered however unlikely they are."""
        closer = look_up(self._lexicon.closers, draft.open_brackets % _BRACKET_BASE)
        scripted = look_up(self._lexicon.script, draft.cursor)
        return tf.stack([closer, scripted, tf.zeros_like(closer) + self._end], axis=-1)

    def is_scripted(self, draft: Draft, tokens: Tensor) -> Tensor:
        return (tokens == look_up(self._lexicon.script, draft.cursor)) & (tokens != self._end)

    def is_forced(self, draft: Draft) -> Tensor:
        return look_up(self._lexicon.script_forced, draft.cursor) > 0

    def has(self, tokens: Tensor, flag: Flag) -> Tensor:
        return tf.bitwise.bitwise_and(look_up(self._lexicon.flags, tokens), int(flag)) > 0

    def judge(self, draft: Draft, written: Tensor, tokens: Tensor) -> Tensor:
        """What each of `tokens` costs as the next after `written` [batch, hypotheses, steps].

        Here each part of `draft` is [batch, hypotheses, 1].
        """
        scripted = self.is_scripted(draft, tokens)
        repeats = tokens[..., None] == written[:, :, None, :]
        same_pair = tf.reduce_any(
            repeats[..., 1:] & (written[..., :-1] == draft.last)[:, :, None], -1
        )
        same_word = tf.reduce_any(repeats, axis=-1) & self.has(tokens, Flag.CONTENT)
        malformed = same_pair | self._is_malformed(draft, tokens)
        if self._question_words:
            asked = tf.reduce_any((written >= 0) & (written < self._question_words), -1, True)
            malformed |= (tokens == self._question_mark) & ~asked
        cost = tf.where(malformed, MALFORMED, tf.where(same_word, _REPEATED_WORD, 0.0))
        cost = tf.where(scripted & self.is_forced(draft), 0.0, cost)
        return tf.where(self._is_legal(draft, tokens, scripted), cost, IMPOSSIBLE)

    def _is_legal(self, draft: Draft, tokens: Tensor, scripted: Tensor) -> Tensor:
        after = self.after(draft, tokens)
        bracket = look_up(self._lexicon.brackets, tokens)
        nests = tf.where(
            bracket > 0, draft.depth == 0, -bracket == draft.open_brackets % _BRACKET_BASE
        )
        free = (look_up(self._lexicon.writable, tokens) > 0) & ((bracket == 0) | nests)
        fits = after.characters + self._reserve(after) <= self._max_characters
        word = (scripted | free & ~self.is_forced(draft)) & fits & (after.exclusion != EXCLUDED)
        # A question mark that came too early would have to be followed by a second question.
        too_early = (tokens == self._question_mark) & (after.characters < self._min_characters)
        may_end = (self._reserve(draft) == 0) & (draft.characters >= self._min_characters)
        return tf.where(tokens == self._end, may_end, word & (scripted | ~too_early))

    def _reserve(self, draft: Draft) -> Tensor:
        owed = look_up(self._lexicon.script_left, draft.cursor) + draft.depth
        unasked = self._asks_question & ((owed > 0) | (draft.last != self._question_mark))
        return owed + tf.cast(unasked, tf.int32)

    def _is_malformed(self, draft: Draft, tokens: Tensor) -> Tensor:
        last, has, brackets = draft.last, self.has, self._lexicon.brackets
        opening = (draft.characters == 0) | (look_up(brackets, last) > 0)
        closes = look_up(brackets, tokens) < 0
        stray_mark = (
            has(tokens, Flag.MARK | Flag.PARTICLE) & (opening | has(last, Flag.MARK))
            | closes & opening
        )
        # A question mark may end a headline or a quotation; a comma may not.
        hanging = (
            has(last, Flag.MARK) & (last != self._question_mark) & (closes | (tokens == self._end))
        )
        bound = (
            (tokens == last)
            | has(last, Flag.HAS_UNIT | Flag.ONLY_AS_IN_ARTICLE)
            | has(tokens, Flag.ONLY_AS_IN_ARTICLE)
            | has(last, Flag.NUMBER) & has(tokens, Flag.NUMBER | Flag.UNIT)
        )
        return stray_mark | hanging | bound & ~self._is_in_article(last, tokens)

    def _is_in_article(self, left: Tensor, right: Tensor) -> Tensor:
        pairs = tf.reshape(self._pair(left, right), (tf.shape(right)[0], -1))
        first, past = (
            tf.searchsorted(self._article_pairs, pairs, side) for side in ("left", "right")
        )
        return tf.reshape(past > first, tf.shape(right))

    def _pair(self, left: Tensor, right: Tensor) -> Tensor:
        return tf.cast(left, tf.int64) * tf.cast(self._entries, tf.int64) + tf.cast(right, tf.int64)


def look_up(table: Tensor, indices: Tensor) -> Tensor:
    """Reads each article's own row of `table` [batch, ·] at `indices` [batch, ...]."""
    return tf.gather(table, indices, batch_dims=1)
