"""Turns a run's settings into its model, optimizer and starting word vectors."""

import logging
from pathlib import Path
from typing import Any, cast

import keras

import qhg
from qhg.data.corpus import Corpus
from qhg.errors import InputError
from qhg.models.base import HeadlineModel
from qhg.models.copying.model import DASeq2Seq
from qhg.models.storage import load, model_class
from qhg.models.word_model import WordModel
from qhg.ops.keras_internals import FusedAdam
from qhg.training.settings import ARCHITECTURES, TrainingSettings

_GLOBAL_CLIP_NORM = 5.0
_WARMUP_SHARE = 0.02
_FINAL_RATE_SHARE = 0.02

_log = logging.getLogger(__name__)


def require_determinism() -> None:
    """A GPU otherwise adds in any order. It holds for the rest of the process."""
    if keras.backend.backend() != "tensorflow":
        raise InputError("deterministic needs the TensorFlow back end.")
    import tensorflow as tf

    tf.config.experimental.enable_op_determinism()


def new_model(corpus: Corpus, settings: TrainingSettings) -> HeadlineModel:
    precision = settings.mixed_precision
    policy: dict[str, Any] = {"dtype": f"mixed_{precision}"} if precision else {}
    if settings.backbone:
        window: dict[str, Any] = {"max_words": settings.max_words} if settings.max_words else {}
        return _on_backbone(settings.backbone, corpus, **window, **policy)
    if not settings.init_from:
        kind = model_class(ARCHITECTURES[settings.model][0])
        return kind(corpus.vocabulary, **settings.model_arguments(), **policy)
    start = load(settings.init_from)
    if hasattr(start, "backbone"):
        settings.check_for_adapters()
        return start.for_corpus(corpus, settings.max_words, **policy)
    if not isinstance(start, DASeq2Seq):
        raise InputError(f"{settings.init_from} is a baseline, which cannot be fine-tuned.")
    return start.for_corpus(corpus, **settings.adjustable(), **policy)


def _on_backbone(name: str, corpus: Corpus, **arguments: Any) -> HeadlineModel:
    # A machine that trains only word models may lack the hub's libraries.
    from qhg.models.transformer.adapted_model import styles_of
    from qhg.models.transformer.backbone import Backbone

    backbone, language = Backbone(name), corpus.vocabulary.language
    if backbone.require("bert", "t5") == "t5":
        return qhg.T5HeadlineModel(backbone, styles_of(corpus, "en"), **arguments)
    styles = styles_of(corpus, language)
    return qhg.BertHeadlineModel(backbone, styles, language=language, **arguments)


def compile_model(model: HeadlineModel, settings: TrainingSettings, steps: int) -> None:
    """`steps` is the whole run's length, which the schedule needs."""
    optimizer = FusedAdam(_rate(settings, steps), global_clipnorm=_GLOBAL_CLIP_NORM)
    model.compile(optimizer=optimizer, jit_compile=settings.jit_compile or "auto")
    model.optimizer.build(model.trainable_variables)


def _rate(settings: TrainingSettings, steps: int) -> Any:
    peak = cast(float, settings.learning_rate)
    if settings.schedule == "constant":
        return peak
    warmup = int(_WARMUP_SHARE * steps)
    return keras.optimizers.schedules.CosineDecay(
        peak / 10 if warmup else peak,
        steps - warmup,
        _FINAL_RATE_SHARE,
        warmup_target=peak if warmup else None,
        warmup_steps=warmup,
    )


def initialize_embeddings(
    model: HeadlineModel, corpus: Corpus, settings: TrainingSettings, save_to: Path
) -> None:
    """Vectors that have to be trained are saved as `save_to`."""
    if not isinstance(model, WordModel):
        return
    if not settings.embeddings and (settings.init_from or not settings.word2vec_epochs):
        return
    from qhg.data import word_vectors  # A machine that only trains may lack gensim.
    from qhg.io.vector_files import load_word_vectors

    if settings.embeddings:
        vectors = load_word_vectors(settings.embeddings, model.vocabulary.ids)
    else:
        _log.info("Training word2vec.")
        vectors = word_vectors.train_word2vec(
            corpus, model.embedding_dim, epochs=settings.word2vec_epochs, seed=settings.seed
        )
        word_vectors.save_word_vectors(vectors, save_to)
    table = model.embedding.table
    table.assign(word_vectors.embedding_matrix(vectors, model.vocabulary, table.numpy()))
