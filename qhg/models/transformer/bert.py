"""BERT (Devlin et al. 2019), whose layers read an article and, with adapters, follow a headline.

States are [tokens, width], with a batch's rows end to end, so that a dense layer is one product.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from keras import ops

from qhg.errors import InputError
from qhg.models.transformer.adapters import AdaptedDense, PretrainedLayer
from qhg.models.transformer.attention import KeysValues, by_head, extended, score_bias
from qhg.models.transformer.backbone import Weights
from qhg.ops.common import Tensor

_ARTICLE, _HEADLINE = 0, 1


@dataclasses.dataclass(frozen=True)
class BertConfig:
    """The fields of a checkpoint's config.json, with the defaults that it may leave out."""

    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_hidden_layers: int
    max_position_embeddings: int = 512
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], backbone: str) -> Self:
        for name, usual in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
            if fields.get(name, usual) != usual:
                raise InputError(f"The backbone {backbone} uses {fields[name]}, which qhg lacks.")
        known = {field.name for field in dataclasses.fields(cls)}
        return cls(**{name: value for name, value in fields.items() if name in known})


def usual_name(name: str) -> str:
    """Checkpoints differ in their prefix, and older ones have other names for a layer norm's."""
    return name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")


def unused_weights(config: BertConfig, layers: int) -> list[str]:
    """The starts of their names: the heads for other tasks, and the layers that are left out."""
    upper = (f"encoder.layer.{number}." for number in range(layers, config.num_hidden_layers))
    return ["cls.", "pooler.", "classifier.", "qa_outputs.", "embeddings.position_ids", *upper]


def _dense(
    read: Weights, paths: Sequence[str], inputs: int, outputs: int, rank: int
) -> AdaptedDense:
    """The layers at `paths`, side by side."""
    kernel = np.hstack([read(f"{path}.weight", (outputs, inputs)).T for path in paths])
    bias = np.hstack([read(f"{path}.bias", (outputs,)) for path in paths])
    return AdaptedDense(kernel, rank, bias)


class LayerNorm(PretrainedLayer):
    def __init__(self, config: BertConfig, read: Weights, path: str) -> None:
        super().__init__()
        self.epsilon = config.layer_norm_eps
        self.scale = self.frozen("scale", read(f"{path}.LayerNorm.weight", (config.hidden_size,)))
        self.shift = self.frozen("shift", read(f"{path}.LayerNorm.bias", (config.hidden_size,)))

    def call(self, states: Tensor) -> Tensor:
        centred = states - ops.mean(states, axis=-1, keepdims=True)
        variance = ops.mean(ops.square(centred), axis=-1, keepdims=True)
        return centred * ops.rsqrt(variance + self.epsilon) * self.scale + self.shift


