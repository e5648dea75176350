"""What users stored with a release must open in every later one.

`stored/` has a folder for each model format. v1 and v2 hold a tiny corpus and a stopped run, and v2
a rating study with simulated ratings. v3 and v4 hold only a model, since nothing else changed.
Never make them again: a change of format adds a folder, and a migration for the old ones.
"""

import json
import shutil
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest

import qhg
from qhg.models import storage
from qhg.training.checkpoint import read_progress

STORED = Path(__file__).with_name("stored")
VERSIONS = sorted(run.parent for run in STORED.glob("*/run"))


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def stored(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "stored"))


def test_the_corpus_and_the_model_open_and_give_the_stored_perplexity(stored, pairs):
    corpus = qhg.Corpus.load(stored / "corpus")
    kept = [pair.headline for split in ("train", "dev", "test") for pair in corpus.pairs(split)]
    assert sorted(kept) == sorted(pair["headline"] for pair in pairs)

    model = keras.saving.load_model(stored / "run" / "model.keras", safe_mode=True)
    model.compile(run_eagerly=True)
    perplexity = model.evaluate(corpus.dataset("dev"), verbose=0, return_dict=True)["perplexity"]
    (recorded,) = json.loads((stored / "run" / "history.json").read_text())
    assert perplexity == pytest.approx(recorded["dev_perplexity"], rel=1e-3)


@pytest.mark.parametrize("file", sorted(STORED.glob("*/model.keras")), ids=lambda p: p.parent.name)
def test_the_model_gives_the_stored_log_likelihoods(file, pairs):
    model = keras.saving.load_model(file, safe_mode=True)
    text = ([pair[part] for pair in pairs[:4]] for part in ("article", "headline"))
    found = np.sum(model(model.preprocessor(*text))["log_likelihood"], axis=1)
    recorded = json.loads(file.with_name("log_likelihoods.json").read_text())
    np.testing.assert_allclose(found, recorded, rtol=1e-5)


def test_weights_load_by_themselves_and_are_saved_again_unchanged(stored, tmp_path):
    loaded = qhg.load(stored / "run")
    fresh = qhg.DASeq2Seq.from_config(loaded.get_config())
    fresh.load_weights(stored / "run" / "model.keras")
    fresh.save(tmp_path / "again.keras")
    np.testing.assert_equal(qhg.load(tmp_path / "again.keras").get_weights(), loaded.get_weights())


def test_a_shrunk_model_is_float32_and_within_rounding(tmp_path):
    source, target = VERSIONS[-1] / "run" / "model.keras", tmp_path / "small.keras"
    storage.shrink(source, target)
    assert target.stat().st_size < source.stat().st_size / 2
    for small, full in zip(*(qhg.load(at).get_weights() for at in (target, source)), strict=True):
        assert small.dtype == np.float32
        np.testing.assert_allclose(small, full, atol=full.std() / 16, rtol=1e-3)


def test_the_checkpoint_resumes(stored):
    with np.load(stored / "run" / "checkpoint.npz", allow_pickle=False) as archive:
        settings = json.loads(str(archive["progress"]))["settings"]
    scaling = qhg.load(stored / "run").score_scaling
    qhg.train(stored / "corpus", stored / "run", **settings | {"epochs": 2})
    resumed = read_progress(stored / "run" / "checkpoint.npz").settings
    assert (resumed["score_scaling"] or "normalized") == scaling
    first, second = json.loads((stored / "run" / "history.json").read_text())
    assert second["step"] == 2 * first["step"] and second["perplexity"] < first["perplexity"]


@pytest.mark.parametrize("key", sorted(STORED.glob("*/study/key.json")))
def test_the_rating_study_gives_its_simulated_ratings(key):
    found = qhg.ratings.report(key, strict=True)
    figures = {name: (s["naturalness"], s["rank"]) for name, s in found.systems.items()}
    assert figures == {"lead": (2, 2), "human": (5, 1)}


def from_the_future(text):
    return text.replace('"format_version": 1', '"format_version": 99')


def test_a_newer_version_of_each_format_is_refused_by_name(tmp_path):
    stored = Path(shutil.copytree(VERSIONS[0], tmp_path / "stored"))
    refused = {"expected_exception": qhg.InputError, "match": "format version 99.*Upgrade qhg"}

    with (
        zipfile.ZipFile(stored / "run" / "model.keras") as old,
        zipfile.ZipFile(tmp_path / "new.keras", "w") as new,
    ):
        for name in old.namelist():
            content = old.read(name)
            new.writestr(
                name, from_the_future(content.decode()) if name == "config.json" else content
            )
    with pytest.raises(**refused):
        qhg.load(tmp_path / "new.keras")

    checkpoint = stored / "run" / "checkpoint.npz"
    with np.load(checkpoint) as archive:
        header = from_the_future(str(archive["progress"]))
    np.savez(checkpoint, progress=np.array(header))
    with pytest.raises(**refused):
        qhg.train(stored / "corpus", stored / "run")

    key = (VERSIONS[1] / "study" / "key.json").read_text("utf-8")
    (tmp_path / "key.json").write_text(from_the_future(key), "utf-8")
    with pytest.raises(**refused):
        qhg.ratings.report(tmp_path / "key.json")

    manifest = stored / "corpus" / "corpus.json"
    manifest.write_text(from_the_future(manifest.read_text("utf-8")), "utf-8")
    with pytest.raises(**refused):
        qhg.Corpus.load(stored / "corpus")
