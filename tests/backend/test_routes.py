"""The routes, with the tiny encoder."""

import itertools
import threading
from types import SimpleNamespace

import pytest

from altlas.corpus.records import Span
from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas.review.ordering.ranker import Ranker
from altlas.spans.model import SpanModel
from altlas_backend import signals
from altlas_backend.project import scoring
from altlas_backend.project.blind import is_blind
from altlas_backend.project.parts import save_part
from altlas_backend.project.store import Store
from altlas_backend.project.versions import Version, activate, part_folder
from altlas_backend.serving import predictor
from altlas_backend.serving.routes import MAX_REQUEST_BYTES, MAX_TASKS, create_app
from altlas_backend.serving.server import serve
from altlas_backend.settings import load_settings

KEY = "7.1700000000"
CONFIG = '<View><Text name="t" value="$body"/><Labels name="l" toName="t">{}</Labels></View>'
SPANS = CONFIG.format('<Label value="Contingency.Cause"/>')


class FirstWordModel:
    """Stands in for the starter heads, which fit only the real encoder."""

    senses = ("result", "precedence")

    def __init__(self):
        self.calls = []

    def fits(self, encoder):
        return True

    def tag(self, texts, encoder, settings):
        self.calls.append(texts)
        spans = (Span(0, 4, "result", 0.9), Span(5, 7, "precedence", 0.8))
        return [
            SimpleNamespace(spans=spans, candidates=spans, uncertainty=0.3, disagreement=0.2) for _ in texts
        ]


@pytest.fixture
def model(monkeypatch):
    model = FirstWordModel()
    monkeypatch.setattr(scoring, "_starter", lambda: model)
    monkeypatch.setenv("ALTLAS_ROUNDS__BLIND_SHARE", "0")
    return model


@pytest.fixture
def app(model, tiny_encoder):
    return create_app(load_settings(), predictor.Predictor(tiny_encoder))


@pytest.fixture
def client(app):
    return app.test_client()


def predict(client, tasks, config=SPANS):
    response = client.post("/predict", json={"project": KEY, "label_config": config, "tasks": tasks})
    assert response.status_code == 200, response.text
    return response.json["results"]


def tasks_of(count, text="Thus it is."):
    return [{"id": number, "data": {"body": f"{text} {number}"}} for number in range(1, count + 1)]


def test_senses_map_onto_the_projects_labels_and_confidence_is_not_priority(client):
    (result,) = predict(client, tasks_of(1))
    (region,) = result["result"]
    assert region["value"] == {"start": 0, "end": 4, "text": "Thus", "labels": ["Contingency.Cause"]}
    assert region["score"] == 0.9 != result["score"]
    assert len(predict(client, tasks_of(1), CONFIG.format('<Label value="AltLex"/>'))[0]["result"]) == 2
    assert predict(client, tasks_of(1), CONFIG.format('<Label value="PER"/>'))[0]["result"] == []


def test_a_bad_task_costs_only_itself(client, caplog):
    results = predict(
        client,
        [{"id": 50, "data": {"other": "x"}}, None, {"id": 51, "data": {"body": "x" * 10**6}}, *tasks_of(1)],
    )
    assert [len(result["result"]) for result in results] == [0, 0, 0, 1]
    assert 'task 50 gets no pre-labels: it has no text under "body"' in caplog.text


def test_blind_tasks_get_no_pre_labels_and_what_was_withheld_is_kept(client, monkeypatch):
    monkeypatch.setenv("ALTLAS_ROUNDS__BLIND_SHARE", "0.1")
    results = predict(client, tasks_of(500))
    blind = [number for number, result in enumerate(results, 1) if not result["result"]]
    assert 30 < len(blind) < 70
    assert blind == [number for number in range(1, 501) if is_blind(KEY, number, 0.1)]
    assert sorted(map(int, Store(load_settings().home, KEY).shelf("withheld"))) == blind


def test_a_long_request_stops_in_time_and_leaves_the_rest_to_the_worker(client, model, monkeypatch):
    # The clock moves ten seconds with each step.
    clock = SimpleNamespace(monotonic=lambda: 10.0 * len(model.calls), time=predictor.time.time)
    monkeypatch.setattr(predictor, "time", clock)
    results = predict(client, tasks_of(2000, "Thus it is. " * 20))
    answered = [number for number, result in enumerate(results, 1) if result != []]
    assert len(results) == 2000 and 0 < len(answered) < 200
    assert clock.monotonic() <= 70 and max(map(len, model.calls)) < 20
    home = load_settings().home
    assert Store(home, KEY).claimed(0) == set(answered)
    assert signals.take(home) == {(7, "wake")}


