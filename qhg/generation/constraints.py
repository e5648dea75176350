"""The rules that every headline keeps, applied inside the search one token at a time.

Hard rules rule a token out. They always leave room to finish: the characters that required phrases,
open brackets and the question mark will need are held in reserve. Soft rules cost score, so a model
with nothing better to say still ends its headline.
"""

from typing import NamedTuple

import tensorflow as tf

from qhg.generation.exclusions import EXCLUDED
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.ops.common import IMPOSSIBLE, Tensor, shift_right
from qhg.text.tokens import Flag

# Lower than any sound headline's whole score, so that a score shows whether it was paid.
MALFORMED = -2000.0

_BRACKET_BASE = 16
_REPEATED_WORD = -2.0


def is_malformed(scores: Tensor, steps: Tensor, length_penalty: float = 1.0) -> Tensor:
    """Whether a finished hypothesis paid `MALFORMED`."""
    return scores * steps**length_penalty < MALFORMED / 2


class ConstraintState(NamedTuple):
    """What is known of a headline so far. Each is [batch, hypotheses], or has a choices axis.

    Attributes:
        open_brackets: their kinds, as the digits of one number with the innermost last.
        cursor: how many of the forced tokens are written.
        exclusion: the state of the automaton of excluded phrases.
    """

    last: Tensor
    characters: Tensor
    open_brackets: Tensor
    depth: Tensor
    cursor: Tensor
    exclusion: Tensor


