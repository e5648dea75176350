"""The one error that stands for a user's mistake."""


class InputError(ValueError):
    """Something in the user's files or settings is wrong; the message says what to change."""
