"""Headline models on a pretrained Transformer, of which only small adapters are trained."""
