"""altlas inside another server's processes, of which there may be several."""

import logging
import os
import threading
from collections.abc import Sequence

from filelock import FileLock

from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas_backend.label_studio.client import LOOPBACK, Json
from altlas_backend.project.store import PROJECT_KEY
from altlas_backend.serving.calls import Calls
from altlas_backend.serving.predictor import Predictor
from altlas_backend.serving.worker_process import keep_worker_running
from altlas_backend.settings import load_settings

_log = logging.getLogger(__name__)


class Guest:
    """One to a process. It starts with the first request: threads would not survive the server's fork."""

    def __init__(self) -> None:
        self._settings = load_settings()
        self._calls = Calls(self._settings)
        self._started = threading.Lock()
        self._loading = threading.Lock()
        self._loaded: Predictor | None = None

    def admit(self, caller: str | None, credentials: tuple[str, str] | None) -> None:
        """Takes the user and password that the server checks, and holds it to the rule of `altlas serve`."""
        if credentials != self._settings.credentials or not (credentials or caller in LOOPBACK):
            raise InputError(
                "Give the server BASIC_AUTH_USER and BASIC_AUTH_PASS, and the same as "
                "ALTLAS_AUTH=USER:PASSWORD. Only callers on loopback can do with neither."
            )
        if self._started.acquire(blocking=False):
            # Label Studio waits three seconds for `/setup`, and one for a webhook.
            for work in (self._load_early, self._run_one_worker):
                threading.Thread(target=work, daemon=True).start()

    def version(self, key: str, label_config: str) -> str:
        return self._calls.setup(_checked(key), label_config)

    def predict(self, key: str, label_config: str, tasks: Sequence[Json]) -> list[object]:
        store, config, settings = self._calls.open(_checked(key), label_config)
        plain = [{"id": task.get("id", 0), "data": task.get("data")} for task in tasks]
        return self._predictor().predict(store, config, settings, plain)

    def notify(self, project: int, event: str) -> None:
        self._calls.event(project, event)

    def _predictor(self) -> Predictor:
        with self._loading:
            if not self._loaded:
                _log.info("Loading %s", self._settings.encoder.name)
                self._loaded = Predictor(Encoder(self._settings.encoder, self._settings.cache))
            return self._loaded

    def _load_early(self) -> None:
        try:
            self._predictor()
        except InputError as error:
            _log.error("%s", error)

    def _run_one_worker(self) -> None:
        """The process that holds the lock runs the worker. When it ends, another takes over."""
        if not (self._settings.label_studio_url and self._settings.label_studio_api_key.get_secret_value()):
            _log.warning("No rounds or queues without LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.")
            return
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # For the worker, as the command line sets it.
        with FileLock(self._settings.home / "supervisor.lock"):
            keep_worker_running()
            threading.Event().wait()


def _checked(key: str) -> str:
    if not PROJECT_KEY.fullmatch(key):
        raise InputError('Bad request: "project" is not an id and a creation time, such as 7.1700000000.')
    return key
