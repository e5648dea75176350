"""Human ratings of headlines: blinded sheets for the raters, and the report on them."""

from qhg.studies.ratings.report import RatingReport, report
from qhg.studies.ratings.sheets import write_sheets

__all__ = ["RatingReport", "report", "write_sheets"]
