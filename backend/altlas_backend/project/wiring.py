"""Keeps Label Studio pointed at the backend and at the version that is served."""

import base64
import logging
import time

from altlas.errors import InputError
from altlas_backend.label_studio.client import Json, LabelStudioError, check_address, container_hint
from altlas_backend.project.handle import Project, is_altlas
from altlas_backend.project.versions import VERSION_NAME, current_version

LOWEST_SCORE_FIRST = "Uncertainty sampling"

_log = logging.getLogger(__name__)


def connect(project: Project, url: str) -> None:
    """Adds the backend and its webhook, or mends them, and turns on pre-labels and ordering."""
    url = url.strip().rstrip("/")
    check_address(url, "--backend-url", "http://localhost:9090")
    backends = project.studio.get("/api/ml/", project=project.id)
    ours = next(
        (backend for backend in backends if is_altlas(backend) or backend["url"].rstrip("/") == url), None
    )
    if others := [backend["title"] for backend in backends if backend is not ours]:
        raise InputError(
            f'Project {project.id} has the model "{others[0]}", and Label Studio asks only one. '
            "Remove it under Settings > Model, then connect again. Its predictions stay."
        )
    name = current_version(project.store).name
    try:
        if ours:
            project.studio.patch(f"/api/ml/{ours['id']}", _backend_fields(project, url, name))
        else:
            project.studio.post("/api/ml/", _backend_fields(project, url, name))
    except LabelStudioError as error:
        if error.status not in (400, 403):
            raise
        raise InputError(_why_refused(url, error)) from None
    ensure_webhook(project, project.id, url, replaces=ours["url"] if ours else url)
    for review in project.store.shelf("reviews").values():
        if project.studio.find_project(review["project"]):
            ensure_webhook(project, review["project"], url, replaces=ours["url"] if ours else url)
    project.studio.patch(
        f"/api/projects/{project.id}/",
        {"sampling": LOWEST_SCORE_FIRST, "show_collab_predictions": True, "model_version": name},
    )
    project.store.set(wired=True)


def ensure_webhook(project: Project, target: int, backend_url: str, replaces: str = "") -> None:
    # Event webhooks do not carry the backend's basic auth unless it is set as a header.
    secret = base64.b64encode(project.settings.auth.get_secret_value().encode()).decode()
    url, old_url = (f"{address.rstrip('/')}/webhook" for address in (backend_url, replaces or backend_url))
    fields = {
        "url": url,
        "is_active": True,
        "send_payload": True,
        "send_for_all_actions": True,
        "headers": {"Authorization": f"Basic {secret}"} if secret else {},
    }
    hooks = project.studio.get("/api/webhooks/", project=target)
    try:
        if hook := next((hook for hook in hooks if hook["url"] in (url, old_url)), None):
            # Label Studio makes the first hook itself, also to an address that it would refuse from us.
            changed = {name: value for name, value in fields.items() if hook[name] != value}
            project.studio.patch(f"/api/webhooks/{hook['id']}/", changed)
        else:
            project.studio.post("/api/webhooks/", {"project": target, **fields})
    except LabelStudioError as error:
        if error.status != 400:
            raise
        _log.warning(
            "Project %d gets no webhook, and is read only every %g seconds. Label Studio wants an IP address "
            "or a name with a dot, such as the network alias altlas.internal. %s",
            target,
            project.settings.rounds.poll_seconds,
            error,
        )


def point_at_current(project: Project) -> None:
    """Ordering is silently random unless the backend's title and the project name the served version."""
    name, backend = current_version(project.store).name, project.backend
    if not project.store.get("wired"):
        if backend:
            ensure_webhook(project, project.id, backend["url"])
        project.studio.patch(f"/api/projects/{project.id}/", {"sampling": LOWEST_SCORE_FIRST})
        project.store.set(wired=bool(backend))
    if backend and backend["title"] != name:
        try:
            project.studio.patch(f"/api/ml/{backend['id']}", _backend_fields(project, backend["url"], name))
            backend["title"] = name
        except LabelStudioError as error:
            if error.status != 400:
                raise
            _log.warning("Label Studio cannot reach the backend, so it serves stored predictions only.")

    info = project.studio.project(project.id)
    selected = info["model_version"]
    # An owner who turned pre-labels off, or chose another model's, is not overruled.
    ours_to_set = info["show_collab_predictions"] and (not selected or VERSION_NAME.fullmatch(selected))
    known = (backend and backend["title"] == name) or name in project.studio.prediction_counts(project.id)
    if selected != name and ours_to_set and known:
        project.studio.patch(f"/api/projects/{project.id}/", {"model_version": name})


def prune_predictions(project: Project, target: int, current: str) -> None:
    """Deletes our old versions, after the grace period: one that is open in an editor breaks Submit."""
    key, now = f"superseded {target}", time.time()
    known = project.store.get(key, {})
    superseded = {
        name: known.get(name, now)
        for name in project.studio.prediction_counts(target)
        if VERSION_NAME.fullmatch(name) and name != current
    }
    project.store.set(**{key: superseded})
    expired = [
        name
        for name, since in superseded.items()
        if now - since >= project.settings.rounds.grace_hours * 3600
    ]
    selected = project.studio.project(target)["model_version"] if expired else None
    for name in expired:
        if name != selected:
            project.studio.delete(f"/api/projects/{target}/model-versions/", {"model_version": name})
            # Deleting any version unselects a live backend.
            if selected:
                project.studio.patch(f"/api/projects/{target}/", {"model_version": selected})


def _backend_fields(project: Project, url: str, title: str) -> Json:
    # Label Studio checks the backend with the fields of this request alone, so all of them are sent.
    fields = {"project": project.id, "url": url, "title": title, "auth_method": "NONE"}
    if credentials := project.settings.credentials:
        fields |= {
            "auth_method": "BASIC_AUTH",
            "basic_auth_user": credentials[0],
            "basic_auth_pass": credentials[1],
        }
    return fields


def _why_refused(url: str, error: LabelStudioError) -> str:
    if error.status == 403:
        return (
            f"Label Studio blocks private addresses such as {url}. "
            "If all its users are trusted, start it with "
            "ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false; "
            "else give the backend a public address."
        )
    if "authentication" in str(error):
        return (
            f"The backend at {url} refused the password. Give this command the ALTLAS_AUTH of `altlas serve`."
        )
    if "health check failed" not in str(error):
        return f"Label Studio did not accept the backend at {url}. See the log of `altlas serve`. {error}"
    return (
        f"Label Studio cannot reach the backend at {url}. "
        f"Start `altlas serve`, or correct --backend-url.{container_hint(url)}"
    )
