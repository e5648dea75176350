"""Human ratings of headlines: blinded sheets for the raters, and the report on them."""

from qhg.evaluation.raters.report import RatingReport, report
from qhg.evaluation.raters.sheets import write_sheets

__all__ = ["RatingReport", "report", "write_sheets"]
