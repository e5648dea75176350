"""From a model's word probabilities to ranked headlines that keep to the rules."""
