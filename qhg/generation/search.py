"""Joins a model, the rules and beam search into one graph that runs several searches an article."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import tensorflow as tf

from qhg.generation.beam_search import Choices, Hypotheses, beam_search
from qhg.generation.constraints import Draft, Rules, look_up
from qhg.generation.extended_vocabulary import Flag, Lexicon
from qhg.generation.sampling import draw
from qhg.ops.common import IMPOSSIBLE, Tensor
from qhg.text.vocabulary import EOD_ID

_SHORTLIST = 12
# In log probability: the reward for starting a required phrase, and what a reranked search pays
# for a word and for a name that the article lacks.
_REQUIRED_PHRASE_REWARD = 5.0
_UNSUPPORTED_COSTS = {Flag.UNSUPPORTED: 1.0, Flag.UNSUPPORTED_NAME: 5.0}
_BLOCK_WIDTHS = range(24, 65)
_SMALLEST_PROBABILITY = 1e-12


class Decodable(Protocol):
    """What the search needs of a model."""

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[Any, Any]:
        """Reads articles. Returns a memory and a state for `traits` [batch, hypotheses, traits].

        The memory is a dict. It may hold `chances` [batch, words]: that a headline uses each.
        """

    def decode_step(
        self, memory: Any, state: Any, word_ids: Tensor, slots: Tensor
    ) -> tuple[Tensor, Tensor | None, Any]:
        """Reads each hypothesis's last word; returns what `VocabularyGateDecoder.step` does.

        A state that has a `reward` [batch, hypotheses] adds it to the search's scores.
        """


class Plan(NamedTuple):
    """How to search a batch.

    Attributes:
        asks_question, min_characters, max_characters: [batch].
        traits: what each search aims for [batch, searches, traits].
        openings: [searches]. Search n > 0 starts with the n-th likeliest word after the best one.
        temperature, top_p, uniforms: see `draw`; the last is [batch, searches, steps]. A
            temperature of 0 draws nothing.
    """

    asks_question: Tensor
    min_characters: Tensor
    max_characters: Tensor
    traits: Tensor
    openings: Tensor
    beams: Tensor
    length_penalty: Tensor
    temperature: Tensor = 0.0
    top_p: Tensor = 1.0
    uniforms: Tensor = None


def search(
    model: Decodable,
    batch: dict[str, Tensor],
    lexicon: Lexicon,
    plan: Plan,
    end_token: int,
    unknown_token: int,
    question_words: int = 0,
) -> tuple[Hypotheses, Tensor]:
    """Returns hypotheses [batch, searches * beams, ...], and the memory's `chances` or zeros."""
    articles, searches = tf.shape(plan.traits)[0], tf.shape(plan.traits)[1]
    rules = Rules(
        lexicon,
        plan.asks_question,
        plan.min_characters,
        plan.max_characters,
        end_token,
        question_words,
    )
    memory, decoder_state = model.encode(batch, tf.repeat(plan.traits, plan.beams, axis=1))
    openings = tf.repeat(plan.openings, plan.beams)[None, :, None]
    prefix_steps = tf.reduce_sum(tf.math.cumprod(lexicon.script_forced, axis=1), axis=1)[
        :, None, None
    ]

    # The model and the rules see a row an article; beam search sees a row a search.
    def by_article(nested: Any) -> Any:
        return _regroup(nested, articles, searches * plan.beams)

    def by_search(nested: Any) -> Any:
        return _regroup(nested, articles * searches, plan.beams)

    def propose(rows: Tensor, memory: Any, state: Any, *last_and_needed: Tensor) -> tuple:
        words, copied, state = model.decode_step(memory, state, *last_and_needed[:2])
        own = Lexicon(*(tf.gather(part, rows) for part in lexicon))
        listed = _shortlist(words, copied, own, last_and_needed[2], plan.beams, unknown_token)
        return *listed, state

    def step(state: Any, written: Tensor, time: Tensor, alive: Tensor) -> tuple[Choices, Any]:
        (decoder_state, draft), written, alive = by_article((state, written, alive))
        last = tf.where(time > 0, tf.gather(written, tf.maximum(time - 1, 0), axis=-1), end_token)
        draft = rules.after(draft, last)
        word_ids = tf.where(time > 0, look_up(lexicon.word_ids, last), EOD_ID)
        needed = rules.needed(draft)
        tokens, log_probabilities, decoder_state = _on_rows(
            tf.reduce_any(alive, axis=1),
            propose,
            (memory, decoder_state, word_ids, look_up(lexicon.slots, last), needed),
        )

        each = Draft(*(part[..., None] for part in draft))
        costs = rules.judge(each, written[..., : time + 1], tokens) + _duplicates(tokens)
        if hasattr(decoder_state, "reward"):
            costs += decoder_state.reward[..., None]
        for flag, cost in _UNSUPPORTED_COSTS.items():
            costs -= tf.where(rules.has(tokens, flag), cost, 0.0)
        starts_phrase = rules.is_scripted(each, tokens) & ~rules.is_forced(each)
        costs += tf.where(starts_phrase, _REQUIRED_PHRASE_REWARD, 0.0)
        branches = (time == prefix_steps) & (openings > 0)
        costs += tf.where(
            branches & (_ranks(log_probabilities + costs) != openings), IMPOSSIBLE, 0.0
        )
        if plan.uniforms is not None:
            scores, settings = log_probabilities + costs, (plan.temperature, plan.top_p)
            costs += tf.cond(
                plan.temperature > 0,
                lambda: draw(scores, plan.uniforms[..., time], *settings),
                lambda: tf.zeros_like(scores),
            )
        return by_search((Choices(tokens, log_probabilities, costs), (decoder_state, draft)))

    found = beam_search(
        step,
        by_search((decoder_state, rules.blank(searches * plan.beams))),
        rows=articles * searches,
        beams=plan.beams,
        max_steps=tf.reduce_max(plan.max_characters) + 1,
        end_token=end_token,
        length_penalty=plan.length_penalty,
        tells_alive=True,
    )
    return by_article(found), memory.get("use_probabilities", tf.zeros(tf.shape(batch["article"])))


