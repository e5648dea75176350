"""ABS, the attention-based summariser of Rush, Chopra and Weston (2015)."""

from typing import Any

import keras
from keras import ops

from qhg.layers.embedding import WordEmbedding
from qhg.models import loss
from qhg.models.baselines.layers import WordSoftmax
from qhg.models.word_model import WordModel
from qhg.ops.common import Tensor, dot_scores, masked_softmax, project, shift_right
from qhg.text.vocabulary import EOD_ID, EOS_ID, PAD_ID, Vocabulary


@keras.saving.register_keras_serializable("qhg")
class ABS(WordModel):
    """A feed-forward language model over the last few headline words, and the lead sentence.

        h = tanh(U [E y_{t−C} ‖ … ‖ E y_{t−1}])
        p = softmax_j(x̃_jᵀ P [G y_{t−C} ‖ … ‖ G y_{t−1}])     x̃_j = F x_j, over the lead's words
        x̄_j = Σ_{|k−j| ≤ Q} x̃_k / Q
        P(y_t) = softmax(V h + W Σ_j p_j x̄_j)

    h is 2 * `hidden_dim` wide, like the other models' decoders. F is `embedding`, so it is the one
    that starts from word vectors. See `WordModel` for the other arguments.

    Args:
        window: C.
        smoothing: Q.
    """

    SETTINGS = (*WordModel.SETTINGS, "window", "smoothing")

    def __init__(
        self, vocabulary: Vocabulary, *, window: int = 5, smoothing: int = 2, **settings: Any
    ) -> None:
        super().__init__(vocabulary, **settings)
        self.window = window
        self.smoothing = smoothing
        dim, hidden, policy = self.embedding_dim, 2 * self.hidden_dim, self.dtype_policy
        # E and G side by side.
        self.context = WordEmbedding(len(self.vocabulary), 2 * dim, dtype=policy, name="context")
        self.context.output_shape = (None, None, self.window, 2 * dim)
        self.hidden_layer = keras.layers.Dense(hidden, dtype=policy, name="hidden")
        self.query_layer = keras.layers.Dense(dim, use_bias=False, dtype=policy, name="query")
        for layer in (self.hidden_layer, self.query_layer):
            layer.build((None, None, self.window * dim))
        self.before_output = keras.layers.Dropout(self.dropout, dtype=policy, name="before_output")
        self.before_output.build((None, None, hidden))
        self.words = WordSoftmax(
            hidden + dim, len(self.output_words), self.sampled_words, dtype=policy, name="words"
        )
        self.build()

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        batch, previous = self.read_batch(inputs)
        earlier = [shift_right(previous, back, EOD_ID) for back in range(self.window - 1, 0, -1)]
        windows = ops.stack([*earlier, previous], axis=-1)
        features = self._features(windows, self._lead(batch["article"], training), training)
        scores = self.words(features, self.target_ids(batch), training=training)
        return {"log_likelihood": scores, "word_inputs": features}

    def _margins(self, outputs: Any, targets: Tensor) -> Tensor:
        return loss.margins(outputs["word_inputs"], (self.words.kernel, self.words.bias), targets)

    def encode(self, batch: dict[str, Tensor], traits: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        windows = ops.zeros((*ops.shape(traits)[:2], self.window), "int32") + EOD_ID
        return self._lead(batch["article"]), windows

    def decode_step(
        self, memory: dict[str, Tensor], state: Tensor, word_ids: Tensor, copy_ids: Tensor
    ) -> tuple[Tensor, None, Tensor]:
        windows = ops.concatenate([state[..., 1:], word_ids[..., None]], axis=-1)
        return self.words.probabilities(self._features(windows, memory)), None, windows

    def _lead(self, word_ids: Tensor, training: bool = False) -> dict[str, Tensor]:
        is_past = ops.cumsum(ops.cast(word_ids == EOS_ID, "int32"), axis=-1) > 0
        mask = ~is_past & (word_ids != PAD_ID)
        vectors = self.embed([word_ids], training)[0]
        return {"vectors": vectors * ops.cast(mask, vectors.dtype)[..., None], "mask": mask}

    def _features(self, windows: Tensor, lead: dict[str, Tensor], training: bool = False) -> Tensor:
        """[h ‖ Σ p x̄] [batch, queries, ·] for the word ids `windows` [batch, queries, window]."""
        flat = (*ops.shape(windows)[:2], self.window * self.embedding_dim)
        for_hidden, for_query = (
            ops.reshape(half, flat) for half in ops.split(self.context([windows])[0], 2, axis=-1)
        )
        hidden = ops.tanh(project(for_hidden, self.hidden_layer.kernel, self.hidden_layer.bias))
        scores = dot_scores(project(for_query, self.query_layer.kernel), lead["vectors"])
        attention = masked_softmax(scores, lead["mask"][:, None, :])
        # Smoothing the attention equals smoothing the vectors, and is far less to add up.
        reach, words = self.smoothing, ops.shape(attention)[-1]
        padded = ops.pad(attention, [(0, 0), (0, 0), (reach, reach)])
        spread = sum(padded[..., at : at + words] for at in range(2 * reach + 1)) / max(reach, 1)
        read = ops.matmul(ops.cast(spread, hidden.dtype), lead["vectors"])
        return ops.concatenate([self.before_output(hidden, training=training), read], axis=-1)
