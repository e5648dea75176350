"""T5 (Raffel et al. 2020), and its version 1.1, which Flan-T5 is.

States are [tokens, width], with a batch's rows end to end, so that a dense layer is one product.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from keras import ops

from qhg.errors import InputError
from qhg.models.transformer.adapters import AdaptedDense, PretrainedLayer
from qhg.models.transformer.backbone import Weights
from qhg.ops.common import Tensor

# One layer's keys and values, each [batch, heads, positions, head width].
KeysValues = tuple[Tensor, Tensor]

# Some checkpoints hold two copies of the embeddings, and a bias that T5 never adds.
UNUSED_WEIGHTS = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",
)

_MASKED = -1e9
_ACTIVATIONS = {"relu": ops.relu, "gated-gelu": lambda values: ops.gelu(values, approximate=True)}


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
        if (kind := fields.get("model_type")) != "t5":
            raise InputError(f"The backbone {backbone} is of type {kind}, and qhg takes only t5.")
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
        if causal:
            by_distance[self.reach + 1 :] = _MASKED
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
        self.heads, self.head_width = config.num_heads, config.d_kv
        inner = self.heads * self.head_width
        self.query = _dense(read, f"{path}.q", config.d_model, inner, rank)
        self.key = _dense(read, f"{path}.k", config.d_model, inner, key_rank)
        self.value = _dense(read, f"{path}.v", config.d_model, inner, key_rank)
        self.out = _dense(read, f"{path}.o", inner, config.d_model, rank)

    def _by_head(self, states: Tensor, batch: Tensor) -> Tensor:
        split = ops.reshape(states, (batch, -1, self.heads, self.head_width))
        return ops.transpose(split, (0, 2, 1, 3))

    def keys_values(self, states: Tensor, batch: Tensor) -> KeysValues:
        return self._by_head(self.key(states), batch), self._by_head(self.value(states), batch)

    def call(self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        """Rows that share their keys, as one article's hypotheses do, are queries of one row."""
        queries = self._by_head(self.query(states), ops.shape(keys)[0])
        scores = ops.einsum("bhqd,bhkd->bhqk", queries, keys) + bias
        attended = ops.transpose(ops.matmul(ops.softmax(scores), values), (0, 2, 1, 3))
        return self.out(ops.reshape(attended, (-1, self.heads * self.head_width)))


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
        return states + self.outer(hidden if self.linear is None else hidden * self.linear(normed))


class EncoderBlock(PretrainedLayer):
    def __init__(self, config: T5Config, read: Weights, path: str) -> None:
        super().__init__()
        self.norm = RMSNorm(config, read, f"{path}.0.layer_norm")
        self.attention = Attention(config, read, f"{path}.0.SelfAttention", 0, 0)
        self.feed_forward = FeedForward(config, read, f"{path}.1", 0)

    def call(self, states: Tensor, bias: Tensor) -> Tensor:
        normed = self.norm(states)
        keys, values = self.attention.keys_values(normed, ops.shape(bias)[0])
        return self.feed_forward(states + self.attention(normed, keys, values, bias))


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
        rows: Tensor,
        bias: Tensor,
        memory: KeysValues,
        memory_bias: Tensor,
        cache: KeysValues | None,
    ) -> tuple[Tensor, KeysValues]:
        normed = self.norm(states)
        keys, values = self.attention.keys_values(normed, rows)
        if cache is not None:
            keys = ops.concatenate([cache[0], keys], axis=2)
            values = ops.concatenate([cache[1], values], axis=2)
        states = states + self.attention(normed, keys, values, bias)
        states = states + self.cross_attention(self.cross_norm(states), *memory, memory_bias)
        return self.feed_forward(states), (keys, values)


def _padding_bias(mask: Tensor) -> Tensor:
    return ops.where(mask, 0.0, _MASKED)[:, None, None, :]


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
            embeddings = embeddings * config.d_model**-0.5
        self.head = AdaptedDense(embeddings.T, name="lm_head")

    def _embed(self, ids: Tensor) -> Tensor:
        return ops.take(self.embeddings, ops.reshape(ids, (-1,)), axis=0)

    def encode(self, ids: Tensor, mask: Tensor) -> list[KeysValues]:
        """From ids [batch, positions] to what each decoder block attends to."""
        batch, length = ops.shape(ids)
        positions = ops.arange(length, dtype="int32")
        bias = self.encoder_bias(positions, positions) + _padding_bias(mask)
        states = self._embed(ids)
        for block in self.encoder_blocks:
            states = block(states, bias)
        states = ops.stop_gradient(self.encoder_norm(states))
        return [block.cross_attention.keys_values(states, batch) for block in self.decoder_blocks]

    def decode(
        self,
        ids: Tensor,
        memory: Sequence[KeysValues],
        mask: Tensor,
        cache: Sequence[KeysValues] | None = None,
    ) -> tuple[Tensor, list[KeysValues]]:
        """Returns the logits [rows, steps, pieces] that follow `ids`, and the longer cache.

        Args:
            ids: [rows, steps], after the steps in `cache`. An article's rows are adjacent, and
                each article has as many.
            memory, mask: of the articles.
        """
        rows, steps = ops.shape(ids)
        past = 0 if cache is None else ops.shape(cache[0][0])[2]
        positions = ops.arange(past + steps, dtype="int32")
        bias, memory_bias = self.decoder_bias(positions[past:], positions), _padding_bias(mask)
        states, longer = self._embed(ids), []
        for number, block in enumerate(self.decoder_blocks):
            cached = None if cache is None else cache[number]
            states, cached = block.decode(states, rows, bias, memory[number], memory_bias, cached)
            longer.append(cached)
        logits = self.head(self.decoder_norm(states))
        return ops.reshape(logits, (rows, steps, self.config.vocab_size)), longer
