"""What we add to the paper's model: copying, control attributes, word features and salience."""
