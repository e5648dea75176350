"""Finding and reading checkpoints. Only the tests marked `hub` use real ones, or the network."""

import hashlib
import http.server
import json
import os
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import tiny_bert
import tiny_t5
from huggingface_hub import constants

import qhg
from experiments.pretrained.recipes import RECIPES
from qhg.models.choice import ADAPTER_FILES
from qhg.models.transformer.adapted_model import FORMAT_VERSION
from qhg.models.transformer.backbone import FOLDER_VARIABLE, Backbone

COMMIT = "1" * 40


def logits_of(model, pairs=tiny_t5.PAIRS):
    return model(model.preprocessor(list(pairs), list(pairs.values())))["log_likelihood"].numpy()


@pytest.fixture
def backbone(tmp_path):
    return tiny_t5.write_backbone(tmp_path / "tiny")


def from_the_hub(kind, name, **arguments):
    """A model, and what `transformers` computed with its backbone."""
    stored = json.loads(Path(__file__).with_name(f"{name}.json").read_text("utf-8"))
    try:
        return kind(stored["backbone"], **arguments), stored
    except qhg.InputError as error:
        if error.__cause__ is None or "damaged" in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.hub
def test_flan_t5_computes_what_transformers_does():
    model, stored = from_the_hub(qhg.T5HeadlineModel, "flan-t5-small")
    article, headline = (np.array(stored[f"{name}_ids"]) for name in ("article", "headline"))
    for text, ids in zip(stored["articles"], article, strict=True):
        assert [token.id for token in model.preprocessor.tokenize(text.strip())] == [*ids[ids > 1]]
    found = model({"article": article, "headline": headline})["log_likelihood"].numpy()
    real = headline > 0
    np.testing.assert_allclose(found[real], np.array(stored["log_probabilities"])[real], atol=2e-3)
    assert model.preprocessor.split("Peña")[:1] == model.preprocessor.split("Pena")[:1]


@pytest.mark.hub
def test_bert_reads_as_transformers_does():
    model, stored = from_the_hub(
        qhg.BertHeadlineModel, "bert-base-chinese", depth=2, output_pieces=[]
    )
    assert stored["depth"] == model.depth
    ids = np.array(stored["article_ids"], np.int32)
    for text, own in zip(stored["articles"], ids, strict=True):
        tokens = model.preprocessor.tokenize(text)
        assert [token.id for token in tokens] == [*own[own > 0][1:-1]]
        assert "".join(token.text for token in tokens) == text.replace(" ", "")
    states = model.bert.read(ids)[0].numpy()[..., :: stored["stride"]]
    np.testing.assert_allclose(states[ids > 0], stored["states"], atol=1e-3)


def test_a_bert_checkpoint_loads_under_its_older_names_and_its_newer_ones(tmp_path):
    ids = np.array([[2, 9, 8, 3]], np.int32)
    folders = [tiny_bert.write_backbone(tmp_path / str(each), each) for each in (True, False)]
    older, newer = (qhg.BertHeadlineModel(each, depth=1).bert.read(ids)[0] for each in folders)
    np.testing.assert_array_equal(older, newer)


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({"model_type": "roberta"}, {}, "of type roberta, and must be bert"),
        ({"hidden_act": "relu"}, {}, "uses relu"),
        ({"num_hidden_layers": 1}, {}, "no layer for: encoder.layer.1"),
        ({}, {"max_words": 300}, "at most 256"),
        ({}, {"output_pieces": ["何", "龘"]}, "has no piece '龘'"),
        ({}, {"dtype": "mixed_float16"}, "float32 or mixed_bfloat16"),
    ],
)
def test_a_bert_that_does_not_fit_is_refused(tmp_path, changes, arguments, message):
    with pytest.raises(qhg.InputError, match=message):
        qhg.BertHeadlineModel(tiny_bert.write_backbone(tmp_path, **changes), **arguments)


def test_a_file_finds_a_backbone_that_moved(backbone, tmp_path, monkeypatch):
    model = qhg.T5HeadlineModel(backbone)
    model.save(file := tmp_path / "model.keras")
    (tmp_path / "moved").mkdir()
    backbone.rename(tmp_path / "moved" / "tiny")
    with pytest.raises(qhg.InputError, match=f"is gone. Set {FOLDER_VARIABLE}"):
        qhg.load(file)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "moved"))
    assert qhg.load(file).backbone.checksum == model.backbone.checksum


