"""altlas in another server. The tests of `AltlasModel` itself need `label-studio-ml`, from Git."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from altlas.errors import InputError
from altlas_backend import signals
from altlas_backend.project.store import Store
from altlas_backend.project.versions import Version, activate, part_folder
from altlas_backend.serving import guest
from altlas_backend.settings import load_settings

KEY = "7.1700000000"
CONFIG = """<View><Text name="t" value="$body"/>
<Labels name="l" toName="t"><Label value="Contingency.Cause"/></Labels></View>"""
TASKS = [{"id": 1, "data": {"body": "The river rose causing rain."}}, {"id": 2}]


@pytest.fixture(autouse=True)
def home(tiny_encoder_folder, monkeypatch):
    monkeypatch.setenv("ALTLAS_ENCODER__NAME", str(tiny_encoder_folder))
    monkeypatch.setenv("ALTLAS_ROUNDS__BLIND_SHARE", "0")
    return load_settings().home


def publish(home, model):
    store = Store(home, KEY)
    model.save(part_folder(store, 3, "model"))
    activate(store, Version(3, model=3), wired=True)


def marked(results):
    return [
        (
            result["model_version"],
            [(r["to_name"], r["value"]["text"], *r["value"]["labels"]) for r in regions],
        )
        for result in results
        for regions in [result["result"]]
    ]


MARKED = [("altlas-3", [("t", "causing", "Contingency.Cause")]), ("altlas-3", [])]


def test_version_and_pre_labels_follow_the_store(home, tiny_model):
    served = guest.Guest()
    assert served.version(KEY, CONFIG) == "altlas-0"
    assert signals.take(home) == {(7, "wake")}
    publish(home, tiny_model)
    assert served.version(KEY, CONFIG) == "altlas-3"
    assert marked(served.predict(KEY, CONFIG, TASKS)) == MARKED
    assert not signals.take(home)
    (home / "settings.toml").write_text("[a slip")
    assert marked(served.predict(KEY, CONFIG, TASKS)) == MARKED


def test_the_encoder_loads_once_and_only_predictions_wait_for_it(tiny_encoder, monkeypatch):
    loads, loaded = [], threading.Event()
    monkeypatch.setattr(guest, "Encoder", lambda *_: loads.append(1) or (loaded.wait(60) and tiny_encoder))
    served = guest.Guest()
    with ThreadPoolExecutor(4) as pool:
        served.admit("127.0.0.1", None)
        answers = [pool.submit(served.predict, KEY, CONFIG, TASKS[:1]) for _ in range(4)]
        assert served.version(KEY, CONFIG) == "altlas-0"
        assert not any(answer.done() for answer in answers)
        loaded.set()
    assert [len(answer.result()) for answer in answers] == [1] * 4
    assert loads == [1]


def test_an_encoder_that_failed_is_tried_again(tiny_encoder_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ALTLAS_ENCODER__NAME", str(tmp_path / "late"))
    served = guest.Guest()
    with pytest.raises(InputError, match="no such folder"):
        served.predict(KEY, CONFIG, TASKS)
    (tmp_path / "late").symlink_to(tiny_encoder_folder)
    assert len(served.predict(KEY, CONFIG, TASKS)) == 2


def test_several_guests_run_one_worker(tiny_encoder, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "unused")
    monkeypatch.setenv("OMP_WAIT_POLICY", "PASSIVE")
    workers = threading.Semaphore(0)
    monkeypatch.setattr(guest, "keep_worker_running", workers.release)
    monkeypatch.setattr(guest, "Encoder", lambda *_: tiny_encoder)
    for served in (guest.Guest(), guest.Guest()) * 2:
        served.admit("127.0.0.1", None)
    assert workers.acquire(timeout=60)
    assert not workers.acquire(timeout=0.3)


@pytest.mark.parametrize(
    ("caller", "checked", "ours"),
    [("another host", None, ""), ("127.0.0.1", None, "a:b"), ("127.0.0.1", ("a", "b"), "")],
)
def test_a_password_that_is_missing_on_either_side_is_named(caller, checked, ours, monkeypatch):
    monkeypatch.setenv("ALTLAS_AUTH", ours)
    with pytest.raises(InputError, match=r"BASIC_AUTH_USER.*ALTLAS_AUTH"):
        guest.Guest().admit(caller, checked)


@pytest.mark.parametrize(("key", "config"), [("../7", CONFIG), ("None", CONFIG), (KEY, "<View/>")])
def test_a_refused_project_leaves_nothing_behind(home, key, config):
    with pytest.raises(InputError):
        guest.Guest().version(key, config)
    assert not home.exists()


def test_events_only_signal(home):
    guest.Guest().notify(7, "START_TRAINING")
    guest.Guest().notify(8, "ANNOTATION_CREATED")
    assert signals.take(home) == {(7, "train"), (8, "wake")}


def test_under_the_official_server(home, tiny_model, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MODEL_DIR", str(tmp_path))
    monkeypatch.setenv("ALTLAS_AUTH", "altlas:secret")
    api = pytest.importorskip("label_studio_ml.api")
    from altlas_backend.official import AltlasModel

    caplog.set_level("INFO")
    client = api.init_app(AltlasModel, "altlas", "secret").test_client()

    def post(route, **body):
        answer = client.post(route, json=body, auth=("altlas", "secret"))
        assert answer.status_code in (200, 201), answer.text
        return answer.json

    setup = {"project": KEY, "schema": CONFIG, "access_token": "the-owners-token"}
    assert client.post("/setup", json=setup).status_code == 401
    assert post("/setup", **setup) == {"model_version": "altlas-0"}
    publish(home, tiny_model)
    assert post("/setup", **setup) == {"model_version": "altlas-3"}
    assert marked(post("/predict", project=KEY, label_config=CONFIG, tasks=TASKS)["results"]) == MARKED

    signals.take(home)
    post("/webhook", action="START_TRAINING", project={"id": 7, "label_config": CONFIG})
    post("/webhook", action="ANNOTATION_CREATED", project={"id": 8, "label_config": "<View/>"})
    assert signals.take(home) == {(7, "train"), (8, "wake")}
    assert Store.keys(home) == [KEY]
    assert "the-owners-token" not in caplog.text
    assert AltlasModel().project_id == "", "the server's --check makes one outside a request"
