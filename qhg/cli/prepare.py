"""Cleans, segments, filters and splits article-headline pairs, and prints corpus statistics."""

import inspect

from absl.flags import FlagValues

from qhg.cli import options
from qhg.cli.options import add
from qhg.data.preparation import prepare
from qhg.text.languages import LANGUAGES

_PASSED_ON = {
    "language": (tuple(LANGUAGES), "Language of the corpus."),
    "vocabulary_size": (int, "Vocabulary size, including the question words."),
    "question_words": (str, "File of question words to use instead of the built-in list."),
    "min_article_words": (int, "Drop articles with fewer words."),
    "max_article_words": (int, "Drop articles with more words."),
    "min_headline_words": (int, "Drop headlines with fewer words."),
    "max_headline_words": (int, "Drop headlines with more words."),
    "seed": (int, "Random seed for the split."),
}


def define(flags: FlagValues) -> None:
    add(flags, "input", list, None, "Articles with headlines: files, folders, or - for stdin.")
    add(flags, "dev", list, None, "Dev pairs. Without --dev and --test, --input is split 80/10/10.")
    add(flags, "test", list, None, "Test pairs.")
    add(flags, "output_dir", str, None, "Folder to write the prepared corpus to.")
    defaults = inspect.signature(prepare).parameters
    for name, (kind, help) in _PASSED_ON.items():
        add(flags, name, kind, defaults[name].default, help)
    options.add_reading_flags(flags, "article", "headline", "style")


def run(flags: FlagValues) -> None:
    options.require(flags, "input", "output_dir")
    settings = flags.flag_values_dict()
    for name in ("input", "dev", "test"):
        settings[name] = options.paths(settings[name])
    print(prepare(**settings).statistics)
