"""Puts a model, its vocabulary and its beam search into one SavedModel."""

import functools
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

from qhg.errors import InputError
from qhg.files import PathLike
from qhg.generation.controls import MAX_BEAM_SIZE, Controls
from qhg.generation.export import strings
from qhg.generation.export.choosing import choose
from qhg.generation.export.reading import ArticleReader
from qhg.generation.extended_vocabulary import cut_to
from qhg.generation.request import Request
from qhg.generation.search import search
from qhg.generation.search_inputs import Searches, SearchInputs
from qhg.ops.common import HOST, Tensor
from qhg.ops.padded_gru import without_cudnn
from qhg.text.article import Article

FORMAT_VERSION = 1

_TEXTS = tf.TensorSpec([None], tf.string)


def export(model: Any, directory: PathLike, beam_size: int = 4, style: str | None = None) -> None:
    """Writes a SavedModel that needs only TensorFlow, with the search and ranker of `generate`.

    It has `generate(articles, style, beam_size)`, and a default signature from `articles` to
    `headlines` and `scores`. An article is one string of tokens separated by spaces; raw text
    is refused. Of the fact check, it keeps only the rule that a number must be the article's.

    Args:
        beam_size, style: what the signature uses, and the defaults of `generate`.
    """
    Controls(beam_size=beam_size)
    if hasattr(model, "backbone"):
        raise InputError(
            "A model on a backbone cannot be exported, since a SavedModel cannot hold its "
            "tokenizer. Use `qhg serve`."
        )
    style, target = model.preprocessor.style(style).name, Path(directory).absolute()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{directory} exists. Export to a new folder.")
    writer, served = _GraphGenerator(model), tf.Module()

    def generate(articles: Tensor, style: Tensor = style, beam_size: Tensor = beam_size) -> Tensor:
        return served.write(articles, style, beam_size)["headlines"]

    given = [_TEXTS, tf.TensorSpec([], tf.string), tf.TensorSpec([], tf.int32)]
    served.write = tf.function(writer.write, input_signature=given, autograph=False)
    served.generate = tf.function(generate, input_signature=given, autograph=False)
    served.format_version = tf.Variable(FORMAT_VERSION, trainable=False)
    weights = model.weights + (writer.ranker.critic.weights if writer.ranker else [])
    served.parts = [writer.reader, writer.style_ids, *(weight.value for weight in weights)]
    signature = tf.function(
        lambda articles: served.write(articles, style, beam_size),
        input_signature=[_TEXTS],
        autograph=False,
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        with without_cudnn(model):
            tf.saved_model.save(served, whole := f"{scratch}/model", signature, options)
        if target.exists():
            target.rmdir()
        shutil.move(whole, target)


class _GraphGenerator:
    """`Generator` with no controls."""

    def __init__(self, model: Any) -> None:
        self._model, self._preprocessor = model, model.preprocessor
        self.reader = ArticleReader(model)
        reranks = Request(Article([]), Controls(), model.preprocessor).controls.rerank
        self.ranker = model.generator.ranker if reranks else None
        self.style_ids = strings.numbering(model.preprocessor.style_names)

    def write(self, articles: Tensor, style: Tensor, beams: Tensor) -> dict[str, Tensor]:
        raw = self._preprocessor.language.unsegmented
        style_id, names = self.style_ids.lookup(style), ", ".join(self._preprocessor.style_names)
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
        rows = tf.where(strings.search(articles, strings.ALPHANUMERIC))
        found = tf.cond(
            tf.size(rows) > 0,
            lambda: self._search(tf.gather_nd(articles, rows), style_id, beams),
            lambda: (tf.zeros([0], tf.string), tf.zeros([0])),
        )
        blanks = tf.zeros_like(articles), tf.zeros_like(articles, tf.float32) - math.inf
        headlines, scores = map(tf.tensor_scatter_nd_update, blanks, (rows, rows), found)
        return {"headlines": headlines, "scores": scores}

    def _search(self, articles: Tensor, style_id: Tensor, beams: Tensor) -> tuple[Tensor, Tensor]:
        model, preprocessor = self._model, self._preprocessor
        with tf.device(HOST):
            read, style_ids = self.reader(articles), tf.fill(tf.shape(articles), style_id)
        # With no controls, a search's inputs depend on the style alone.
        requests = [
            Request(Article([], name), Controls(), preprocessor)
            for name in preprocessor.style_names
        ]
        searches = [Searches.of(model, each) for each in requests]
        by_style = [
            SearchInputs.of([each], own) for each, own in zip(requests, searches, strict=True)
        ]
        inputs = tf.switch_case(
            style_id,
            [functools.partial(tf.nest.map_structure, tf.constant, each) for each in by_style],
        )
        own = {
            name: tf.repeat(getattr(inputs, name), tf.size(articles), axis=0)
            for name in ("asks_question", "min_characters", "max_characters", "traits")
        }
        beams *= inputs.beams // Controls().beam_size
        keep = tf.where(inputs.keep == inputs.beams, beams, inputs.keep)
        inputs = inputs._replace(**own, beams=beams, keep=keep, uniforms=None)
        lengths = [each.lead_length or preprocessor.max_length for each in searches]
        length = tf.gather(lengths, style_id)
        batch, vocabulary = cut_to(length, read.batch | {"style": style_ids}, read.vocabulary)
        found, known = search(model, batch, vocabulary, inputs)
        ranked = self.ranker(batch, vocabulary, found.tokens, known) if self.ranker else found
        with tf.device(HOST):
            return choose(found, ranked.scores, read, preprocessor.language)
