"""Speed and memory, beside OpenNMT-tf. See `__main__.py`."""
