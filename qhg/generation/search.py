"""Joins a model, the constraints and beam search into one graph of several searches an article."""

from typing import TYPE_CHECKING, Any, NamedTuple

import tensorflow as tf

from qhg.generation.beam_search import NO_TOKEN, Beams, Choices, Hypotheses, beam_search
from qhg.generation.constraints import Constraints, ConstraintState, look_up
from qhg.generation.extended_vocabulary import ExtendedVocabulary
from qhg.generation.rescoring import Known, use_probabilities
from qhg.generation.sampling import draw
from qhg.generation.search_inputs import SearchInputs
from qhg.generation.shortlist import shortlist
from qhg.ops.common import HOST, IMPOSSIBLE, Tensor
from qhg.text.tokens import Flag

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel

# In log probability: the reward for starting a required phrase, and what a reranked search pays
# for a word and for a name that the article lacks.
_REQUIRED_PHRASE_REWARD = 5.0
_UNSUPPORTED_COST, _UNSUPPORTED_NAME_COST = 1.0, 5.0


class _Unfinished(NamedTuple):
    """The articles that the model still runs on: their `rows` in the batch, and what it reads."""

    rows: Tensor
    memory: dict[str, Tensor]
    vocabulary: ExtendedVocabulary


def search(
    model: "HeadlineModel",
    batch: dict[str, Tensor],
    vocabulary: ExtendedVocabulary,
    inputs: SearchInputs,
) -> tuple[Hypotheses, Known]:
    """Returns each search's best `keep` hypotheses [batch, searches * keep, ...].

    With them comes what `rescore` need not work out again.
    The model and the constraints see a row an article; beam search sees a row a search.
    """
    preprocessor, beams = model.preprocessor, inputs.beams
    end, unknown = map(preprocessor.tokens.index, (preprocessor.end, preprocessor.unknown))
    articles, searches = tf.shape(inputs.traits)[0], tf.shape(inputs.traits)[1]
    hypotheses = searches * beams
    constraints = Constraints(
        vocabulary,
        inputs.asks_question,
        inputs.min_characters,
        inputs.max_characters,
        end,
        preprocessor.no_repeat_ngram,
        _needs_question_word(model, inputs),
    )
    memory, first_state = model.encode(batch, tf.repeat(inputs.traits, beams, axis=1))
    openings = tf.repeat(inputs.openings, beams)[None, :, None]
    prefix_steps = tf.reduce_sum(tf.math.cumprod(vocabulary.forced_at_once, axis=1), axis=1)
    charges = unsupported_costs(vocabulary, batch["article"] > 0, inputs.reranks)

    def step(state: Any, given: Beams, time: Tensor) -> tuple[Choices, Any]:
        unfinished, decoder_state, known = state
        with tf.device(HOST):
            written, parents, alive = _regroup(given, articles, hypotheses)
            parents += tf.range(hypotheses) // beams * beams
            last = tf.where(time > 0, tf.gather(written, tf.maximum(time - 1, 0), axis=-1), end)
            known = constraints.after(known._make(look_up(part, parents) for part in known), last)

            goes_on = tf.reduce_any(alive, axis=1)
        unfinished, decoder_state = _reorder(unfinished, decoder_state, parents, goes_on)
        ids = tf.where(time > 0, look_up(vocabulary.ids, last), preprocessor.start_id)
        ids, copy_ids, needed = _take(
            (ids, look_up(vocabulary.copy_ids, last), constraints.needed(known)), unfinished.rows
        )
        own, copied, decoder_state = model.decode_step(
            unfinished.memory, decoder_state, ids, copy_ids
        )
        own = tf.ensure_shape(tf.cast(own, tf.float32), (None, None, len(preprocessor.tokens)))
        listed = shortlist(own, copied, unfinished.vocabulary, needed, beams, unknown)
        reward = getattr(decoder_state, "reward", tf.zeros_like(ids, tf.float32))
        # A finished article gets a neighbour's results, which nothing reads.
        places = tf.maximum(tf.cumsum(tf.cast(goes_on, tf.int32)) - 1, 0)
        tokens, log_probabilities, reward = _take((*listed, reward), places)

        with tf.device(HOST):
            costs = costs_of(tokens, log_probabilities, reward, known, written, time)
            choices = Choices(tokens, log_probabilities, costs)
            return _regroup(choices, articles * searches, beams), (unfinished, decoder_state, known)

    def costs_of(
        tokens: Tensor,
        log_probabilities: Tensor,
        reward: Tensor,
        known: Any,
        written: Tensor,
        time: Tensor,
    ) -> Tensor:
        each = ConstraintState(*(part[..., None] for part in known))
        costs = constraints.costs(each, written[..., : time + 1], tokens) + _duplicates(tokens)
        starts_phrase = constraints.is_forced(each, tokens) & ~constraints.must_follow(each)
        costs += tf.where(starts_phrase, _REQUIRED_PHRASE_REWARD, 0.0)
        costs += reward[..., None] - look_up(charges, tokens)
        branches = (time == prefix_steps[:, None, None]) & (openings > 0)
        costs += tf.where(
            branches & (_ranks(log_probabilities + costs) != openings), IMPOSSIBLE, 0.0
        )
        if inputs.uniforms is not None:
            scores, settings = log_probabilities + costs, (inputs.temperature, inputs.top_p)
            costs += tf.cond(
                inputs.temperature > 0,
                lambda: draw(scores, inputs.uniforms[..., time], *settings),
                lambda: tf.zeros_like(scores),
            )
        return costs

    everything = _Unfinished(tf.range(articles), memory, vocabulary)
    found = beam_search(
        step,
        (everything, first_state, constraints.initial_state(hypotheses)),
        rows=articles * searches,
        beams=beams,
        max_steps=tf.reduce_max(inputs.max_characters) + 1,
        end_token=end,
        length_penalty=inputs.length_penalty,
    )
    keep = tf.minimum(inputs.keep, beams)
    steps = tf.reduce_max(tf.math.count_nonzero(found.tokens - NO_TOKEN, -1, dtype=tf.int32))
    tokens, scores = (part[:, :keep, : tf.maximum(steps, 1)] for part in found[:2])
    best = _regroup(Hypotheses(tokens, scores, found.scores[:, :keep]), articles, searches * keep)
    is_open = tf.reduce_all(tf.math.is_nan(inputs.traits))
    return best, Known(is_open, best.log_probabilities, use_probabilities(batch, memory))


