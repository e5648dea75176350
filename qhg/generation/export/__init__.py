"""A SavedModel around the search that `generate` runs. Start at `saved_model.py`."""
