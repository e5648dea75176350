"""The systems that the paper compares with (section 5.3), and their layers."""