def _needs_question_word(model: "HeadlineModel", inputs: SearchInputs) -> Tensor:
    """Other models may know none that fits, and only Chinese tokens are marked as asking."""
    if model.has_critic and any(token.flags & Flag.ASKS for token in model.preprocessor.tokens):
        return inputs.reranks
    return getattr(model, "question_types", False)


def _reorder(
    unfinished: _Unfinished, state: Any, parents: Tensor, goes_on: Tensor
) -> tuple[_Unfinished, Any]:
    """Drops finished articles, and gives each hypothesis its parent's state.

    Both can be large, so the state is copied once a step, and the memory only when an article ends.
    """
    kept = tf.cast(tf.where(tf.gather(goes_on, unfinished.rows))[:, 0], tf.int32)
    unfinished = tf.cond(
        tf.size(kept) < tf.size(unfinished.rows),
        lambda: _take(unfinished, kept),
        lambda: unfinished,
    )
    parents = tf.gather(parents, unfinished.rows)

    def of_parents(values: Tensor) -> Tensor:
        if not values.shape.rank:
            return values
        rows, columns, *rest = tf.unstack(tf.shape(values))
        flat = tf.reshape(values, [rows * columns, *rest])
        picked = tf.gather(flat, kept[:, None] * columns + parents)
        return tf.ensure_shape(picked, [None, *values.shape[1:]])

    return unfinished, tf.nest.map_structure(of_parents, state)


def unsupported_costs(
    vocabulary: ExtendedVocabulary, in_article: Tensor, reranks: Tensor
) -> Tensor:
    """What writing each token costs [batch, tokens], where the article lacks it."""
    articles, size = tf.unstack(tf.shape(vocabulary.flags), 2)
    places = tf.where(in_article, vocabulary.article + tf.range(articles)[:, None] * size, -1)
    held = tf.math.unsorted_segment_sum(tf.ones_like(places), places, articles * size)
    needs, is_name = (
        tf.bitwise.bitwise_and(vocabulary.flags, int(flag)) > 0
        for flag in (Flag.NEEDS_SUPPORT, Flag.NAME)
    )
    charged = reranks & needs & (tf.reshape(held, (articles, size)) == 0)
    return tf.where(charged, tf.where(is_name, _UNSUPPORTED_NAME_COST, _UNSUPPORTED_COST), 0.0)


def _take(nested: Any, rows: Tensor) -> Any:
    return tf.nest.map_structure(lambda x: tf.gather(x, rows) if x.shape.rank else x, nested)


def _regroup(nested: Any, rows: Tensor, columns: Tensor) -> Any:
    return tf.nest.map_structure(
        lambda x: tf.reshape(x, [rows, columns, *tf.unstack(tf.shape(x), x.shape.rank)[2:]]), nested
    )


def _duplicates(tokens: Tensor) -> Tensor:
    order = tf.range(tf.shape(tokens)[-1])
    earlier = (tokens[..., None] == tokens[..., None, :]) & (order[:, None] > order)
    return tf.where(tf.reduce_any(earlier, axis=-1), IMPOSSIBLE, 0.0)


def _ranks(scores: Tensor) -> Tensor:
    return tf.reduce_sum(tf.cast(scores[..., None] < scores[..., None, :], tf.int32), axis=-1)
