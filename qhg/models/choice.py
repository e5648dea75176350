"""Which model writes for an article: the one that was named, or else that of its language."""

import time
from collections.abc import Callable
from importlib import resources
from typing import TYPE_CHECKING, Any

from qhg.errors import InputError
from qhg.text.article import MAX_ARTICLE_CHARACTERS
from qhg.text.languages import ENGLISH, guess_language

if TYPE_CHECKING:
    from qhg.models.base import HeadlineModel

# The adapters in the package, by the names that `qhg.load` takes.
ADAPTER_FILES = {
    name: str(resources.files("qhg.pretrained") / f"{name}.keras") for name in ("zh-large", "en")
}

# A failed download is not tried again for each article, and a service still recovers from it.
_SECONDS_BETWEEN_TRIES = 300


class ModelChoice:
    """Loads each model when it is first needed, so Chinese articles never cause a download.

    Args:
        name: the model for every article, or None.
    """

    def __init__(self, name: str | None, load: Callable[[str], "HeadlineModel"]) -> None:
        self._name, self._load = name, load
        self._models: dict[str, HeadlineModel] = {}
        self._failures: dict[str, tuple[float, str]] = {}

    @property
    def default(self) -> "HeadlineModel":
        return self._model(self._name or "bundled")

    def for_article(self, text: Any) -> "HeadlineModel":
        """What cannot be an article goes to the default model, which says why."""
        is_open = not self._name and isinstance(text, str) and len(text) <= MAX_ARTICLE_CHARACTERS
        is_english = is_open and guess_language(text) is ENGLISH
        return self._model(ADAPTER_FILES["en"]) if is_english else self.default

    def _model(self, name: str) -> "HeadlineModel":
        next_try, reason = self._failures.get(name, (0.0, ""))
        if time.monotonic() < next_try:
            raise InputError(reason)
        if name not in self._models:
            try:
                self._models[name] = self._load(name)
            except InputError as error:
                self._failures[name] = time.monotonic() + _SECONDS_BETWEEN_TRIES, str(error)
                raise
        return self._models[name]
