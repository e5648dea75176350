"""T5 (Raffel et al. 2020), and its version 1.1, which Flan-T5 is.

States are [tokens, width], with a batch's rows end to end, so that a dense layer is one product.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from keras import ops

from qhg.errors import InputError
from qhg.models.transformer.adapters import AdaptedDense, PretrainedLayer
from qhg.models.transformer.attention import KeysValues, by_head, extended, score_bias
from qhg.models.transformer.backbone import Weights
from qhg.models.transformer.critic import critic_layer
from qhg.ops.common import Tensor

# Some checkpoints hold two copies of the embeddings, and a bias that T5 never adds.
UNUSED_WEIGHTS = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",
)


def _gelu(values: Tensor) -> Tensor:
    """The usual tanh form, written without a power, which is slow in bfloat16."""
    return values * ops.sigmoid(values * (1.5957691216 + 0.0713548163 * ops.square(values)))


_ACTIVATIONS = {"relu": ops.relu, "gated-gelu": _gelu}


@dataclasses.dataclass(frozen=True)
class T5Config:
    """The fields of a checkpoint's config.json, with the defaults that it may leave out."""

    vocab_size: int
    d_model: int
    d_kv: int
    d_ff: int
    num_heads: int
    num_layers: int
    num_decoder_layers: int | None = None
    relative_attention_num_buckets: int = 32
    relative_attention_max_distance: int = 128
    layer_norm_epsilon: float = 1e-6
    feed_forward_proj: str = "relu"
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool | None = None

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], backbone: str) -> Self:
        if (activation := fields.get("feed_forward_proj", "relu")) not in _ACTIVATIONS:
            raise InputError(f"The backbone {backbone} uses {activation}, which qhg lacks.")
        known = {field.name for field in dataclasses.fields(cls)}
        return cls(**{name: value for name, value in fields.items() if name in known})


def _dense(read: Weights, path: str, inputs: int, outputs: int, rank: int) -> AdaptedDense:
    kernel = read(f"{path}.weight", (outputs, inputs)).T
    return AdaptedDense(kernel, rank, name=path.rpartition(".")[2])


class RMSNorm(PretrainedLayer):
    def __init__(self, config: T5Config, read: Weights, path: str) -> None:
        super().__init__()
        self.epsilon = config.layer_norm_epsilon
        self.scale = self.frozen("scale", read(f"{path}.weight", (config.d_model,)))

    def call(self, states: Tensor) -> Tensor:
        mean_square = ops.mean(ops.square(states), axis=-1, keepdims=True)
        return states * ops.rsqrt(mean_square + self.epsilon) * self.scale


class RelativeBias(PretrainedLayer):
    """What each head adds to a score for the distance from the query to the key."""

    def __init__(self, config: T5Config, read: Weights, stack: str, causal: bool) -> None:
        super().__init__()
        self.causal = causal
        self.reach = config.relative_attention_max_distance
        buckets = config.relative_attention_num_buckets
        path = f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        by_distance = read(path, (buckets, config.num_heads))[self._buckets(buckets)]
        self.by_distance = self.frozen("by_distance", by_distance.T)

    def _buckets(self, count: int) -> np.ndarray:
        """Of each distance within reach: near ones have their own, and far ones share."""
        distances = np.arange(-self.reach, self.reach + 1)
        count = count if self.causal else count // 2
        exact, sizes = count // 2, np.abs(distances)
        spread = np.log(np.maximum(sizes, 1) / exact) / math.log(self.reach / exact)
        far = np.minimum(exact + (spread * (count - exact) + 1e-9).astype(int), count - 1)
        ahead = 0 if self.causal else count * (distances > 0)
        return np.where(sizes < exact, sizes, far) + ahead

    def call(self, queries: Tensor, keys: Tensor) -> Tensor:
        """From the positions [queries] and [keys] to [1, heads, queries, keys]."""
        distances = ops.clip(keys[None] - queries[:, None], -self.reach, self.reach)
        return ops.take(self.by_distance, distances + self.reach, axis=1)[None]


