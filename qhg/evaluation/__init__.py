"""Scores for generated headlines. Nothing here imports TensorFlow."""
