"""The training run behind `qhg train`."""
