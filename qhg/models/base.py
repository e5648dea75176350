"""The base class of every model that writes headlines."""

from typing import Any

import keras
from keras import ops

from qhg.data.preprocessors.base import BasePreprocessor
from qhg.errors import InputError
from qhg.layers.loss import word_losses
from qhg.models.loss import Perplexity
from qhg.models.raw_text import TakesRawText
from qhg.models.writing import WritesHeadlines
from qhg.ops.common import Tensor
from qhg.ops.keras_internals import fuse_update
from qhg.ops.tracing import Replicable, sum_over_replicas

_BUILT_IN = ("loss", "loss_weights", "metrics", "weighted_metrics")


class HeadlineModel(WritesHeadlines, TakesRawText, Replicable):
    """A subclass has a `preprocessor`, `call`, `encode` and `decode_step`.

    With those it has `fit` on raw text, `score`, and `generate` under every control. `call` takes
    the preprocessor's batch, and returns a dict with the `log_likelihood` [batch, steps] of each
    token of `headline`. The loss is built in, so `compile` needs only an optimizer. For `explain`,
    `call` also returns `token_attention` [batch, steps, positions] over the article.

    Attributes:
        max_hypotheses: the most that are decoded together, which bounds the search's memory.
        has_critic: it ranks its own headlines, as an `AdaptedModel` can.
    """

    preprocessor: BasePreprocessor
    max_hypotheses = 1024

    @property
    def has_critic(self) -> bool:
        return False

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"name": type(self).__name__.lower()} | kwargs)
        self.word_loss_metric = keras.metrics.Mean(name="word_loss")
        self.perplexity_metric = Perplexity(name="perplexity")

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Tensor], Any]:
        """Reads articles, and returns the decoder's memory and its first state.

        The memory holds tensors [batch, ...] that all hypotheses of an article share, and is never
        copied for each. It may hold `use_probabilities` [batch, positions] for the ranker: how
        likely a headline is to use each token of the article.

        The state is nested tensors [batch, hypotheses, ...], or scalars. An axis that starts with a
        static length of 0 may grow, as a key/value cache does.

        Args:
            traits: the scaled `Traits` that each hypothesis aims for [batch, hypotheses, traits].
                A model that takes none reads only the number of hypotheses from it.
        """
        raise NotImplementedError

    def decode_step(
        self, memory: dict[str, Tensor], state: Any, token_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, Tensor | None, Any]:
        """Reads each hypothesis's last token [batch, hypotheses]; at first, the `start_id`.

        Finished articles leave the batch, so it may shrink from one step to the next.

        Returns:
            The probability of each of the preprocessor's `tokens` [batch, hypotheses, tokens]; that
            of copying each position of the article [batch, hypotheses, positions], or None; and the
            next state. If that has a `reward` [batch, hypotheses], that is added to the scores.
        """
        raise NotImplementedError

    def compile(self, optimizer: Any = "rmsprop", *args: Any, **kwargs: Any) -> None:
        """Keras's, less a loss and metrics: the model returns no logits to give them."""
        given = dict(zip(_BUILT_IN, args, strict=False)) | kwargs
        if refused := [name for name in _BUILT_IN if given.get(name)]:
            raise InputError(
                f"The loss and metrics are built in, so leave out `{refused[0]}`. For others, "
                "subclass the model and override `compute_loss` or `compute_metrics`."
            )
        super().compile(optimizer, *args, **kwargs)
        fuse_update(self.optimizer)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """An older file may name a loss, which was never used."""
        used = {name: value for name, value in config.items() if name not in _BUILT_IN}
        self.compile(**keras.saving.deserialize_keras_object(used))
        if self.optimizer:
            self.optimizer.build(self.trainable_variables)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        """A mean over the real headline words of all replicas, so that padding does not move it.

        `sample_weight` [batch], or the batch's own, multiplies each pair's share of that mean. The
        logged figures are weighted means.
        """
        real = ops.cast(x["headline"] != 0, "float32")
        weights = real
        for given in (x.get("sample_weight"), sample_weight):
            if given is not None:
                given = ops.cast(given, "float32")
                weights = weights * (given[:, None] if len(given.shape) == 1 else given)
        losses = word_losses(y_pred)
        self.word_loss_metric.update_state(losses, weights)
        self.perplexity_metric.update_state(losses, weights)
        if training:
            losses = losses + self._smoothing_losses(x, y_pred)
        total = ops.sum(losses * weights) + self.auxiliary_loss(x, y_pred, weights)
        return total / ops.maximum(sum_over_replicas(ops.sum(real)), 1.0)

    def _smoothing_losses(self, batch: dict[str, Tensor], outputs: Any) -> Tensor:
        """What label smoothing adds to each token's loss in training [batch, steps]."""
        return 0.0

    def auxiliary_loss(self, batch: dict[str, Tensor], outputs: Any, weights: Tensor) -> Tensor:
        """What is added to the words' cross-entropy, summed with `weights` [batch, steps]."""
        return 0.0
