"""Cleans, segments, filters and splits pairs, and prints the corpus's statistics."""

import inspect

from absl.flags import FlagValues

from qhg.cli import common
from qhg.data.preparation import prepare
from qhg.text.languages import LANGUAGES

_PASSED_ON = {
    "language": (tuple(LANGUAGES), "The corpus's language."),
    "vocabulary_size": (int, "Words kept, question words included."),
    "question_words": (str, "A file that replaces the built-in question vocabulary."),
    "min_article_words": (int, "Shorter articles are dropped."),
    "max_article_words": (int, "Longer articles are dropped."),
    "min_headline_words": (int, "Shorter headlines are dropped."),
    "max_headline_words": (int, "Longer headlines are dropped."),
    "seed": (int, "Seeds the split."),
}


def define(flags: FlagValues) -> None:
    common.add(flags, "input", list, None, "Files or folders of pairs; - for standard input.")
    common.add(
        flags, "dev", list, None, "Dev pairs. Without --dev and --test, the split is 80/10/10."
    )
    common.add(flags, "test", list, None, "Test pairs.")
    common.add(flags, "output_dir", str, None, "The folder for the prepared corpus.")
    defaults = inspect.signature(prepare).parameters
    for name, (kind, meaning) in _PASSED_ON.items():
        common.add(flags, name, kind, defaults[name].default, meaning)
    common.add_reading_flags(flags, "article", "headline", "style")


def run(flags: FlagValues) -> None:
    common.require(flags, "input", "output_dir")
    settings = flags.flag_values_dict()
    for name in ("input", "dev", "test"):
        settings[name] = common.paths(settings[name])
    print(prepare(**settings).statistics)
