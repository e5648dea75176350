"""Shows where a headline came from. Nothing here imports TensorFlow."""
