"""The routes that Label Studio calls, and the report. Nothing here trains, or calls Label Studio."""

import hmac
import logging
from typing import Annotated, Any, TypeVar

from flask import Flask, Response, abort, jsonify, request, send_from_directory
from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from werkzeug.exceptions import HTTPException

from altlas.errors import InputError
from altlas_backend import signals
from altlas_backend.label_studio.client import Json
from altlas_backend.project.store import PROJECT_KEY, Store
from altlas_backend.project.versions import current_version, kept_versions, part_folder
from altlas_backend.serving.calls import Calls
from altlas_backend.serving.predictor import Predictor
from altlas_backend.settings import Settings

MAX_REQUEST_BYTES = 128 * 2**20
MAX_TASKS = 100_000
_REPORT_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)

_log = logging.getLogger(__name__)

_Key = Annotated[str, Field(pattern=f"^{PROJECT_KEY.pattern}$", coerce_numbers_to_str=True)]
_Id = Annotated[int, Field(ge=0, lt=2**63)]
_Body = TypeVar("_Body", bound=BaseModel)


class _Setup(BaseModel):
    project: _Key
    label_config: str = Field(alias="schema")


class _Task(BaseModel):
    id: _Id = 0
    data: Any = None


class _Predict(BaseModel):
    project: _Key
    label_config: str
    tasks: list[Annotated[_Task, BeforeValidator(lambda task: task if isinstance(task, dict) else {})]] = (
        Field(max_length=MAX_TASKS)
    )


class _Project(BaseModel):
    id: _Id


class _Event(BaseModel):
    action: str = ""
    project: _Project | None = None


class _Train(BaseModel):
    project: _Key


def create_app(settings: Settings, predictor: Predictor) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    home = settings.home
    calls = Calls(settings)

    @app.before_request
    def check_password() -> Response | None:
        given = request.authorization
        sent = f"{given.username}:{given.password}" if given and given.type == "basic" else ""
        expected = settings.auth.get_secret_value()
        if not expected or hmac.compare_digest(sent.encode(), expected.encode()):
            return None
        refusal = _error("Give the user and password of ALTLAS_AUTH.", 401)
        refusal.headers["WWW-Authenticate"] = 'Basic realm="altlas", charset="UTF-8"'
        return refusal

    @app.get("/")
    @app.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @app.post("/setup")
    def setup() -> Json:
        # The body also holds a token and an address. Neither is used or logged.
        body = _body(_Setup)
        return {"model_version": calls.setup(body.project, body.label_config)}

    @app.post("/predict")
    def predict() -> Json:
        body = _body(_Predict)
        tasks = [{"id": task.id, "data": task.data} for task in body.tasks]
        return {"results": predictor.predict(*calls.open(body.project, body.label_config), tasks)}

    @app.post("/webhook")
    def webhook() -> Json:
        event = _body(_Event)
        if event.project:
            calls.event(event.project.id, event.action)
        return {"status": "ok"}

    @app.post("/train")
    def train() -> Json:
        signals.send(home, Store(home, _body(_Train).project).project, "train")
        return {"status": "ok"}

    @app.get("/versions")
    def versions() -> Json:
        # Label Studio does not say which project it asks about.
        keys = Store.keys(home)
        asked = [key for key in keys if request.args.get("project") in (None, key, key.partition(".")[0])]
        names = {version.number: version.name for key in asked for version in kept_versions(Store(home, key))}
        return {"versions": [names[number] for number in sorted(names, reverse=True)]}

    @app.get("/reports/<key>")
    def report(key: str) -> Response:
        if key not in Store.keys(home):
            abort(404, "No such project. `altlas status` gives each report's address.")
        store = Store(home, key)
        maps = current_version(store).maps
        if maps is None:
            abort(404, "The report comes with the first round that has votes.")
        page = send_from_directory(part_folder(store, maps, "maps").resolve(), "report.html")
        page.headers["Content-Security-Policy"] = _REPORT_POLICY
        return page

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        # Label Studio shows only the status, so the cause goes to the log too.
        _log.warning("%s: %s", request.path, error)
        return _error(str(error), 400)

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        return _error(error.description or error.name, error.code or 500)

    return app


def _body(model: type[_Body]) -> _Body:
    try:
        return model.model_validate(request.get_json(force=True))
    except RecursionError:
        raise InputError("The request is nested too deeply.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"Bad request: {'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}"
        ) from None


def _error(message: str, status: int) -> Response:
    response = jsonify(error=message)
    response.status_code = status
    return response
