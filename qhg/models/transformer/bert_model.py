"""A headline model on a BERT checkpoint. The larger Chinese model, `zh-large`, is one."""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from qhg.data.corpus import Corpus
from qhg.errors import InputError
from qhg.files import PathLike
from qhg.generation.configs import RankedSearches
from qhg.models.transformer import attention, bert
from qhg.models.transformer.adapted_model import AdaptedModel, styles_of
from qhg.models.transformer.adapters import PlainLayer
from qhg.models.transformer.backbone import Backbone
from qhg.models.transformer.bert_preprocessor import BertPreprocessor
from qhg.models.transformer.critic import critic_layer
from qhg.models.transformer.packing import SharedStarts
from qhg.models.transformer.pointer import Alignment, GatedPointer, SelectiveRead
from qhg.ops.common import Tensor
from qhg.text.styles import Style
from qhg.text.vocabulary import Vocabulary

_PIECES_FILE = "vocab.txt"
_QUESTION = Style("question", pairs=0, asks_question=True, mean_characters=22.0)
_SMALLEST_PROBABILITY = 1e-12
_SMALLEST_SHARE = 1e-30
# BERT's position vectors are this much smaller than its states.
_POSITION_SCALE = 25.0


@keras.saving.register_keras_serializable("qhg")
class BertHeadlineModel(AdaptedModel):
    """Frozen BERT reads the article. The same layers, with adapters, then follow the headline.

    `AdaptedModel` has the other arguments.

    Args:
        styles: the first is the default.
        depth: how many of the checkpoint's layers are used, from the first; at most all.
        output_pieces: those that can be written without being copied; by default, all.
    """

    preprocessor: BertPreprocessor
    ranked_searches = RankedSearches(openings=1, beams=1)
    settings = ("language", "depth", "output_pieces")

    def __init__(
        self,
        backbone: PathLike | Backbone,
        styles: Sequence[Style] = (_QUESTION,),
        *,
        language: str = "zh",
        depth: int = 8,
        output_pieces: Sequence[str] | None = None,
        rank: int = 32,
        max_words: int = 176,
        **kwargs: Any,
    ) -> None:
        super().__init__(backbone, rank, max_words, **kwargs)
        source = self.backbone
        source.require("bert")
        with source.reading():
            config = bert.BertConfig.from_json(source.config, source.name)
        if max_words > config.max_position_embeddings or depth < 1:
            most = config.max_position_embeddings
            raise InputError(f"max_words must be at most {most}, and depth at least 1.")
        self.language, self.depth = language, min(depth, config.num_hidden_layers)
        self.output_pieces = None if output_pieces is None else tuple(output_pieces)
        source.verify(_PIECES_FILE)
        with source.reading():
            pieces = source.file(_PIECES_FILE).read_text("utf-8").removesuffix("\n").split("\n")
            self.preprocessor = BertPreprocessor(pieces, language, styles, max_words, output_pieces)
        if lacked := set(output_pieces or ()).difference(pieces):
            raise InputError(f"The backbone {source.name} has no piece {min(lacked)!r}.")
        unused = bert.unused_weights(config, self.depth)
        with source.weights(self.precision, unused, bert.usual_name) as weights:
            self.bert = bert.Bert(config, weights, self.depth, rank, name="bert")

        width, tokens = config.hidden_size, self.preprocessor.tokens
        ids, asks = [token.id for token in tokens], list(map(self.preprocessor.asks, tokens))
        self.style_embedding = StyleEmbedding(len(styles), width)
        self.selective_read = SelectiveRead(width)
        self.pointer = GatedPointer(width, config.vocab_size, ids, asks)
        self.add_critic(width)
        # Each piece's place among the outputs; -1 for one that can only be copied.
        self._places = np.full(config.vocab_size, -1, np.int32)
        self._places[ids] = range(len(ids))
        self._asks = np.array(asks)

    def for_corpus(
        self, corpus: Corpus | Vocabulary, max_words: int | None = None, **changes: Any
    ) -> Self:
        """Returns an uncompiled copy to fine-tune on `corpus`, whose default style it adopts.

        It can also write the pieces that the corpus's headlines need and cannot copy.
        """
        if self.output_pieces is not None:
            needed = self._pieces_to_write(corpus, max_words or self.max_words)
            changes = {"output_pieces": [*dict.fromkeys([*self.output_pieces, *needed])]} | changes
        return super().for_corpus(corpus, max_words, **changes)

    def _pieces_to_write(self, corpus: Corpus | Vocabulary, max_words: int) -> list[str]:
        pieces, ids = self.preprocessor.pieces, set[int]()
        styles = styles_of(corpus, self.language)  # Refuses another language before the long part.
        reader = BertPreprocessor(pieces, self.language, styles, max_words, ())
        if isinstance(corpus, Corpus):
            for example in map(reader.encode_pair, corpus.pairs("train")):
                ids.update(example["headline"][example["headline_copy_ids"] == 0].tolist())
        else:
            for word in itertools.compress(corpus.words, corpus.novel_counts):
                for spelling in {word, corpus.usual_spellings.get(word, word)}:
                    ids.update(token.id for token in reader.tokenize(spelling))
        return [pieces[each] for each in sorted(ids)]

    def _carried_over(self, weight: keras.Variable, copy: Self) -> np.ndarray:
        """A style keeps its vector by name, and a new one starts as this model's default."""
        if weight is not self.style_embedding.table:
            return weight.numpy()
        known, names = self.preprocessor, copy.preprocessor.style_names
        return weight.numpy()[[known.style_id(known.find_style(name)) for name in names]]

    def call(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        self.check_batch(batch)
        memory, headline = self._memory(batch), batch["headline"]
        steps, mask = self.steps_before(headline), _with_start(batch["article"])
        alignment = Alignment.of(batch["article"], steps.ids[:, None], steps.earlier[:, None])
        shared = SharedStarts(batch)
        ids, positions = map(shared.distinct, (steps.ids, steps.positions))
        alignment = Alignment(*map(shared.distinct, alignment))
        vectors = self._embed(memory, ids, positions, alignment)
        visible = shared.visible(steps.earlier)
        layers, _ = self.bert.follow(vectors, visible, memory["keys_values"], mask)
        written, copied = map(shared.spread, self._predict(memory, layers[-1], alignment))

        copy_ids = batch["headline_copy_ids"][..., None]
        sources = ops.where((copy_ids == batch["article_copy_ids"][:, None]), copied, 0.0)
        places = ops.take(self._places, headline)[..., None]
        unknown = self._places[self.preprocessor.unknown.id]
        own = ops.take_along_axis(written, ops.where(places < 0, unknown, places), axis=-1)
        own = ops.where((places < 0) & (copy_ids > 0), 0.0, own)[..., 0]
        copy = ops.sum(sources, axis=-1)
        likelihoods = ops.log(ops.maximum(own + copy, _SMALLEST_PROBABILITY))
        shown = self._for_explain(batch, written, copied, own, copy)
        return {
            "log_likelihood": likelihoods,
            "critic_states": shared.spread(layers[critic_layer(self.depth)]),
            **shown,
        }

    def _for_explain(
        self, batch: dict[str, Tensor], written: Tensor, copied: Tensor, own: Tensor, copy: Tensor
    ) -> dict[str, Tensor]:
        """As a word model names them. `own` and `copy` are the two shares of each target."""
        places = ops.take(self._places, batch["headline"])
        asks = ops.take(self._asks, ops.maximum(places, 0))
        sides = ops.where(self._asks, written, 0.0), ops.where(self._asks, 0.0, written), copied
        gate = ops.stack([ops.sum(side, axis=-1) for side in sides], axis=-1)
        branches = ops.stack([ops.where(asks, own, 0.0), ops.where(asks, 0.0, own), copy], axis=-1)
        gate, branches = (ops.maximum(each, _SMALLEST_SHARE) for each in (gate, branches))
        pointed = copied / gate[..., 2:]
        unwritten = (places < 0) | (batch["headline"] == self.preprocessor.unknown.id)
        return {
            "gate_log_probabilities": ops.log(gate),
            "branch_log_likelihoods": ops.log(branches),
            "is_unknown": unwritten & (batch["headline_copy_ids"] == 0),
            "copy_attention": pointed,
            "token_attention": pointed,
        }

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Any], Any]:
        memory, (articles, hypotheses) = self._memory(batch), ops.shape(traits)[:2]
        places = ops.take(self._places, batch["article"])
        memory["respelled"] = ops.where(batch["article_respelled"], places, -1)
        written = ops.zeros((articles, hypotheses, 0), "int32")
        return memory, (written, attention.empty_cache(memory["keys_values"], hypotheses))

    def decode_step(
        self, memory: dict[str, Any], state: Any, token_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, Tensor, Any]:
        articles, hypotheses = ops.shape(token_ids)
        written = ops.concatenate([state[0], token_ids[..., None]], axis=-1)
        earlier = ops.ones_like(written, "bool")[:, :, None]
        alignment = Alignment.of(memory["article"], written, earlier)
        vectors = self._embed(memory, token_ids, ops.shape(state[0])[-1], alignment)
        layers, cache = self.bert.follow(
            ops.reshape(vectors, (-1, 1, vectors.shape[-1])),
            ops.reshape(earlier, (articles * hypotheses, 1, -1)),
            memory["keys_values"],
            _with_start(memory["article"]),
            attention.reshaped(state[1], articles * hypotheses),
        )
        states = ops.reshape(layers[-1], ops.shape(vectors))
        state = written, attention.reshaped(cache, articles, hypotheses)
        own, copied = self._predict(memory, states, alignment)
        # Training counts writing a piece towards every token with its id, so the search must too.
        places = memory["respelled"][:, None]
        lent = ops.take_along_axis(own, ops.maximum(places, 0), axis=-1)
        return own, copied + ops.where(places < 0, 0.0, lent), state

    def _memory(self, batch: dict[str, Tensor]) -> dict[str, Any]:
        article = batch["article"]
        start = ops.full_like(article[:, :1], self.preprocessor.start_id)
        states, keys_values = self.bert.read(ops.concatenate([start, article], axis=1))
        # The pointer needs to know how early a phrase stands, which the last states hardly keep.
        states = states[:, 1:] + self.bert.positions[: ops.shape(article)[1]] * _POSITION_SCALE
        return {
            "article": article,
            "states": states,
            "keys_values": keys_values,
            "keys": self.pointer.keys(states),
            "copyable": batch["article_copy_ids"] > 0,
            "style": self.style_embedding(batch["style"]),
        }

    def _embed(
        self, memory: dict[str, Any], ids: Tensor, positions: Tensor, at: Alignment
    ) -> Tensor:
        vectors = self.bert.embed_headline(ids, positions)
        vectors += self.selective_read(memory["states"], at.runs, at.cursor)
        return vectors + ops.cast(memory["style"], vectors.dtype)

    def _predict(self, memory: dict[str, Any], states: Tensor, at: Alignment) -> tuple[Tensor, ...]:
        return self.pointer(states, self.bert.pieces, memory["keys"], at.cues, memory["copyable"])


class StyleEmbedding(PlainLayer):
    def __init__(self, styles: int, width: int) -> None:
        super().__init__()
        self.table = self.add_weight((styles, width), "zeros", name="table")

    def call(self, styles: Tensor) -> Tensor:
        return ops.take(self.table, styles, axis=0)[:, None]


def _with_start(article: Tensor) -> Tensor:
    return ops.pad(article, [(0, 0), (1, 0)], constant_values=1) != 0
