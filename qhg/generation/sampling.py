"""Draws the next token at random, for a search with one beam."""

import tensorflow as tf

from qhg.ops.common import IMPOSSIBLE, Tensor


def draw(scores: Tensor, uniform: Tensor, temperature: Tensor, top_p: Tensor) -> Tensor:
    """Costs that rule out every choice but the one drawn; [batch, hypotheses, choices].

    Args:
        scores: log probabilities, with the rules' costs, in that shape.
        uniform: a number from [0, 1) for each hypothesis. They come from outside the graph, so that
            a seed gives an article the same headline in any batch.
    """
    ordered, places = tf.math.top_k(scores, tf.shape(scores)[-1])
    probabilities = tf.nn.softmax(ordered / temperature)
    kept = tf.where(tf.cumsum(probabilities, -1, exclusive=True) < top_p, probabilities, 0.0)
    point = uniform[..., None] * tf.reduce_sum(kept, axis=-1, keepdims=True)
    passed = (tf.cumsum(kept, -1, exclusive=True) <= point) & (kept > 0)
    rank = tf.maximum(tf.math.count_nonzero(passed, -1, dtype=tf.int32) - 1, 0)
    drawn = tf.gather(places, rank, batch_dims=2)
    return tf.one_hot(drawn, tf.shape(scores)[-1], 0.0, IMPOSSIBLE)
