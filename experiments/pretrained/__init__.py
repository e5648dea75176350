"""Trains and measures `zh-large` and `en`, the models on a pretrained backbone."""
