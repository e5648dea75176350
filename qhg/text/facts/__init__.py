"""Checks that a finished headline changes none of its article's facts. Start at `checker.py`."""

from qhg.text.facts.checker import FactChecker
from qhg.text.facts.fault import Fault, FaultKind

__all__ = ["FactChecker", "Fault", "FaultKind"]