def _on_rows(wanted: Tensor, action: Callable[..., Any], given: tuple) -> Any:
    """Runs the model on unfinished articles alone. The others get a neighbour's results."""
    rows = tf.where(wanted)[:, 0]
    places = tf.maximum(tf.cumsum(tf.cast(wanted, tf.int32)) - 1, 0)

    def taken(nested: Any, at: Tensor) -> Any:
        return tf.nest.map_structure(
            lambda x: tf.gather(x, at) if tf.convert_to_tensor(x).shape.rank else x, nested
        )

    return taken(action(rows, *taken(given, rows)), places)


def _shortlist(
    words: Tensor,
    copied: Tensor | None,
    lexicon: Lexicon,
    needed: Tensor,
    beams: Tensor,
    unknown_token: int,
) -> tuple[Tensor, Tensor]:
    """The likeliest entries and the `needed` ones, with log probabilities; [batch, hypotheses, ·].

    The best entries are nearly always among the best output words or the best copies, so the two
    are never added up over the whole lexicon.
    """
    size = tf.maximum(_SHORTLIST, beams + 1)
    batch, hypotheses, outputs = tf.unstack(tf.shape(words), 3)
    # Copying rows is quicker than broadcasting along a middle axis.
    articles = tf.repeat(tf.range(batch)[:, None], hypotheses, axis=1)
    writable = tf.gather(tf.cast(lexicon.writable[:, :outputs], tf.float32), articles)
    parts = [needed, _greatest(words * writable, tf.minimum(size, outputs))]
    if copied is not None:
        positions = tf.math.top_k(copied, tf.minimum(size, tf.shape(copied)[-1])).indices
        parts.append(look_up(lexicon.article, positions))
    tokens = tf.concat(parts, axis=-1)

    is_output, slots = tokens < outputs, look_up(lexicon.slots, tokens)
    written = tf.gather(words, tf.where(is_output, tokens, unknown_token), batch_dims=2)
    # A required word that can be neither written nor copied is as likely as an unknown word.
    probabilities = tf.where(is_output | (slots == 0), written, 0.0)
    if copied is not None:
        by_slot = _sum_by_slot(copied, look_up(lexicon.slots, lexicon.article))
        probabilities += tf.gather(by_slot, slots, batch_dims=2)
    return tokens, tf.math.log(tf.maximum(probabilities, _SMALLEST_PROBABILITY))


def _sum_by_slot(copied: Tensor, slots: Tensor) -> Tensor:
    """Adds up each spelling's positions: [batch, hypotheses, words] to [·, ·, 1 + words]."""
    batch, hypotheses, words = tf.unstack(tf.shape(copied), 3)
    rows = tf.where(slots > 0, slots + tf.range(batch)[:, None] * (words + 1), -1)
    sums = tf.math.unsorted_segment_sum(tf.transpose(copied, (0, 2, 1)), rows, batch * (words + 1))
    return tf.transpose(tf.reshape(sums, (batch, words + 1, hypotheses)), (0, 2, 1))


def _greatest(values: Tensor, count: Tensor) -> Tensor:
    """`top_k`'s indices, several times sooner: they lie in the blocks of greatest maximum."""
    batch, hypotheses, size = tf.unstack(tf.shape(values), 3)
    # A width that leaves nothing over spares a copy of the values.
    width = min(_BLOCK_WIDTHS, key=lambda width: (values.shape[-1] or 0) % width)
    whole = size // width
    blocks = tf.reshape(values[..., : whole * width], (batch, hypotheses, whole, width))
    best = tf.math.top_k(tf.reduce_max(blocks, axis=-1), tf.minimum(count, whole)).indices
    within = tf.sort(best)[..., None] * width + tf.range(width)
    rest = tf.broadcast_to(tf.range(whole * width, size), (batch, hypotheses, size % width))
    places = tf.concat([tf.reshape(within, (batch, hypotheses, -1)), rest], axis=-1)
    chosen = tf.math.top_k(tf.gather(values, places, batch_dims=2), count).indices
    return tf.gather(places, chosen, batch_dims=2)


def _duplicates(tokens: Tensor) -> Tensor:
    order = tf.range(tf.shape(tokens)[-1])
    earlier = (tokens[..., None] == tokens[..., None, :]) & (order[:, None] > order)
    return tf.where(tf.reduce_any(earlier, axis=-1), IMPOSSIBLE, 0.0)


def _ranks(scores: Tensor) -> Tensor:
    return tf.reduce_sum(tf.cast(scores[..., None] < scores[..., None, :], tf.int32), axis=-1)


def _regroup(nested: Any, rows: Tensor, columns: Tensor) -> Any:
    def regroup(values: Tensor) -> Tensor:
        rest = values.shape[2:]
        sizes = [tf.shape(values)[axis] if n is None else n for axis, n in enumerate(rest, 2)]
        return tf.ensure_shape(tf.reshape(values, [rows, columns, *sizes]), [None, None, *rest])

    return tf.nest.map_structure(regroup, nested)
