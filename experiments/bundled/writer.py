"""The second stage: DASeq2Seq learns to write, on top of the reader."""

import dataclasses
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

import qhg
from experiments.bundled import network, pairs
from experiments.bundled.pairs import HEADLINES
from qhg.data.encoding import Example
from qhg.layers.common import Tensor
from qhg.layers.transformer import HEAD_DIM
from qhg.text.characters import code_points, id_table

SIZES: dict[str, Any] = {"embedding_dim": 256, "hidden_dim": 256, "output_size": 5000}

_EPOCHS = 6
_DROPOUT = 0.15
_LEARNING_RATE = 0.0015
_WARM_UP_SHARE = 0.03
_EMBEDDING_SPREAD = 0.1


class _SharedEncoder(qhg.DASeq2Seq):
    """Rows come in runs that share an article, which is encoded once for them all."""

    def _encode(self, batch: dict[str, Tensor], vectors: Tensor, training: bool = False) -> tuple:
        firsts = {name: values[::HEADLINES] for name, values in batch.items()}
        encoded, *rest = super()._encode(firsts, vectors[::HEADLINES], training)
        del encoded["reading"]
        return keras.tree.map_structure(lambda x: ops.repeat(x, HEADLINES, 0), (encoded, *rest))


class _Batches(keras.utils.PyDataset):
    def __init__(self, arrays: Example, articles: int) -> None:
        super().__init__(workers=2)
        self._arrays, self._articles = arrays, articles
        self._random = np.random.default_rng(0)
        self.on_epoch_end()

    def __len__(self) -> int:
        return len(self._order) // self._articles

    def __getitem__(self, index: int) -> tuple[Example]:
        rows = self._order[index * self._articles :][: self._articles]
        batch = {
            name: values[rows].reshape(-1, *values.shape[2:])
            if name.startswith(("headline", "style"))
            else values[rows].repeat(HEADLINES, axis=0)
            for name, values in self._arrays.items()
        }
        room = np.zeros((len(rows) * HEADLINES, pairs.MAX_SENTENCES), np.int8)
        return (batch | {"sentence_room": room},)

    def on_epoch_end(self) -> None:
        self._order = self._random.permutation(len(self._arrays["article"]))


def train(pairs_file: Path, reader_file: Path, target: Path, batch_size: int = 128) -> None:
    """An epoch that ends is kept beside `target`, and a stopped run goes on from it."""
    vocabulary, training, dev = pairs.load(pairs_file)
    reader, characters = network.load(reader_file)
    layers, width, joined_heads = reader["layers"]["query_kernel"].shape
    inner = reader["layers"]["inner_bias"].shape[1]
    keras.utils.set_random_seed(0)
    model = _SharedEncoder(
        dataclasses.replace(vocabulary, characters=characters),
        copy=True,
        question_types=True,
        reader_sizes={
            "layers": layers,
            "width": width,
            "heads": joined_heads // HEAD_DIM,
            "inner": inner,
        },
        max_words=pairs.MAX_WORDS,
        dropout=_DROPOUT,
        **SIZES,
    )
    _start_from(reader, model)

    batches = _Batches(training, batch_size)
    warm_up = round(_WARM_UP_SHARE * _EPOCHS * len(batches))
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, _EPOCHS * len(batches) - warm_up, 0.01, "rate", _LEARNING_RATE, warm_up
    )
    model.compile(optimizer=keras.optimizers.Adam(rate, beta_2=0.98, global_clipnorm=1.0))
    model.optimizer.build(model.trainable_variables)
    model.fit(
        batches,
        validation_data=_Batches(dev, batch_size),
        epochs=_EPOCHS,
        callbacks=[keras.callbacks.BackupAndRestore(target.with_suffix(".backup"))],
        shuffle=False,
        verbose=2,
    )
    plain = qhg.DASeq2Seq.from_config(model.get_config() | {"name": "daseq2seq"})
    plain.set_weights(model.get_weights())
    plain.save(target)


def _start_from(reader: network.Parameters, model: qhg.DASeq2Seq) -> None:
    """Gives the model its reader, and starts each word as the mean of its characters."""
    assert model.reader
    for weight in model.reader.ends.weights:
        weight.assign(reader["ends"][weight.name])
    for number, block in enumerate(model.reader.blocks):
        for weight in block.weights:
            weight.assign(reader["layers"][weight.name][number])
    table, ids = reader["ends"]["character_table"], id_table(model.vocabulary.characters)
    spelled = (ids.take(code_points(word), mode="clip") for word in model.vocabulary.words)
    vectors = np.array([table[each].mean(axis=0) for each in spelled])
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -model.embedding_dim :]
    model.embedding.table.assign(_EMBEDDING_SPREAD * vectors @ axes / (vectors @ axes).std())