class Block(PretrainedLayer):
    def __init__(self, config: BertConfig, read: Weights, path: str, rank: int) -> None:
        super().__init__()
        self.heads, self.width = config.num_attention_heads, config.hidden_size
        width, inner = self.width, config.intermediate_size
        parts = [f"{path}.attention.self.{name}" for name in ("query", "key", "value")]
        self.query_key_value = _dense(read, parts, width, width, rank)
        self.out = _dense(read, [f"{path}.attention.output.dense"], width, width, rank)
        self.attention_norm = LayerNorm(config, read, f"{path}.attention.output")
        self.inner = _dense(read, [f"{path}.intermediate.dense"], width, inner, rank)
        self.outer = _dense(read, [f"{path}.output.dense"], inner, width, rank)
        self.norm = LayerNorm(config, read, f"{path}.output")

    def read(self, states: Tensor, bias: Tensor) -> tuple[Tensor, KeysValues]:
        """The checkpoint's own computation. Also returns what a headline will attend to."""
        queries, keys, values = self._project(states, ops.shape(bias)[0], False)
        weights = ops.softmax(ops.einsum("bhqd,bhkd->bhqk", queries, keys) + bias)
        return self._finish(states, ops.matmul(weights, values), False), (keys, values)

    def follow(
        self,
        states: Tensor,
        bias: Tensor,
        article: KeysValues,
        article_bias: Tensor,
        cache: KeysValues | None,
    ) -> tuple[Tensor, KeysValues]:
        """A headline's tokens attend, in one softmax, to the article and to each other."""
        rows, articles = ops.shape(bias)[0], ops.shape(article_bias)[0]
        queries, *own = self._project(states, rows, True)
        keys, values = extended(cache, *own)
        outward = ops.einsum("bhqd,bhkd->bhqk", _regrouped(queries, articles), article[0])
        scores = [
            _regrouped(outward + article_bias, rows),
            ops.einsum("bhqd,bhkd->bhqk", queries, keys) + bias,
        ]
        weights = ops.softmax(ops.concatenate(scores, axis=-1))
        # `ops.slice` has a far quicker gradient than indexing has.
        outward = ops.slice(weights, (0, 0, 0, 0), ops.shape(scores[0]))
        inward = ops.slice(weights, (0, 0, 0, ops.shape(outward)[-1]), ops.shape(scores[1]))
        read = ops.matmul(_regrouped(outward, articles), article[1])
        attended = _regrouped(read, rows) + ops.matmul(inward, values)
        return self._finish(states, attended, True), (keys, values)

    def _project(self, states: Tensor, rows: Tensor, adapted: bool) -> list[Tensor]:
        queries, *rest = ops.split(self.query_key_value(states, adapted=adapted), 3, axis=-1)
        queries = queries * (self.width // self.heads) ** -0.5
        return [by_head(each, rows, self.heads) for each in (queries, *rest)]

    def _finish(self, states: Tensor, attended: Tensor, adapted: bool) -> Tensor:
        attended = ops.reshape(ops.transpose(attended, (0, 2, 1, 3)), (-1, self.width))
        states = self.attention_norm(states + self.out(attended, adapted=adapted))
        hidden = self.inner(states, adapted=adapted)
        # Beside an adapter, TensorFlow cannot fuse the exact GELU, which then takes a quarter of a
        # training step. The adapters learn with this close form of it.
        hidden = hidden * ops.sigmoid(1.702 * hidden) if adapted else ops.gelu(hidden, False)
        return self.norm(states + self.outer(hidden, adapted=adapted))


def _regrouped(values: Tensor, rows: Tensor) -> Tensor:
    """[·, heads, steps, size] as so many `rows`: an article's hypotheses as one row, and back."""
    _, heads, _, size = ops.shape(values)
    by_step = ops.reshape(ops.transpose(values, (0, 2, 1, 3)), (rows, -1, heads, size))
    return ops.transpose(by_step, (0, 2, 1, 3))


class Bert(PretrainedLayer):
    """The checkpoint's first `layers`. Only a headline's tokens pass through the adapters."""

    def __init__(
        self, config: BertConfig, read: Weights, layers: int, rank: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.config = config

        def table(name: str, rows: int) -> Tensor:
            shape = rows, config.hidden_size
            return self.frozen(name, read(f"embeddings.{name}_embeddings.weight", shape))

        self.pieces = table("word", config.vocab_size)
        self.positions = table("position", config.max_position_embeddings)
        self.segments = table("token_type", config.type_vocab_size)
        self.norm = LayerNorm(config, read, "embeddings")
        self.blocks = [
            Block(config, read, f"encoder.layer.{number}", rank) for number in range(layers)
        ]

    def _embed(self, ids: Tensor, positions: Tensor, segment: int) -> Tensor:
        positions = ops.minimum(positions, self.config.max_position_embeddings - 1)
        vectors = ops.take(self.pieces, ids, axis=0) + ops.take(self.positions, positions, axis=0)
        return self.norm(vectors + self.segments[min(segment, self.config.type_vocab_size - 1)])

    def read(self, ids: Tensor) -> tuple[Tensor, list[KeysValues]]:
        """From ids [batch, positions] to their last states, and each layer's keys and values."""
        vectors = self._embed(ids, ops.arange(ops.shape(ids)[1], dtype="int32"), _ARTICLE)
        bias = score_bias((ids != 0)[:, None], vectors.dtype)
        states, memory = ops.reshape(vectors, (-1, self.config.hidden_size)), []
        for block in self.blocks:
            states, keys_values = block.read(states, bias)
            memory.append(keys_values)
        return ops.reshape(states, ops.shape(vectors)), memory

    def embed_headline(self, ids: Tensor, positions: Tensor) -> Tensor:
        """A headline is the second segment, and starts half way, however long its article is."""
        return self._embed(ids, positions + self.config.max_position_embeddings // 2, _HEADLINE)

    def follow(
        self,
        vectors: Tensor,
        visible: Tensor,
        memory: Sequence[KeysValues],
        mask: Tensor,
        cache: Sequence[KeysValues] | None = None,
    ) -> tuple[list[Tensor], list[KeysValues]]:
        """Returns each layer's states of `vectors` [rows, steps, width], and the longer cache.

        Args:
            visible: what each step attends to [rows, steps, cached and new steps].
            memory, mask: of the articles, each of which has as many adjacent rows.
        """
        bias, article_bias = (score_bias(each, vectors.dtype) for each in (visible, mask[:, None]))
        states, layers, longer = ops.reshape(vectors, (-1, self.config.hidden_size)), [], []
        for number, block in enumerate(self.blocks):
            cached = None if cache is None else cache[number]
            states, cached = block.follow(states, bias, memory[number], article_bias, cached)
            layers.append(ops.reshape(states, ops.shape(vectors)))
            longer.append(cached)
        return layers, longer
