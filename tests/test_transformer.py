"""Models on a T5 backbone. Only the test marked `hub` uses a real one, or the network."""

import hashlib
import http.server
import json
import os
import re
import shutil
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import tiny_t5
from experiments.english import train as english_training
from experiments.english.pairs import support
from huggingface_hub import constants
from tiny_t5 import PAIRS

import qhg
from qhg.generation.controls import Controls
from qhg.models.choice import ENGLISH_FILE, ModelChoice
from qhg.models.transformer import t5_model
from qhg.models.transformer.backbone import FOLDER_VARIABLE, Backbone
from qhg.service.jobs import Job, answer
from qhg.text.languages import guess_language

ARTICLES, HEADLINES = list(PAIRS), list(PAIRS.values())
CHINESE = "地铁下月起延长运营时间，末班车推迟到零点。"
COMMIT = "1" * 40


def logits_of(model):
    return model(model.preprocessor(ARTICLES, HEADLINES))["log_likelihood"].numpy()


@pytest.fixture
def backbone(english, tmp_path):
    return Path(shutil.copytree(english.backbone.name, tmp_path / "tiny"))


@pytest.mark.hub
def test_flan_t5_computes_what_transformers_does():
    stored = json.loads(Path(__file__).with_name("flan-t5-small.json").read_text("utf-8"))
    try:
        model = qhg.T5HeadlineModel(stored["backbone"])
    except qhg.InputError as error:
        if error.__cause__ is None or "damaged" in str(error):
            raise
        pytest.skip(str(error))
    article, headline = (np.array(stored[f"{name}_ids"]) for name in ("article", "headline"))
    for text, ids in zip(stored["articles"], article, strict=True):
        assert [token.id for token in model.preprocessor.tokenize(text.strip())] == [*ids[ids > 1]]
    found = model({"article": article, "headline": headline})["log_likelihood"].numpy()
    real = headline > 0
    np.testing.assert_allclose(found[real], np.array(stored["log_probabilities"])[real], atol=2e-3)
    assert model.preprocessor.split("Peña")[:1] == model.preprocessor.split("Pena")[:1]


def test_it_writes_what_its_adapters_learnt_and_nothing_else_moved(english):
    assert english.generate(ARTICLES) == HEADLINES
    untrained = qhg.T5HeadlineModel(english.backbone.name)
    assert {weight.name for weight in english.trainable_weights} == {"down", "up"}
    for trained, first in zip(english.frozen_weights, untrained.frozen_weights, strict=True):
        np.testing.assert_array_equal(trained.numpy(), first.numpy())


def test_cached_decoding_gives_the_probabilities_of_teacher_forcing(english):
    found = english.candidates(ARTICLES * 2, 3, max_characters=[12, 45, 45, 25])
    checked = 0
    for article, candidates in zip(ARTICLES * 2, found, strict=True):
        batch = english.preprocessor([article] * len(candidates), list(map(str, candidates)))
        rows = zip(english(batch)["log_likelihood"].numpy(), batch["headline"], strict=True)
        for each, (wanted, ids) in zip(candidates, rows, strict=True):
            # Other pieces may spell the same text, and the search keeps a floor under its scores.
            own, wanted = each.log_probabilities, np.maximum(wanted[ids > 0], np.log(1e-12))
            checked += len(own) == len(wanted) and np.allclose(own, wanted, atol=1e-3)
    assert checked >= 4


@pytest.mark.parametrize(
    ("controls", "pattern"),
    [
        ({"prefix": "How will Peña"}, r"How will Peña.*\?"),
        ({"must_include": ["3 night lines"]}, r".*3 night lines.*\?"),
        ({"must_exclude": ["METRO"]}, r"(?!.*metro).*\?"),
        ({"max_characters": 15}, r".{1,14}\?"),
        ({"temperature": 1.0, "seed": 1}, r".+\?"),
    ],
)
def test_it_keeps_the_controls(english, controls, pattern):
    assert re.fullmatch(pattern, english.generate(ARTICLES[0], **controls))


def test_it_has_no_confidence_and_refuses_what_it_cannot_do(english, corpus, tmp_path):
    assert english.candidates(ARTICLES[0], 1)[0].confidence is None
    for action, message in [
        (lambda: english.explain(ARTICLES[0]), "nothing to show"),
        (lambda: qhg.export(english, tmp_path / "out"), "qhg serve"),
        (lambda: english.generate(CHINESE), "not in English"),
        (lambda: english.for_corpus(corpus), "English only"),
        (lambda: english(next(iter(corpus.dataset("train")))), "reads pieces"),
    ]:
        with pytest.raises(qhg.InputError, match=message):
            action()


def test_a_file_holds_only_adapters_and_finds_a_backbone_that_moved(
    english, backbone, tmp_path, monkeypatch
):
    model = qhg.T5HeadlineModel(backbone)
    model.set_weights(english.get_weights())
    model.save(file := tmp_path / "model.keras")
    with zipfile.ZipFile(file) as archive:
        weights = archive.read("model.weights.h5")
    assert model.t5.embeddings.numpy().tobytes() not in weights
    (tmp_path / "moved").mkdir()
    backbone.rename(tmp_path / "moved" / "tiny")
    with pytest.raises(qhg.InputError, match=f"is gone. Set {FOLDER_VARIABLE}"):
        qhg.load(file)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "moved"))
    np.testing.assert_array_equal(logits_of(qhg.load(file)), logits_of(english))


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


