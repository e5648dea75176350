"""An automaton over tokens that finds an excluded phrase, within a token or across several."""

from collections.abc import Sequence

import numpy as np

from qhg.text.folding import fold

EXCLUDED = -1


def transitions(texts: Sequence[str], phrases: tuple[str, ...]) -> np.ndarray:
    """[states, tokens]: the state after each token, or `EXCLUDED`. `phrases` are folded.

    A state is the longest ending of the headline so far that begins an excluded phrase.
    """
    beginnings = {"", *(phrase[:length] for phrase in phrases for length in range(len(phrase)))}
    states = {beginning: state for state, beginning in enumerate(sorted(beginnings))}
    characters = set("".join(phrases))

    def after(text: str) -> int:
        if any(phrase in text for phrase in phrases):
            return EXCLUDED
        return next(states[text[cut:]] for cut in range(len(text) + 1) if text[cut:] in states)

    table = np.zeros((len(states), len(texts)), np.int32)
    for token, text in enumerate(texts):
        if not characters.isdisjoint(folded := fold(text)):
            table[:, token] = [after(beginning + folded) for beginning in states]
    return table