class Constraints:
    """For a batch of articles. Tokens are places in `vocabulary` [batch, hypotheses, ...].

    Args:
        asks_question, min_characters, max_characters: [batch].
        no_repeat_ngram: no run of this many tokens may occur twice.
        needs_question_word: a question must hold a token that `ASKS`.
    """

    def __init__(
        self,
        vocabulary: ExtendedVocabulary,
        asks_question: Tensor,
        min_characters: Tensor,
        max_characters: Tensor,
        end_token: int,
        no_repeat_ngram: int,
        needs_question_word: Tensor,
    ) -> None:
        self._no_repeat_ngram = no_repeat_ngram
        self._needs_question_word = needs_question_word
        self._vocabulary = vocabulary
        self._asks_question = asks_question[:, None, None]
        self._min_characters = min_characters[:, None, None]
        self._max_characters = max_characters[:, None, None]
        self._question_mark = vocabulary.closers[:, None, :1]
        self._end = end_token
        self._entries = tf.shape(vocabulary.flags)[1]
        article = vocabulary.article
        self._article_pairs = tf.sort(self._pair(article, tf.roll(article, -1, axis=1)))
        self._has_unit = self._numbers_with_units()

    def initial_state(self, hypotheses: Tensor) -> ConstraintState:
        zeros = tf.zeros((tf.shape(self._vocabulary.flags)[0], hypotheses), tf.int32)
        return ConstraintState(zeros + self._end, zeros, zeros, zeros, zeros, zeros)

    def after(self, state: ConstraintState, tokens: Tensor) -> ConstraintState:
        vocabulary = self._vocabulary
        bracket = look_up(vocabulary.brackets, tokens)
        spaced = self.has(state.last, Flag.SPACE_AFTER) & self.has(tokens, Flag.SPACE_BEFORE)
        opened = tf.where(
            bracket > 0, state.open_brackets * _BRACKET_BASE + bracket, state.open_brackets
        )
        exclusions = tf.reshape(vocabulary.exclusions, (tf.shape(vocabulary.exclusions)[0], -1))
        return ConstraintState(
            last=tokens,
            characters=state.characters
            + look_up(vocabulary.characters, tokens)
            + tf.cast(spaced, tf.int32),
            open_brackets=tf.where(bracket < 0, opened // _BRACKET_BASE, opened),
            depth=state.depth + tf.sign(bracket),
            cursor=state.cursor + tf.cast(self.is_forced(state, tokens), tf.int32),
            exclusion=look_up(exclusions, tf.maximum(state.exclusion, 0) * self._entries + tokens),
        )

    def needed(self, state: ConstraintState) -> Tensor:
        """The tokens that lead to an end, which must be offered however unlikely they are."""
        closer = look_up(self._vocabulary.closers, state.open_brackets % _BRACKET_BASE)
        forced = look_up(self._vocabulary.forced, state.cursor)
        return tf.stack([closer, forced, tf.zeros_like(closer) + self._end], axis=-1)

    def is_forced(self, state: ConstraintState, tokens: Tensor) -> Tensor:
        return (tokens == look_up(self._vocabulary.forced, state.cursor)) & (tokens != self._end)

    def must_follow(self, state: ConstraintState) -> Tensor:
        return look_up(self._vocabulary.forced_at_once, state.cursor) > 0

    def has(self, tokens: Tensor, flag: Flag) -> Tensor:
        return tf.bitwise.bitwise_and(look_up(self._vocabulary.flags, tokens), int(flag)) > 0

    def costs(self, state: ConstraintState, written: Tensor, tokens: Tensor) -> Tensor:
        """What each of `tokens` costs as the next after `written` [batch, hypotheses, steps].

        The last step is the one to fill. Each part of `state` is [batch, hypotheses, 1].
        """
        forced = self.is_forced(state, tokens)
        repeats = tokens[..., None] == written[:, :, None, :]
        same_context = tf.ones_like(written, tf.bool)
        for back in range(1, self._no_repeat_ngram):
            earlier = shift_right(written, back, fill=-1)
            same_context &= earlier == earlier[..., -1:]
        same_ngram = tf.reduce_any(repeats & same_context[:, :, None], axis=-1)
        same_word = tf.reduce_any(repeats, axis=-1) & self.has(tokens, Flag.CONTENT)
        malformed = same_ngram | self._is_malformed(state, tokens)
        if self._needs_question_word is not False:
            asks = (written >= 0) & self.has(tf.maximum(written, 0), Flag.ASKS)
            asked = tf.reduce_any(asks, axis=-1, keepdims=True)
            malformed |= (tokens == self._question_mark) & ~asked & self._needs_question_word
        cost = tf.where(malformed, MALFORMED, tf.where(same_word, _REPEATED_WORD, 0.0))
        cost = tf.where(forced & self.must_follow(state), 0.0, cost)
        return tf.where(self._is_legal(state, tokens, forced), cost, IMPOSSIBLE)

    def _is_legal(self, state: ConstraintState, tokens: Tensor, forced: Tensor) -> Tensor:
        after = self.after(state, tokens)
        bracket = look_up(self._vocabulary.brackets, tokens)
        nests = tf.where(
            bracket > 0, state.depth == 0, -bracket == state.open_brackets % _BRACKET_BASE
        )
        free = ~self.has(tokens, Flag.BANNED) & ((bracket == 0) | nests)
        # A bare space adds nothing after another, or the headline might never end.
        free &= (after.characters > state.characters) | (state.last == self._end)
        fits = after.characters + self._reserve(after) <= self._max_characters
        word = (forced | free & ~self.must_follow(state)) & fits & (after.exclusion != EXCLUDED)
        # A question mark that came too early would have to be followed by a second question.
        too_early = (tokens == self._question_mark) & (after.characters < self._min_characters)
        may_end = (self._reserve(state) == 0) & (state.characters >= self._min_characters)
        return tf.where(tokens == self._end, may_end, word & (forced | ~too_early))

    def _reserve(self, state: ConstraintState) -> Tensor:
        owed = look_up(self._vocabulary.forced_characters, state.cursor) + state.depth
        unasked = self._asks_question & ((owed > 0) | (state.last != self._question_mark))
        return owed + tf.cast(unasked, tf.int32)

    def _is_malformed(self, state: ConstraintState, tokens: Tensor) -> Tensor:
        last, has, brackets = state.last, self.has, self._vocabulary.brackets
        opening = (state.characters == 0) | (look_up(brackets, last) > 0)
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
            | look_up(self._has_unit, last)
            | has(last, Flag.ONLY_AS_IN_ARTICLE)
            | has(tokens, Flag.ONLY_AS_IN_ARTICLE)
            | has(last, Flag.NUMBER) & has(tokens, Flag.NUMBER | Flag.UNIT)
        )
        return stray_mark | hanging | bound & ~self._is_in_article(last, tokens)

    def _numbers_with_units(self) -> Tensor:
        """[batch, tokens]: true for a number to copy that always has a unit in the article."""
        article, copy_ids = self._vocabulary.article, self._vocabulary.copy_ids
        is_number = self.has(article, Flag.NUMBER) & self.has(article, Flag.ENDS_IN_DIGIT)
        has_unit = is_number & self.has(tf.roll(article, -1, axis=1), Flag.UNIT)
        places = article + tf.range(tf.shape(article)[0])[:, None] * self._entries
        always = tf.math.unsorted_segment_min(
            tf.cast(has_unit, tf.int32), places, tf.size(copy_ids)
        )
        return (tf.reshape(always, tf.shape(copy_ids)) == 1) & (copy_ids > 0)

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