def test_adapters_refuse_other_weights_and_a_newer_format(english, backbone):
    config = english.get_config()
    with pytest.raises(qhg.InputError, match="Upgrade qhg"):
        type(english).from_config(config | {"format_version": t5_model.FORMAT_VERSION + 1})
    change_weights(backbone, **{"encoder.final_layer_norm.weight": np.ones(32, np.float32)})
    config["backbone"]["name"] = str(backbone)
    with pytest.raises(qhg.InputError, match="not the one that the model was trained on"):
        type(english).from_config(config)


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


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (ARTICLES[0], "en"),
        ("Oil prices fall.", "en"),
        ("<p>Mario de la Cruz said the 地铁 sign will stay up at the station in Elm.</p>", "en"),
        (CHINESE, "zh"),
        ("OpenAI Codex CLI and GitHub Copilot Workspace 正式发布", "zh"),
        ("Le métro de la ville roulera la nuit pour les fêtes, et les bus aussi.", "zh"),
        ("Die Bahn fährt ab Mai in der Nacht, und das ist für die Stadt neu.", "zh"),
        ("Метро будет работать ночью с мая.", "zh"),
        ("N/A", "zh"),
    ],
)
def test_only_english_is_given_to_the_english_model(text, code):
    assert guess_language(text).code == code


def test_a_mixed_file_gets_each_language_row_by_row(command, bundled):
    Path("mixed.txt").write_text("\n".join([ARTICLES[0], CHINESE, ARTICLES[1]]), "utf-8")
    status, output, _ = command("generate --input=mixed.txt --format=lines")
    assert status == 0
    assert output.splitlines() == [HEADLINES[0], bundled.generate(CHINESE), HEADLINES[1]]
    _, output, notes = command("generate --input=mixed.txt --format=lines --style=editor")
    assert [bool(line) for line in output.splitlines()] == [False, True, False]
    assert "Unknown style 'editor'" in notes


def test_the_service_chooses_by_article_and_outlives_a_failed_download(english, bundled):
    jobs = [Job(text, None, Controls(), 1) for text in (ARTICLES[0], CHINESE, ARTICLES[1], None)]
    models = {"bundled": bundled, ENGLISH_FILE: english}
    answers = answer(ModelChoice(None, models.get), jobs)
    wanted = [HEADLINES[0], bundled.generate(CHINESE), HEADLINES[1]]
    assert [each.candidates[0].text for each in answers[:3]] == wanted

    def offline(name):
        tried.append(name)
        if name == ENGLISH_FILE:
            raise qhg.InputError("No network.")
        return bundled

    tried = []
    errors = [each.error for each in answer(ModelChoice(None, offline), jobs)]
    assert errors[:3] == ["No network.", None, "No network."] and "must be text" in errors[3]
    assert tried == [ENGLISH_FILE, "bundled"]


def test_train_takes_a_backbone_and_fine_tunes_its_adapters(english, tmp_path, monkeypatch):
    rows = [
        {"article": " ".join([article] * 3), "headline": headline, "kind": kind}
        for (article, headline), kind in zip(PAIRS.items(), ["web", "print"], strict=True)
    ]
    corpus = qhg.prepare(rows, output_dir=tmp_path / "data", language="en")
    settings = {"epochs": 1, "rouge_pairs": 0, "learning_rate": 1e-7, "style_weights": "web=2"}
    monkeypatch.setattr("qhg.training.run._Run._write_board", lambda self, figures: None)
    english.save(start := tmp_path / "start.keras")
    tuned = qhg.train(corpus, tmp_path / "tuned", init_from=str(start), **settings)
    assert sorted(tuned.preprocessor.style_names) == ["print", "question", "web"]
    for new, old in zip(tuned.trainable_weights, english.trainable_weights, strict=True):
        np.testing.assert_allclose(new.numpy(), old.numpy(), atol=1e-5)
    with np.load(tmp_path / "tuned" / "checkpoint.npz") as saved:
        assert english.t5.embeddings.shape not in [each.shape for each in saved.values()]
    web, paper = (tuned.preprocessor(ARTICLES, HEADLINES, style=s) for s in ("web", "print"))
    assert web["article"].tolist() != paper["article"].tolist()

    monkeypatch.setattr("qhg.training.run._Run.finish", lambda run: started.append(run._model))
    monkeypatch.setattr("qhg.training.run.load", lambda folder: None)
    started = []
    qhg.train(corpus, tmp_path / "new", backbone=english.backbone.name, max_words=64)
    assert started[0].preprocessor.max_length == 64
    for refused in ({"hidden_dim": 8}, {"mixed_precision": "float16"}, {"init_from": "en"}):
        with pytest.raises(qhg.InputError, match="cannot be set for a model with a backbone"):
            qhg.train(corpus, tmp_path / "no", backbone="any", **refused)


def test_the_shipped_adapters_name_their_backbone_exactly():
    with zipfile.ZipFile(ENGLISH_FILE) as archive:
        config = json.loads(archive.read("config.json"))["config"]
    backbone = config["backbone"]
    assert backbone["name"] == english_training.BACKBONE
    assert (len(backbone["revision"]), len(backbone["checksum"])) == (40, 64)
    assert config["format_version"] <= t5_model.FORMAT_VERSION
    assert os.path.getsize(ENGLISH_FILE) < 8_000_000


def test_pairs_are_scored_by_what_their_opening_supports():
    assert support("Why is Oslo's metro running at night?", ARTICLES[0]) == 1
    assert support("Why will the metro run tonight?", ARTICLES[0]) == pytest.approx(2 / 3)
    assert support("Why will the Bergen metro run?", ARTICLES[0]) == 0
    assert support("Why will the metro run 4 lines?", ARTICLES[0]) == 0