def change_weights(folder, **changes):
    weights = tiny_t5.random_weights() | changes
    kept = {name: values for name, values in weights.items() if values is not None}
    safetensors.numpy.save_file(kept, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda at: change_weights(at, extra=np.ones(1)), "no layer for: extra"),
        (lambda at: change_weights(at, **{"lm_head.weight": None}), "has no lm_head.weight"),
        (lambda at: change_weights(at, **{"shared.weight": np.ones(3)}), "shared.weight of shape"),
        (lambda at: os.truncate(at / "model.safetensors", 5000), "damaged"),
        (lambda at: (at / "model.safetensors").unlink(), "has no model.safetensors"),
        (lambda at: (at / "spiece.model").write_text("<html>"), "damaged"),
        (lambda at: (at / "config.json").write_text("{"), "damaged"),
        (lambda at: tiny_t5.write_backbone(at, model_type="bert"), "of type bert"),
    ],
)
def test_a_backbone_that_does_not_fit_is_refused(backbone, spoil, message):
    spoil(backbone)
    with pytest.raises(qhg.InputError, match=message):
        qhg.T5HeadlineModel(backbone)


def test_adapters_refuse_other_weights_and_a_newer_format(backbone):
    config = qhg.T5HeadlineModel(backbone).get_config()
    with pytest.raises(qhg.InputError, match="Upgrade qhg"):
        qhg.T5HeadlineModel.from_config(config | {"format_version": FORMAT_VERSION + 1})
    change_weights(backbone, **{"encoder.final_layer_norm.weight": np.ones(32, np.float32)})
    with pytest.raises(qhg.InputError, match="not the one that the model was trained on"):
        qhg.T5HeadlineModel.from_config(config)


def test_the_first_t5_loads_from_shards_of_half_precision(tmp_path):
    whole = logits_of(qhg.T5HeadlineModel(tiny_t5.write_backbone(tmp_path, gated=False)))
    (tmp_path / "model.safetensors").unlink()
    weights = tiny_t5.random_weights(gated=False)
    shards = {name: f"{name.startswith('encoder')}.safetensors" for name in weights}
    for shard in set(shards.values()):
        own = {name: weights[name].astype("bfloat16") for name in weights if shards[name] == shard}
        safetensors.numpy.save_file(own, tmp_path / shard)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    np.testing.assert_allclose(logits_of(qhg.T5HeadlineModel(tmp_path)), whole, atol=0.2)


@pytest.fixture
def mirror(backbone, tmp_path, monkeypatch):
    """Serves the tiny backbone as the hub would, to an empty cache. Gives the paths asked for."""
    asked = []

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            name, file = self.path.split("/")[2], backbone / self.path.rpartition("/")[2]
            self.send_response({"tiny": 200, "absent": 404}.get(name, 403))
            self.send_header("X-Error-Code", "RepoNotFound" if name == "absent" else "")
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(file.read_bytes()).hexdigest())
            self.send_header("Content-Length", str(file.stat().st_size))
            self.end_headers()
            return file

        def do_GET(self):
            self.wfile.write(self.do_HEAD().read_bytes())

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        # The library reads HF_ENDPOINT and HF_HOME into these when it is imported.
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield asked
        server.shutdown()


def test_a_download_is_kept_and_its_damage_is_reported(mirror, tmp_path):
    model = qhg.T5HeadlineModel("us/tiny")
    model.save(file := tmp_path / "model.keras")
    assert model.get_config()["backbone"]["revision"] == COMMIT
    mirror.clear()
    assert qhg.load(file).backbone.checksum == model.backbone.checksum and not mirror
    weights = model.backbone.file("model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    with pytest.raises(qhg.InputError, match=r"is damaged. Delete \S+us--tiny to .*`bundled`"):
        qhg.load(file)


def test_a_failed_download_says_what_to_do(mirror, monkeypatch):
    for name in ("us/absent", "./no/such/folder"):
        with pytest.raises(qhg.InputError, match="neither a folder nor"):
            Backbone(name)
    advice = f"^Could not download us/.*HF_ENDPOINT.*{FOLDER_VARIABLE}.*`bundled` needs no"
    with pytest.raises(qhg.InputError, match=advice):
        Backbone("us/forbidden")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(qhg.InputError, match=advice):
        Backbone("us/tiny", COMMIT)


@pytest.mark.parametrize(("name", "file"), ADAPTER_FILES.items(), ids=ADAPTER_FILES)
def test_the_shipped_adapters_name_their_backbone_exactly(name, file):
    with zipfile.ZipFile(file) as archive:
        config = json.loads(archive.read("config.json"))["config"]
    backbone = config["backbone"]
    assert backbone["name"] == RECIPES[name].BACKBONE
    assert (len(backbone["revision"]), len(backbone["checksum"])) == (40, 64)
    assert config["format_version"] <= FORMAT_VERSION
    assert "critic_good" in config["ranker"]["weights"]
    assert os.path.getsize(file) < 25_000_000
