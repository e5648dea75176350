"""Keras's private members are used in one module, and the installed Keras still has them."""

import ast
import inspect
from pathlib import Path

import keras
import numpy as np
import pytest

import qhg
from qhg.ops import keras_internals


def private_names(source):
    """Those that the source uses or defines as a member of a class."""
    nodes = list(ast.walk(ast.parse(source)))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    for body in (node.body for node in nodes if isinstance(node, ast.ClassDef)):
        names |= {node.name for node in body if isinstance(node, ast.FunctionDef)}
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


@pytest.fixture(scope="module")
def members_of_keras():
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile("adam", "mse")
    model.optimizer.build(model.weights)
    return {*dir(model), *dir(model.optimizer)}


def test_keras_has_each_private_member_that_we_rely_on(members_of_keras):
    # The test of `renamed_store` covers that one.
    used = private_names(inspect.getsource(keras_internals)) - {"_h5_entry_path"}
    assert used and used <= members_of_keras


def test_no_other_layer_or_model_uses_one(members_of_keras):
    for path in Path(qhg.__file__).parent.rglob("*.py"):
        if {"layers", "models", "ops"} & set(path.parts[-3:]) and path.stem != "keras_internals":
            assert not private_names(path.read_text("utf-8")) & members_of_keras, path


class Renamed(keras.layers.Dense):
    def load_own_variables(self, store):
        super().load_own_variables(keras_internals.renamed_store(store, "before"))


def nested(name, layer):
    outer, inner = keras.Model(), keras.Layer()
    layer.build((None, 2))
    setattr(inner, name, layer)
    outer.inner, outer.built = inner, True
    return outer


@pytest.mark.parametrize("saved_as", ["before", "after"])
def test_a_renamed_layer_finds_its_weights_under_either_name(saved_as, tmp_path):
    saved, model = nested(saved_as, keras.layers.Dense(3)), nested("after", Renamed(3))
    saved.save_weights(tmp_path / "m.weights.h5")
    model.load_weights(tmp_path / "m.weights.h5")
    np.testing.assert_array_equal(model.get_weights()[0], saved.get_weights()[0])
