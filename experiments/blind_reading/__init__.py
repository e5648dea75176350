"""A blind reading of several systems' headlines: a sheet to judge, and its verdicts' totals."""
