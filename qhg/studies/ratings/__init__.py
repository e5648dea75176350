"""The rating study (section 5.4, Table 4). `qhg.ratings` is its public face."""
