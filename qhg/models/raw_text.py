"""Keras's `fit`, `evaluate` and `predict`, on raw text."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

import keras
import more_itertools

from qhg.data import text_columns
from qhg.data.preprocessors.base import DEFAULT_BATCH_SIZE, BasePreprocessor
from qhg.data.text_columns import is_text, is_tf_dataset
from qhg.errors import InputError
from qhg.generation.controls import Controls
from qhg.generation.refusals import why_no_headline
from qhg.models.loss import MONITOR_MODES
from qhg.text.article import read_articles


class TakesRawText(keras.Model):
    """Text is lists, arrays or pandas columns, or a batched `tf.data.Dataset` of strings.

    Batches that are already encoded, such as a `Corpus.dataset`, go to Keras as they are.
    """

    preprocessor: BasePreprocessor

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int | str = "auto",
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool | None = None,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: Any = 1,
    ) -> keras.callbacks.History:
        """Trains on the articles `x` and their headlines `y`; see `keras.Model.fit`.

        Args:
            shuffle: by default arrays are shuffled, and a dataset is left in its own order.
            sample_weight: multiplies each pair's loss.
        """
        if class_weight is not None:
            raise InputError("Headlines have no classes. Use sample_weight, not class_weight.")
        if shuffle is None:
            shuffle = _is_columns(x) or isinstance(x, Mapping | keras.utils.PyDataset)
        if validation_split and validation_data is None and _is_columns(x):
            (x, y, sample_weight), validation_data = _split(x, y, sample_weight, validation_split)
            validation_split = 0.0
        if validation_data is not None:
            dev_x, dev_y, dev_weight = keras.utils.unpack_x_y_sample_weight(validation_data)
            if is_text(dev_x):
                size = validation_batch_size or (batch_size if _is_columns(dev_x) else None)
                with _naming("validation_data"):
                    validation_data = self._batches(dev_x, dev_y, dev_weight, size)
        if is_text(x):
            batches = self._batches(x, y, sample_weight, batch_size, shuffle)
            # Ours shuffle themselves. Keras warns of a user's dataset that it cannot shuffle.
            x, y, sample_weight, shuffle = batches, None, None, shuffle and is_tf_dataset(x)
        _settle_modes(callbacks)
        with _own_errors():
            return super().fit(
                x,
                y,
                batch_size=batch_size,
                epochs=epochs,
                verbose=verbose,
                callbacks=callbacks,
                validation_split=validation_split,
                validation_data=validation_data,
                shuffle=shuffle,
                sample_weight=sample_weight,
                initial_epoch=initial_epoch,
                steps_per_epoch=steps_per_epoch,
                validation_steps=validation_steps,
                validation_batch_size=validation_batch_size,
                validation_freq=validation_freq,
            )

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        sample_weight: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """Measures the loss and perplexity of the headlines `y`; see `keras.Model.evaluate`."""
        if is_text(x):
            x, y, sample_weight = self._batches(x, y, sample_weight, batch_size), None, None
        with _own_errors():
            return super().evaluate(x, y, batch_size, verbose, sample_weight, *args, **kwargs)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> list[str]:
        """Returns each article's headline, in order. `generate` also takes a style and controls."""
        size = DEFAULT_BATCH_SIZE if batch_size is None else batch_size
        if size < 1:
            raise InputError("batch_size must be at least 1.")
        articles = read_articles(_articles(x, size, steps), None, self.preprocessor.language.code)
        batches = list(more_itertools.chunked(articles, size))
        shown = {"verbose": verbose, "epochs": 1, "steps": len(batches)}
        callbacks = keras.callbacks.CallbackList(
            callbacks, add_progbar=verbose != 0, model=self, **shown
        )
        headlines: list[str] = []
        callbacks.on_predict_begin()
        for step, batch in enumerate(batches):
            callbacks.on_predict_batch_begin(step)
            for found in self.generator.write(batch, 1, Controls(), size):
                if not found:
                    reason = why_no_headline(articles[len(headlines)], Controls())
                    raise InputError(f"Article {len(headlines) + 1}: {reason}")
                headlines.append(found[0].text)
            callbacks.on_predict_batch_end(step, {"outputs": headlines[-len(batch) :]})
        callbacks.on_predict_end()
        return headlines

    def train_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        return super().train_on_batch(*self._one_batch(x, y, sample_weight), *args, **kwargs)

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        return super().test_on_batch(*self._one_batch(x, y, sample_weight), *args, **kwargs)

    def predict_on_batch(self, x: Any) -> Any:
        return self.predict(x, verbose=0) if is_text(x) else super().predict_on_batch(x)

    def _one_batch(self, x: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
        if not is_text(x):
            return x, y, sample_weight
        return self.preprocessor(x, y, sample_weight, fixed_shapes=self.jit_compile), None, None

    def _batches(
        self, x: Any, y: Any, sample_weight: Any, batch_size: int | None, shuffle: bool = False
    ) -> Any:
        fixed: dict[str, Any] = {"fixed_shapes": self.jit_compile}
        if not is_tf_dataset(x):
            size = DEFAULT_BATCH_SIZE if batch_size is None else batch_size
            return self.preprocessor.dataset(
                x, y, size, sample_weight=sample_weight, shuffle=shuffle, **fixed
            )
        if any(each is not None for each in (y, sample_weight, batch_size)):
            raise InputError("A dataset brings its own headlines, weights and batch size.")
        text_columns.check_batches(x, least=2)
        return x.map(functools.partial(self.preprocessor, **fixed)).prefetch(2)


def _is_columns(x: Any) -> bool:
    return is_text(x) and not is_tf_dataset(x)


def _split(x: Any, y: Any, sample_weight: Any, share: float) -> tuple[tuple, tuple]:
    """The last `share` of the rows are held out, as Keras does with arrays."""
    roles = {"article": x, "headline": y, "weight": sample_weight}
    columns = [v if v is None else text_columns.column(v, role) for role, v in roles.items()]
    counts = [len(column) for column in columns if column is not None]
    if len(set(counts)) > 1:
        raise InputError(f"The articles, headlines and weights differ in number: {counts}.")
    if not 0 < (cut := int(counts[0] * (1 - share))) < counts[0]:
        raise InputError(f"validation_split={share} leaves one side of {counts[0]} pairs empty.")
    return tuple(c and c[:cut] for c in columns), tuple(c and c[cut:] for c in columns)


def _articles(x: Any, batch_size: int, steps: int | None) -> list[str]:
    if isinstance(x, keras.utils.PyDataset | Mapping) or is_tf_dataset(x) and not is_text(x):
        raise InputError(
            "predict takes the articles' text. For an encoded batch's tensors, call `model(batch)`."
        )
    if not is_tf_dataset(x):
        return text_columns.texts(x, "article")[: steps and steps * batch_size]
    import tensorflow as tf

    text_columns.check_batches(x, least=1)
    if steps is None and x.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise InputError("The dataset never ends, so predict needs `steps`.")
    batches = (keras.utils.unpack_x_y_sample_weight(batch)[0] for batch in x.take(steps or -1))
    columns = (text_columns.column(batch, "article") for batch in batches)
    return text_columns.texts(more_itertools.flatten(columns), "article")


def _settle_modes(callbacks: Any) -> None:
    """Keras can tell which way is better only for `loss` and for metrics given to `compile`."""
    for callback in keras.tree.flatten(getattr(callbacks, "callbacks", callbacks)):
        if getattr(callback, "mode", None) == "auto":
            name = getattr(callback, "monitor", "").removeprefix("val_")
            callback.mode = MONITOR_MODES.get(name, "auto")


@contextlib.contextmanager
def _naming(argument: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {argument}: {error}") from None


@contextlib.contextmanager
def _own_errors() -> Iterator[None]:
    """tf.data turns the preprocessor's errors into its own, and keeps only their text."""
    try:
        yield
    except Exception as error:
        if found := re.search(r"InputError: (.*)", getattr(error, "message", "")):
            raise InputError(f"In a batch of the dataset: {found[1]}") from None
        raise
