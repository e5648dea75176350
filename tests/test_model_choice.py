"""Which model writes: the one that is named, or that of each article's language."""

from pathlib import Path

import pytest
import tiny_bert
import tiny_t5

import qhg
from qhg.generation.controls import Controls
from qhg.models.choice import ADAPTER_FILES, ModelChoice
from qhg.service.jobs import Job, answer, warm_up
from qhg.text.languages import guess_language

ARTICLES, HEADLINES = list(tiny_t5.PAIRS), list(tiny_t5.PAIRS.values())
CHINESE = "地铁下月起延长运营时间，末班车推迟到零点。"
ENGLISH_FILE = ADAPTER_FILES["en"]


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


def test_zh_large_is_loaded_and_served_by_its_name(large, tmp_path, monkeypatch):
    large.save(file := tmp_path / "shipped.keras")
    monkeypatch.setitem(ADAPTER_FILES, "zh-large", str(file))
    assert qhg.load("zh-large").get_config() == large.get_config()
    models = ModelChoice("zh-large", {"zh-large": large}.get)
    warm_up(models.default)
    article, headline = next(iter(tiny_bert.PAIRS.items()))
    jobs = [Job(text, None, Controls(), 1) for text in (article, article * 9, ARTICLES[0])]
    short, long, english = answer(models, jobs)
    assert short.candidates[0].text == headline and long.truncated and not short.truncated
    assert "not in Chinese" in english.error


@pytest.mark.parametrize(("flag", "tiny"), [("--model_dir=zh-large", tiny_bert), ("", tiny_t5)])
def test_explain_takes_a_named_model_or_that_of_the_language(command, flag, tiny):
    article, headline = next(iter(tiny.PAIRS.items()))
    Path("article.txt").write_text(article, "utf-8")
    status, output, _ = command(f"explain --input=article.txt {flag}")
    assert (status, output.strip()) == (0, headline)
    assert "nan" not in Path("explanation.html").read_text("utf-8").partition("<h1>")[2]
