"""From users' files to batches. Only `batches` imports TensorFlow."""
