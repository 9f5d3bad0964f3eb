"""`altlas serve`: the routes under waitress, with the worker beside them."""

import logging

import waitress

from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas_backend.label_studio.client import LOOPBACK, LabelStudio, LabelStudioError
from altlas_backend.serving.predictor import Predictor
from altlas_backend.serving.routes import MAX_REQUEST_BYTES, create_app
from altlas_backend.serving.worker_process import keep_worker_running
from altlas_backend.settings import Settings

_THREADS = 64  # `/health` must find a free one while a whole crowd waits for pre-labels.

_log = logging.getLogger(__name__)


def serve(settings: Settings, host: str, port: int) -> None:
    if host not in LOOPBACK and not settings.credentials:
        raise InputError(
            f"On {host}, other machines could read the reports and start rounds. "
            "Set ALTLAS_AUTH=USER:PASSWORD, here and for `altlas connect`."
        )
    trains = _check_label_studio(settings)
    settings.home.mkdir(parents=True, exist_ok=True)
    _log.info("Loading %s", settings.encoder.name)
    encoder = Encoder(settings.encoder, settings.cache)
    app = create_app(settings, Predictor(encoder))
    try:
        server = waitress.create_server(
            app, host=host, port=port, threads=_THREADS, max_request_body_size=MAX_REQUEST_BYTES
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port."
        ) from error
    if trains:
        keep_worker_running()
    _log.info("Serving on http://%s:%d", host, port)
    server.run()


def _check_label_studio(settings: Settings) -> bool:
    if not settings.label_studio_url and not settings.label_studio_api_key.get_secret_value():
        _log.warning(
            "Only pre-labelling: set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY for rounds and queues."
        )
        return False
    try:
        LabelStudio.from_settings(settings).get("/api/current-user/whoami")
    except LabelStudioError as error:
        _log.warning("%s Pre-labelling goes on, and the worker keeps trying.", error)
    return True
