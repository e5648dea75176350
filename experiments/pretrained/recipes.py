"""The models that can be trained, by the names that `qhg.load` takes."""

from experiments.pretrained import chinese, english

RECIPES = {"zh-large": chinese, "en": english}
