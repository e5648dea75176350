"""Puts a model, its vocabulary and its beam search into one SavedModel."""

import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from qhg.errors import InputError
from qhg.files import PathLike
from qhg.generation.configs import required_question_words, search_configs
from qhg.generation.controls import MAX_BEAM_SIZE, Controls
from qhg.generation.export import strings
from qhg.generation.export.choosing import choose
from qhg.generation.export.reading import ArticleReader
from qhg.generation.request import usual_limit
from qhg.generation.search import Plan, search
from qhg.ops.common import Tensor
from qhg.text.folding import HAN
from qhg.text.languages import ENGLISH

FORMAT_VERSION = 1

_TEXTS = tf.TensorSpec([None], tf.string)
# What no segmented word holds: a clause mark beside a character, or more characters than any name.
_UNSEGMENTED = f"[{HAN}][，。；？！]|[，。；？！][{HAN}]|[{HAN}]{{17}}"
_UNSEGMENTED_ENGLISH = r"[a-z][,;?!](?:\s|$)"


def export(model: Any, directory: PathLike, beam_size: int = 4, style: str | None = None) -> None:
    """Writes a SavedModel that needs only TensorFlow, and writes as `generate(rerank=False)` does.

    It has `generate(articles, style, beam_size)`, and a default signature from `articles` to
    `headlines` and `scores`. An article is one string of words parted by spaces; raw text is
    refused. Of the fact check, it keeps only the rule that a number must be the article's.

    Args:
        beam_size, style: what the signature uses, and the defaults of `generate`.
    """
    Controls(beam_size=beam_size)
    style, target = model.vocabulary.style(style).name, Path(directory).absolute()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{directory} exists. Export to a new folder.")
    writer, served = _GraphWriter(model), tf.Module()

    def generate(articles: Tensor, style: Tensor = style, beam_size: Tensor = beam_size) -> Tensor:
        return served.write(articles, style, beam_size)["headlines"]

    given = [_TEXTS, tf.TensorSpec([], tf.string), tf.TensorSpec([], tf.int32)]
    served.write = tf.function(writer.write, input_signature=given, autograph=False)
    served.generate = tf.function(generate, input_signature=given, autograph=False)
    served.format_version = tf.Variable(FORMAT_VERSION, trainable=False)
    served.parts = [writer.reader, writer.style_ids, *(weight.value for weight in model.weights)]
    signature = tf.function(
        lambda articles: served.write(articles, style, beam_size),
        input_signature=[_TEXTS],
        autograph=False,
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(served, whole := f"{scratch}/model", signature, options)
        if target.exists():
            target.rmdir()
        shutil.move(whole, target)


class _GraphWriter:
    """`Generator` for one plain search."""

    def __init__(self, model: Any) -> None:
        self._model, self._vocabulary = model, model.vocabulary
        output_ids = model.output_words.word_ids.tolist()
        self.reader = ArticleReader(model.vocabulary, output_ids, model.max_words, model.copy)
        self.style_ids = strings.numbering(model.vocabulary.style_names)

    def write(self, articles: Tensor, style: Tensor, beams: Tensor) -> dict[str, Tensor]:
        raw = _UNSEGMENTED_ENGLISH if self._vocabulary.text is ENGLISH else _UNSEGMENTED
        style_id, names = self.style_ids.lookup(style), ", ".join(self._vocabulary.style_names)
        checks = [
            tf.Assert(
                ~tf.reduce_any(strings.search(articles, raw)),
                ["An article is not segmented. Put spaces between its words and punctuation."],
            ),
            tf.Assert(style_id >= 0, [f"Unknown style. Choose from: {names}."]),
            tf.Assert(
                (beams >= 1) & (beams <= MAX_BEAM_SIZE),
                [f"beam_size must be from 1 to {MAX_BEAM_SIZE}."],
            ),
        ]
        with tf.control_dependencies(checks):
            style_id, beams = tf.identity(style_id), tf.identity(beams)
        worded = strings.search(articles, f"[{strings.ALPHANUMERIC}]")

        # As in Python, an article that the search leaves with no headline gets a wider one.
        def fill(widening: Tensor, best: tuple) -> tuple[Tensor, tuple]:
            rows = tf.where(worded & (best[0] == ""))
            found = self._search(tf.gather_nd(articles, rows), style_id, widening * beams)
            return widening + 1, tuple(
                tf.ensure_shape(tf.tensor_scatter_nd_update(old, rows, new), [None])
                for old, new in zip(best, found, strict=True)
            )

        _, (headlines, scores) = tf.while_loop(
            lambda widening, best: (widening <= 2) & tf.reduce_any(worded & (best[0] == "")),
            fill,
            (1, (tf.zeros_like(articles), tf.zeros_like(articles, tf.float32) - math.inf)),
        )
        return {"headlines": headlines, "scores": scores}

    def _search(self, articles: Tensor, style_id: Tensor, beams: Tensor) -> tuple[Tensor, Tensor]:
        reader, styles = self.reader, self._vocabulary.styles
        read, style_ids = reader.read(articles), tf.fill(tf.shape(articles), style_id)
        lexicon, spellings = reader.lexicon(read)
        traits = [
            [search_configs(self._model, style)[0].traits(style, 1, usual_limit(style)).scaled()]
            for style in styles
        ]
        plan = Plan(
            asks_question=tf.gather([style.asks_question for style in styles], style_ids),
            min_characters=tf.ones_like(style_ids),
            max_characters=tf.gather(list(map(usual_limit, styles)), style_ids),
            traits=tf.gather(np.array(traits), style_ids),
            openings=tf.constant([0]),
            beams=beams,
            length_penalty=tf.constant(1.0),
        )
        batch = reader.batch(read) | {"style": style_ids}
        asking = required_question_words(self._model)
        found, _ = search(self._model, batch, lexicon, plan, reader.end, reader.unknown, asking)
        return choose(found, spellings, read.text, reader.speller, self._vocabulary.text is ENGLISH)
