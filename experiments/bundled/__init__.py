"""The stages of `experiments.train_bundled`."""