def test_a_single_task_goes_before_a_long_request(app, model):
    inside, finish, tag = threading.Event(), threading.Event(), model.tag

    def held_up(texts, *rest):
        if len(texts) == 1:
            inside.set()
            finish.wait(30)
        return tag(texts, *rest)

    model.tag = held_up
    single, long = (threading.Thread(target=predict, args=(app.test_client(), tasks_of(n))) for n in (1, 5))
    single.start()
    assert inside.wait(30)
    long.start()
    long.join(0.5)
    assert app.test_client().get("/health").json == {"status": "UP"}
    finish.set()
    single.join()
    long.join()
    assert list(map(len, model.calls)) == [1, 5]


def test_versions_persist_and_projects_are_apart(client):
    activate(Store(load_settings().home, KEY), Version(3))
    for key, version in ((KEY, "altlas-3"), ("8.1700000000", "altlas-0"), ("7.1800000000", "altlas-0")):
        assert client.post("/setup", json={"project": key, "schema": SPANS}).json == {
            "model_version": version
        }
    assert client.get("/versions").json == {"versions": ["altlas-3", "altlas-0"]}
    assert predict(client, tasks_of(1))[0]["model_version"] == "altlas-3"


def test_webhooks_only_wake_the_worker(client):
    for action, project in (("ANNOTATION_CREATED", 1), ("ANNOTATION_CREATED", 1), ("START_TRAINING", 2)):
        assert client.post("/webhook", json={"action": action, "project": {"id": project}}).status_code == 200
    assert client.post("/webhook", json={"action": "PROJECT_DELETED"}).status_code == 200
    assert client.post("/train", json={"project": KEY, "annotations": []}).status_code == 200
    assert signals.take(load_settings().home) == {(1, "wake"), (2, "train"), (7, "train")}


@pytest.mark.parametrize(
    ("route", "body"),
    list(
        itertools.product(
            ["/setup", "/predict", "/train", "/webhook"], ["", "[]", '{"project": "../x"}', "[" * 100_000]
        )
    ),
    ids=lambda value: value[:20],
)
def test_a_bad_request_gets_a_message(client, route, body):
    response = client.post(route, data=body)
    assert response.status_code == 400 and response.json["error"]


def test_setup_refuses_an_unsupported_tag_and_never_logs_the_token(client, caplog):
    schema = SPANS.replace("<Text", "<HyperText")
    response = client.post("/setup", json={"project": KEY, "schema": schema, "access_token": "hush"})
    assert response.status_code == 400 and "<HyperText>" in response.json["error"]
    assert "<HyperText>" in caplog.text and "hush" not in caplog.text


def test_with_a_password_every_route_needs_it(model, tiny_encoder, monkeypatch):
    with pytest.raises(InputError, match="ALTLAS_AUTH"):
        serve(load_settings(), "0.0.0.0", 1)
    monkeypatch.setenv("ALTLAS_AUTH", "me:pass:word")
    client = create_app(load_settings(), predictor.Predictor(tiny_encoder)).test_client()
    for route in ("/health", "/setup", "/predict", "/webhook", "/train", "/versions", f"/reports/{KEY}"):
        assert client.post(route).status_code == client.get(route, auth=("me", "pass")).status_code == 401
    assert client.get("/health", auth=("me", "pass:word")).status_code == 200


def test_predictions_go_on_with_damaged_model_files(tiny_encoder, caplog):
    store = Store(load_settings().home, KEY)
    for part, name in (("model", "spans"), ("ranker", "ranker")):
        part_folder(store, 1, part).mkdir(parents=True)
        (part_folder(store, 1, part) / f"{name}.json").write_text('{"format": 1')
    activate(store, Version(1, model=1, ranker=1))
    client = create_app(load_settings(), predictor.Predictor(tiny_encoder)).test_client()
    assert predict(client, tasks_of(1))[0]["model_version"] == "altlas-1"
    assert "without its model" in caplog.text and "without its ranker" in caplog.text


def test_no_request_loads_a_model_again(tiny_encoder, monkeypatch):
    store, loads = Store(load_settings().home, KEY), []
    save_part(store, 1, "ranker", Ranker.fit(None, tiny_encoder, load_settings().order, spans=True).save)
    activate(store, Version(1, ranker=1))
    client = create_app(load_settings(), predictor.Predictor(tiny_encoder)).test_client()
    first = predict(client, tasks_of(1))
    for kind in (Encoder, SpanModel, Ranker):
        monkeypatch.setattr(kind, "__init__", lambda self, *_, **__: loads.append(self))
    assert predict(client, tasks_of(1)) == first and loads == []


def test_a_request_over_the_limits_is_refused(client):
    too_many = {"project": KEY, "label_config": SPANS, "tasks": [{}] * (MAX_TASKS + 1)}
    assert "at most 100000 items" in client.post("/predict", json=too_many).json["error"]
    too_long = {"CONTENT_LENGTH": str(MAX_REQUEST_BYTES + 1)}
    assert client.post("/predict", data="{}", environ_overrides=too_long).status_code == 413
