"""A headline model on a T5 checkpoint. The English model, `en`, is one."""

from collections.abc import Sequence
from typing import Any

import keras
import sentencepiece
from keras import ops

from qhg.files import PathLike
from qhg.generation.configs import RankedSearches
from qhg.models.transformer import attention, t5
from qhg.models.transformer.adapted_model import AdaptedModel
from qhg.models.transformer.backbone import Backbone
from qhg.models.transformer.t5_preprocessor import T5Preprocessor
from qhg.ops.common import Tensor
from qhg.text.styles import Style

_PIECES_FILE = "spiece.model"
_QUESTION = Style("question", pairs=0, asks_question=True, mean_characters=65.0)


@keras.saving.register_keras_serializable("qhg")
class T5HeadlineModel(AdaptedModel):
    """A frozen T5 with adapters on its decoder. `AdaptedModel` has the other arguments.

    Args:
        styles: the first is the default. The instruction before each article names its style, and
            counts towards `max_words`.
    """

    preprocessor: T5Preprocessor
    # An English question's first word decides its kind.
    ranked_searches = RankedSearches(openings=4, beams=0.5)

    def __init__(
        self,
        backbone: PathLike | Backbone,
        styles: Sequence[Style] = (_QUESTION,),
        *,
        rank: int = 16,
        max_words: int = 128,
        **kwargs: Any,
    ) -> None:
        super().__init__(backbone, rank, max_words, **kwargs)
        source = self.backbone
        source.require("t5")
        with source.reading():
            config = t5.T5Config.from_json(source.config, source.name)
        source.verify(_PIECES_FILE)
        with source.reading():
            pieces = source.file(_PIECES_FILE).read_bytes()
            tokenizer = sentencepiece.SentencePieceProcessor(model_proto=pieces)
            self.preprocessor = T5Preprocessor(tokenizer, config.vocab_size, styles, max_words)
        with source.weights(self.precision, t5.UNUSED_WEIGHTS) as weights:
            self.t5 = t5.T5(config, weights, rank, name="t5")
        self.add_critic(config.d_model)

    def read(self, article: Tensor) -> dict[str, Any]:
        return {"keys_values": self.t5.encode(article, article != 0), "mask": article != 0}

    def call(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        self.check_batch(batch)
        memory, steps = self.read(batch["article"]), self.steps_before(batch["headline"])
        decoded = self._decode(memory, steps.ids, steps.earlier)
        logits = self.t5.logits(decoded.states)
        losses = ops.sparse_categorical_crossentropy(batch["headline"], logits, from_logits=True)
        weights = ops.mean(ops.cast(decoded.attention, "float32"), axis=1)
        return {
            "log_likelihood": -losses,
            "token_attention": weights,
            "critic_states": decoded.critic_states,
        }

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Any], Any]:
        memory = self.read(batch["article"])
        return memory, attention.empty_cache(memory["keys_values"], ops.shape(traits)[1])

    def decode_step(
        self, memory: dict[str, Any], state: Any, token_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, None, Any]:
        articles, hypotheses = ops.shape(token_ids)
        cache = attention.reshaped(state, articles * hypotheses)
        visible = ops.ones((articles * hypotheses, 1, ops.shape(cache[0][0])[2] + 1), "bool")
        decoded = self._decode(memory, ops.reshape(token_ids, (-1, 1)), visible, cache)
        logits = self.t5.logits(ops.reshape(decoded.states, (articles, hypotheses, -1)))
        return ops.softmax(logits), None, attention.reshaped(decoded.cache, articles, hypotheses)

    def _decode(
        self, memory: dict[str, Any], ids: Tensor, visible: Tensor, cache: Any = None
    ) -> t5.Decoded:
        return self.t5.decode(ids, visible, memory["keys_values"], memory["mask"], cache)