class Attention(PretrainedLayer):
    def __init__(
        self, config: T5Config, read: Weights, path: str, rank: int, key_rank: int
    ) -> None:
        super().__init__()
        self.heads, inner = config.num_heads, config.num_heads * config.d_kv
        self.query = _dense(read, f"{path}.q", config.d_model, inner, rank)
        self.key = _dense(read, f"{path}.k", config.d_model, inner, key_rank)
        self.value = _dense(read, f"{path}.v", config.d_model, inner, key_rank)
        self.out = _dense(read, f"{path}.o", inner, config.d_model, rank)

    def keys_values(self, states: Tensor, rows: Tensor) -> KeysValues:
        keys, values = self.key(states), self.value(states)
        return by_head(keys, rows, self.heads), by_head(values, rows, self.heads)

    def call(
        self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Also returns the weights. Rows that share their keys are queries of one row."""
        queries = by_head(self.query(states), ops.shape(keys)[0], self.heads)
        weights = ops.softmax(ops.einsum("bhqd,bhkd->bhqk", queries, keys) + bias)
        attended = ops.transpose(ops.matmul(weights, values), (0, 2, 1, 3))
        return self.out(ops.reshape(attended, (-1, self.out.kernel.shape[0]))), weights


class FeedForward(PretrainedLayer):
    def __init__(self, config: T5Config, read: Weights, path: str, rank: int) -> None:
        super().__init__()
        self.norm = RMSNorm(config, read, f"{path}.layer_norm")
        self.activation = _ACTIVATIONS[config.feed_forward_proj]
        path, sizes = f"{path}.DenseReluDense", (config.d_model, config.d_ff)
        gated = config.feed_forward_proj.startswith("gated")
        self.inner = _dense(read, f"{path}.wi_0" if gated else f"{path}.wi", *sizes, rank)
        self.linear = _dense(read, f"{path}.wi_1", *sizes, rank) if gated else None
        self.outer = _dense(read, f"{path}.wo", config.d_ff, config.d_model, rank)

    def call(self, states: Tensor) -> Tensor:
        normed = self.norm(states)
        hidden = self.activation(self.inner(normed))
        if self.linear is not None:
            hidden = hidden * self.linear(normed)
        return states + self.outer(hidden)


class EncoderBlock(PretrainedLayer):
    def __init__(self, config: T5Config, read: Weights, path: str) -> None:
        super().__init__()
        self.norm = RMSNorm(config, read, f"{path}.0.layer_norm")
        self.attention = Attention(config, read, f"{path}.0.SelfAttention", 0, 0)
        self.feed_forward = FeedForward(config, read, f"{path}.1", 0)

    def call(self, states: Tensor, bias: Tensor) -> Tensor:
        normed = self.norm(states)
        keys, values = self.attention.keys_values(normed, ops.shape(bias)[0])
        return self.feed_forward(states + self.attention(normed, keys, values, bias)[0])


class DecoderBlock(PretrainedLayer):
    def __init__(self, config: T5Config, read: Weights, path: str, rank: int) -> None:
        super().__init__()
        self.norm = RMSNorm(config, read, f"{path}.0.layer_norm")
        self.attention = Attention(config, read, f"{path}.0.SelfAttention", rank, rank)
        self.cross_norm = RMSNorm(config, read, f"{path}.1.layer_norm")
        # With no adapter on the article's keys and values, no gradient runs over its length.
        self.cross_attention = Attention(config, read, f"{path}.1.EncDecAttention", rank, 0)
        self.feed_forward = FeedForward(config, read, f"{path}.2", rank)

    def decode(
        self,
        states: Tensor,
        bias: Tensor,
        memory: KeysValues,
        memory_bias: Tensor,
        cache: KeysValues | None,
    ) -> tuple[Tensor, KeysValues, Tensor]:
        normed = self.norm(states)
        cache = extended(cache, *self.attention.keys_values(normed, ops.shape(bias)[0]))
        states = states + self.attention(normed, *cache, bias)[0]
        read, weights = self.cross_attention(self.cross_norm(states), *memory, memory_bias)
        return self.feed_forward(states + read), cache, weights


class Decoded(NamedTuple):
    """`attention` is the last block's, over the article [articles, heads, steps, positions]."""

    states: Tensor
    critic_states: Tensor
    cache: list[KeysValues]
    attention: Tensor


class T5(PretrainedLayer):
    """The encoder is frozen, and the decoder's dense layers have adapters of `rank`."""

    def __init__(self, config: T5Config, read: Weights, rank: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.config = config
        embeddings = read("shared.weight", (config.vocab_size, config.d_model))
        self.embeddings = self.frozen("embeddings", embeddings)
        self.encoder_bias = RelativeBias(config, read, "encoder", causal=False)
        self.encoder_blocks = [
            EncoderBlock(config, read, f"encoder.block.{number}.layer")
            for number in range(config.num_layers)
        ]
        self.encoder_norm = RMSNorm(config, read, "encoder.final_layer_norm")
        self.decoder_bias = RelativeBias(config, read, "decoder", causal=True)
        self.decoder_blocks = [
            DecoderBlock(config, read, f"decoder.block.{number}.layer", rank)
            for number in range(config.num_decoder_layers or config.num_layers)
        ]
        self.decoder_norm = RMSNorm(config, read, "decoder.final_layer_norm")
        # transformers 5 calls every T5 tied, and says by a field of its own which ones scale.
        if "lm_head.weight" in read.unread or not config.tie_word_embeddings:
            embeddings = read("lm_head.weight", embeddings.shape)
        scales = config.scale_decoder_outputs
        if config.tie_word_embeddings if scales is None else scales:
            embeddings = (embeddings * config.d_model**-0.5).astype(embeddings.dtype)
        self.head = AdaptedDense(embeddings.T, name="lm_head")

    def _embed(self, ids: Tensor) -> Tensor:
        return ops.take(self.embeddings, ops.reshape(ids, (-1,)), axis=0)

    def encode(self, ids: Tensor, mask: Tensor) -> list[KeysValues]:
        """From ids [batch, positions] to what each decoder block attends to."""
        batch, length = ops.shape(ids)
        positions = ops.arange(length, dtype="int32")
        states = self._embed(ids)
        bias = self.encoder_bias(positions, positions) + score_bias(mask[:, None], states.dtype)
        for block in self.encoder_blocks:
            states = block(states, bias)
        states = ops.stop_gradient(self.encoder_norm(states))
        return [block.cross_attention.keys_values(states, batch) for block in self.decoder_blocks]

    def decode(
        self,
        ids: Tensor,
        visible: Tensor,
        memory: Sequence[KeysValues],
        mask: Tensor,
        cache: Sequence[KeysValues] | None = None,
    ) -> Decoded:
        """Reads `ids` [rows, steps], which follow the steps in `cache`.

        Args:
            visible: what each step attends to [rows, steps, cached and new steps].
            memory, mask: of the articles, each of which has as many adjacent rows.
        """
        states, (rows, steps), longer = self._embed(ids), ops.shape(ids), []
        positions = ops.arange(ops.shape(visible)[-1], dtype="int32")
        bias = self.decoder_bias(positions[-steps:], positions) + score_bias(visible, states.dtype)
        memory_bias = score_bias(mask[:, None], states.dtype)
        for number, block in enumerate(self.decoder_blocks):
            cached = None if cache is None else cache[number]
            states, cached, weights = block.decode(
                states, bias, memory[number], memory_bias, cached
            )
            longer.append(cached)
            if number == critic_layer(len(self.decoder_blocks)):
                middle = states
        shape = rows, steps, self.config.d_model
        last, middle = (ops.reshape(each, shape) for each in (self.decoder_norm(states), middle))
        return Decoded(last, middle, longer, weights)

    def logits(self, states: Tensor) -> Tensor:
        """From [·, ·, width] to [·, ·, pieces], in float32."""
        flat = self.head(ops.reshape(states, (-1, self.config.d_model)))
        shape = *ops.shape(states)[:2], self.config.vocab_size
        return ops.cast(ops.reshape(flat, shape), "float32")
