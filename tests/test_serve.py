"""`qhg serve`, on loopback. A stub model echoes each article's first words."""

import contextlib
import dataclasses
import http.client
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
import uvicorn
from absl import flags

import qhg
from qhg.cli import serve
from qhg.cli.main import main
from qhg.models.choice import ModelChoice
from qhg.service import server
from qhg.service.app import create_app
from qhg.service.limits import Limits
from qhg.text.vocabulary import Style, Vocabulary

ROOT = Path(__file__).parent.parent
MANUAL = (ROOT / "docs/serving.md").read_text("utf-8")
JSON = {"Content-Type": "application/json"}
PATIENCE = 60


class StubVocabulary(Vocabulary):
    def __init__(self):
        styles = [Style(name, 1, True, 20) for name in ("editor", "community")]
        vars(self).update(language="zh", styles=styles, default_style="editor")


class Stub:
    """Keeps the batches that it was given, and holds each back while `gate` is shut."""

    def __init__(self):
        self.preprocessor, self.generator = qhg.Preprocessor(StubVocabulary(), 20), self
        self.batches, self.gate = [], threading.Event()
        self.gate.set()

    def write(self, articles, count, controls, batch_size):
        texts = ["".join(article.sentences[0]).rstrip("。") for article in articles]
        self.batches.append(texts)
        assert self.gate.wait(PATIENCE)
        if "故障" in texts:
            raise RuntimeError("a private detail")
        each = controls if isinstance(controls, list) else [controls] * len(texts)
        return [
            [
                SimpleNamespace(
                    text=f"{own.prefix}{text}{'？' * rank}", score=-rank, unsupported=[]
                )
                for rank in range(1, count + 1)
                if len(text) < (own.max_characters or 200)
            ]
            for text, own in zip(texts, each, strict=True)
        ]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Client(httpx2.Client):
    def __init__(self, port):
        url = f"http://127.0.0.1:{port}"
        super().__init__(base_url=url, timeout=PATIENCE, trust_env=False, verify=False)

    def generate(self, *articles, **settings):
        body = json.dumps({"articles": articles, **settings})
        return self.post("/generate", content=body, headers=JSON)

    def wait_for_queue(self, length):
        until(lambda: self.get("/health").json()["queued"] == length)


@contextlib.contextmanager
def serving(model, limits):
    with server.listen("127.0.0.1", 0) as listener:
        models = ModelChoice("given", lambda name: model)
        app = create_app(models, limits, server.trusted_hosts("127.0.0.1", ["news.example"]))
        running = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            with Client(listener.getsockname()[1]) as client:
                yield client
        finally:
            running.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def service():
    with serving(stub := Stub(), Limits(max_body_bytes=5000, max_queue=8, batch_size=4)) as client:
        yield stub, client


@pytest.fixture
def stub(service):
    service[0].batches.clear()
    yield service[0]
    service[0].gate.set()


@pytest.fixture
def client(service):
    return service[1]


@pytest.fixture
def busy(stub, client):
    """Keeps the model on one article until the gate opens; gives a way to send meanwhile."""
    stub.gate.clear()
    with ThreadPoolExecutor(8) as pool:
        pool.submit(client.generate, "开头")
        until(lambda: stub.batches)
        yield lambda *texts, **settings: pool.submit(client.generate, *texts, **settings)
        stub.gate.set()


def test_concurrent_answers_equal_the_models_own(copy_model, articles):
    asked = [{}, {}, {"style": "statement"}, {"prefix": "为什么"}, {"max_characters": 12}]
    with serving(copy_model, Limits()) as client, ThreadPoolExecutor(5) as pool:
        sent = [
            pool.submit(client.generate, text, num_candidates=2, **settings)
            for text, settings in zip(articles, asked, strict=True)
        ]
        replies = [each.result().json() for each in sent]
    for text, settings, reply in zip(articles, asked, replies, strict=True):
        wanted = copy_model.candidates(text, 2, **settings)
        assert reply["headlines"] == [wanted[0].text]
        for found, candidate in zip(reply["candidates"][0], wanted, strict=True):
            assert (found["text"], found["unsupported"]) == (candidate.text, candidate.unsupported)
            assert found["score"] == pytest.approx(candidate.score, abs=1e-3)


