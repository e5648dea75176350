"""Turn text into a model's tensors, and tell the search what the model's tokens are."""
