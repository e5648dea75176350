"""What a spreadsheet makes of a cell's text."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]")
_ESCAPE = re.compile(f"^'(?={_FORMULA.pattern})")


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def escape_formula(text: str) -> str:
    """With the apostrophe that keeps a spreadsheet from running a CSV file's cell."""
    return "'" * looks_like_formula(text) + text


def unescape_formula(text: str) -> str:
    return _ESCAPE.sub("", text)