def test_candidates_come_only_if_asked_for(client):
    assert client.generate(
        "地铁延时", "公交降价。" * 20, style="Community", prefix=None
    ).json() == {
        "headlines": ["地铁延时？", "公交降价？"],
        "errors": [None, None],
        "truncated": [False, True],
    }
    assert client.generate("地铁延时", num_candidates=1).json()["candidates"] == [
        [{"text": "地铁延时？", "score": -1, "confidence": None, "unsupported": []}]
    ]
    assert client.generate().json()["headlines"] == []


def test_the_manuals_example_and_defaults_are_true(client):
    reply = client.post("/generate", content=re.search("-d '(.*)'", MANUAL)[1], headers=JSON).json()
    assert list(map(len, reply["candidates"])) == [2, 0] and "blank" in reply["errors"][1]
    serve.define(known := flags.FlagValues())
    stated = dict(re.findall(r"\| `--(\w+)` \| `(.*?)`", MANUAL))
    assert stated == {name: str(known[name].default) for name in known if known[name].default}


def test_waiting_requests_share_batches_and_keep_their_own_answers(stub, client, busy):
    sent = {f"地铁{n}号线": busy(f"地铁{n}号线") for n in range(6)}
    client.wait_for_queue(7)
    stub.gate.set()
    for text, reply in sent.items():
        assert reply.result().json()["headlines"] == [f"{text}？"]
    assert list(map(len, stub.batches)) == [1, 4, 2]


def test_requests_in_one_batch_keep_their_own_settings(stub, client, busy):
    sent = [busy("地铁", prefix="为何"), busy("公交", num_candidates=3), busy("轮渡"), busy("故障")]
    client.wait_for_queue(5)
    stub.gate.set()
    replies = [each.result().json() for each in sent]
    assert [each["headlines"][0] for each in replies] == ["为何地铁？", "公交？", "轮渡？", None]
    assert len(replies[1]["candidates"][0]) == 3


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (" \n", "blank"),
        ("\ud83d", "blank"),
        (None, "must be text"),
        ({"body": "地铁"}, "must be text"),
        ("The night bus will run later from May, the city said.", "not in Chinese"),
        ("末班车从下个月起推迟到零点", "max_characters"),
        ("故障", "its log has the cause"),
    ],
    ids=ascii,
)
def test_a_bad_article_spoils_no_other(client, bad, message):
    reply = client.generate("地铁延时", bad, "公交降价", max_characters=10)
    assert reply.json()["headlines"] == ["地铁延时？", None, "公交降价？"]
    before, error, after = reply.json()["errors"]
    assert (before, after) == (None, None) and message in error and "private" not in reply.text


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ('{"articles": [], "style": "poem"}', 422, "Choose from: editor, community"),
        ('{"articles": [], "max_chars": 20}', 422, "max_chars"),
        ('{"articles": [], "beam_size": 0}', 422, "beam_size"),
        ('{"articles": [], "beam_size": "wide"}', 422, "beam_size"),
        ('{"articles": [], "length_penalty": NaN}', 422, "length_penalty"),
        ('{"articles": [], "num_candidates": 0}', 422, "num_candidates"),
        ('{"articles": [], "must_include": "地铁", "must_exclude": ["地铁"]}', 422, "excluded"),
        ('{"articles": [], "\\ud83d": 1}', 422, "unicode"),
        ('{"articles": "地铁"}', 422, "articles: Input should be a valid list"),
        ('{"article": "地铁"}', 422, "articles: Field required"),
        ('["地铁"]', 422, "must be an object"),
        ("", 422, "must be an object"),
        ('{"articles": ["地\n铁"]}', 400, "control character at character 16"),
        ('{"articles": ["地铁"]}'.encode("gbk"), 400, "UTF-8"),
    ],
)
def test_a_wrong_request_is_told_why(client, body, status, message):
    reply = client.post("/generate", content=body, headers=JSON)
    assert reply.status_code == status and message in reply.json()["detail"]


def test_what_a_web_page_could_send_is_refused(client):
    form = client.post(
        "/generate", content='{"articles": []}', headers={"Content-Type": "text/plain"}
    )
    assert form.status_code == 400 and "application/json" in form.json()["detail"]
    for host, status in {"other.example": 400, "news.example": 200, "localhost:80": 200}.items():
        assert client.get("/health", headers={"Host": host}).status_code == status
    assert server.trusted_hosts("0.0.0.0", []) == ["*"]


