"""Fast forms of the layers' arithmetic, and what touches Keras's private members."""
