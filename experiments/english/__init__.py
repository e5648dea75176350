"""The English model: which pairs it learns from, its training, and what is measured of it."""
