"""The HTTP service behind `qhg serve`. Start at `app.py`."""
