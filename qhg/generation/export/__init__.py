"""A SavedModel that writes headlines. What `decoding` does in Python is done here in the graph."""