def test_limits_are_answered_while_the_model_is_busy(stub, client, busy):
    assert client.generate("地铁" * 1000).status_code == 413
    unmeasured = iter([b'{"articles": ["', b"a" * 5000, b'"]}'])
    assert client.post("/generate", content=unmeasured, headers=JSON).status_code == 413
    too_many = client.generate(*["地铁"] * 9)
    assert too_many.status_code == 413 and "8 articles" in too_many.text
    no_room = client.generate(*["地铁"] * 8)
    assert no_room.status_code == 503 and no_room.headers["Retry-After"]
    fitting = busy(*["地铁"] * 7)
    client.wait_for_queue(8)
    assert client.generate("地铁").status_code == 503
    stub.gate.set()
    assert fitting.result().status_code == client.generate(*["地铁"] * 8).status_code == 200


@pytest.mark.parametrize("sent", [0, 20_000_000], ids=["before the body", "after all of it"])
def test_a_large_body_gets_413_whenever_the_client_listens(client, sent):
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=PATIENCE)
    with contextlib.closing(connection):
        headers = JSON | {"Content-Length": "20000000", "Connection": "close"}
        connection.request("POST", "/generate", bytes(sent), headers)
        with connection.getresponse() as reply:
            assert reply.status == 413 and "5,000 bytes" in json.load(reply)["detail"]


def test_a_client_that_leaves_frees_its_place(stub, client, busy):
    body = json.dumps({"articles": ["离开"] * 3})
    head = "POST /generate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as leaving:
        leaving.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        client.wait_for_queue(4)
    client.wait_for_queue(1)
    stub.gate.set()
    assert client.generate("地铁").status_code == 200
    assert stub.batches == [["开头"], ["地铁"]]


def test_the_openapi_page_has_every_control_and_needs_no_internet(client):
    schema = client.get("/openapi.json").json()["components"]["schemas"]["GenerateRequest"]
    for field in dataclasses.fields(qhg.Controls):
        assert schema["properties"][field.name]["description"]
    assert client.post("/generate", json=schema["examples"][0]).json()["errors"] == [None]
    links = re.findall(r'(?:src|href)="(.*?)"', client.get("/docs").text)
    assert links and all(re.match(r"/\w", link) for link in links)
    assert all(client.get(link).status_code == 200 for link in links)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--model_dir=absent", "Cannot listen on 127.0.0.1, port"),
        ("--port=70000", "port must be"),
        ("--host=", "Missing --host"),
        ("--max_queue=0", "max_queue must be"),
        ("--allowed_hosts=news.*", "takes names"),
        ("--allowed_hosts=https://news.example", "takes names"),
    ],
)
def test_a_wrong_flag_is_reported_before_the_model_loads(
    client, capsys, monkeypatch, flag, message
):
    monkeypatch.setattr("qhg.cli.main._send_notes_to_standard_error", lambda: None)
    assert main(["serve", f"--port={client.base_url.port}", flag]) == 1
    assert message in capsys.readouterr().err


# After the warm-up, each batch waits for a line on standard input.
STUBBED_COMMAND = """
import sys, types, test_serve
from qhg.cli import runtime
stub = test_serve.Stub()
stub.gate = types.SimpleNamespace(wait=lambda _: len(stub.batches) == 1 or sys.stdin.readline())
runtime.load_model = lambda path: stub
sys.exit(test_serve.main(["serve", "--port=0", "--batch_size=1"]))
"""


def refuses_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_sigterm_finishes_the_requests_in_hand():
    script = f"import sys; sys.path.append('tests'){STUBBED_COMMAND}"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, text=True, **pipes) as process:
        try:
            port = int(re.match(r"Serving on http://127.0.0.1:(\d+)", process.stderr.readline())[1])
            with Client(port) as client, ThreadPoolExecutor(2) as pool:
                sent = [pool.submit(client.generate, text) for text in ("地铁", "公交")]
                client.wait_for_queue(2)
                process.terminate()
                until(lambda: refuses_connections(port))
                assert process.communicate("\n\n", PATIENCE) == ("", "")
                assert [each.result().json()["headlines"] for each in sent] == [
                    ["地铁？"],
                    ["公交？"],
                ]
            assert process.returncode == -signal.SIGTERM
        finally:
            process.kill()
