"""A/B tests of headlines: planning one, assigning its readers, and reading its clicks."""

from qhg.studies.clicks.analysis import ClickReport, analyse
from qhg.studies.clicks.planning import assign, impressions_needed

__all__ = ["ClickReport", "analyse", "assign", "impressions_needed"]
