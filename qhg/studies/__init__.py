"""Studies with people: ratings of headlines, and A/B tests."""
