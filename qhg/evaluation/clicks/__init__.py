"""The online study (section 5.8, Tables 1 and 7). `qhg.abtest` is its public face."""
