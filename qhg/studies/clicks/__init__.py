"""The online study (section 6, Tables 1 and 7). `qhg.abtest` is its public face."""
