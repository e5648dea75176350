"""From raw text to words and back. Nothing here imports TensorFlow."""
