"""A/B tests of headlines: planning one, assigning its readers, and reading its clicks."""

from qhg.evaluation.clicks.analysis import ClickReport, analyse
from qhg.evaluation.clicks.planning import assign, impressions_needed

__all__ = ["ClickReport", "analyse", "assign", "impressions_needed"]
