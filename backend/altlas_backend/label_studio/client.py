"""Label Studio's REST API, with errors that say what to do."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import httpx

from altlas.errors import InputError
from altlas_backend.settings import Settings

Json = dict[str, Any]

LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_IMPORT_BATCH = 500
_PREDICTION_BATCH = 10_000
_RECOUNTS_A_REQUEST = 40  # Label Studio recounts about this many tasks in the time of one small request.
_READ_BATCH = 200  # The ids travel in the address, which proxies limit to a few kilobytes.
_PAGE = 2048  # A power of two, so that halving it keeps the place in a list.
# Without a list of fields, Label Studio counts every annotation of the project.
_PROJECT_FIELDS = (
    "id,title,description,created_at,label_config,sampling,model_version,show_collab_predictions,"
    "maximum_annotations,overlap_cohort_percentage,skip_queue"
)
_ACCESS_SECONDS = 240  # An access token lasts 300.


class LabelStudioError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class LabelStudioDown(LabelStudioError):
    """It does not answer."""


@dataclass
class Usage:
    """What a client has cost so far."""

    seconds: float = 0
    tasks_read: int = 0


class LabelStudio:
    def __init__(self, url: str, token: str) -> None:
        self.url, self._token = url.strip().rstrip("/"), token.strip()
        check_address(self.url, "LABEL_STUDIO_URL", "http://localhost:8080")
        if not re.fullmatch(r"[\w.=-]+", self._token, re.ASCII):
            raise InputError(
                "Set LABEL_STUDIO_API_KEY to a token, and nothing else. "
                "Label Studio shows yours under Account & Settings."
            )
        self._http = httpx.Client(base_url=self.url, timeout=httpx.Timeout(600, connect=5))
        self._access, self._access_until = "", 0.0
        self._largest_page: dict[int, int] = {}
        self.usage = Usage()

    @classmethod
    def from_settings(cls, settings: Settings) -> "LabelStudio":
        return cls(settings.label_studio_url, settings.label_studio_api_key.get_secret_value())

    def get(self, path: str, **params: Any) -> Any:
        return self._request("GET", path, params=params)

    def post(self, path: str, body: object, **params: Any) -> Any:
        return self._request("POST", path, json=body, params=params)

    def patch(self, path: str, body: object) -> Any:
        return self._request("PATCH", path, json=body)

    def delete(self, path: str, body: object = None) -> None:
        self._request("DELETE", path, json=body)

    def find_project(self, project: int) -> Json | None:
        try:
            found: Json = self.get(f"/api/projects/{project}/", include=_PROJECT_FIELDS)
        except LabelStudioError as error:
            if error.status != 404:
                raise
            return None
        return found

    def project(self, project: int) -> Json:
        if found := self.find_project(project):
            return found
        raise InputError(
            f"Label Studio at {self.url} has no project {project}. "
            "A project's number stands in its address, after /projects/."
        )

    def list_tasks(self, project: int, *fields: str, where: Sequence[Json] = ()) -> dict[int, Json]:
        """A few fields of every task that passes the Data Manager's filters, by id."""
        query = json.dumps({"filters": {"conjunction": "and", "items": where}})
        for _attempt in range(3):
            tasks: dict[int, Json] = {}
            totals = set()
            for page in self._pages(project, include=",".join(("id", *fields)), query=query):
                tasks.update((task["id"], task) for task in page["tasks"])
                totals.add(page["total"])
            # A deletion between two pages shifts the later ones, and a task would seem to be gone.
            # What passes a filter changes all the time, and callers ask again.
            if where or totals == {len(tasks)}:
                return tasks
        raise LabelStudioError(
            f"Tasks of project {project} are being added or deleted. Try again afterwards."
        )

    def count_tasks(self, project: int) -> int:
        return int(next(self._pages(project, 1, include="id"))["total"])

    def tasks_updated_after(self, project: int, moment: float, *fields: str) -> dict[int, Json]:
        value = datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        later = {
            "filter": "filter:tasks:updated_at",
            "operator": "greater",
            "type": "Datetime",
            "value": value,
        }
        return self.list_tasks(project, *fields, where=[later])

    def prediction_counts(self, project: int) -> dict[str, int]:
        """By model version."""
        listed = self.get(f"/api/projects/{project}/model-versions/", extended="true")["static"]
        return {version["model_version"] or "": version["count"] for version in listed or []}

    def open_tasks_without(self, project: int, version: str) -> set[int]:
        # A filter, since the list of a task's versions is cut off at 500 characters.
        where: list[Json] = [
            {"filter": "filter:tasks:is_labeled", "operator": "equal", "type": "Boolean", "value": False},
            {
                "filter": "filter:tasks:predictions_model_versions",
                "operator": "not_contains",
                "type": "List",
                "value": [version],
            },
        ]
        return set(self.list_tasks(project, where=where))

    def whole_tasks(self, project: int, ids: Sequence[int]) -> Iterator[Json]:
        """Tasks with annotations and predictions. Unlike an export, this leaves no file on the server."""
        for batch in batches(ids, _READ_BATCH):
            query = json.dumps({"selectedItems": {"all": False, "included": batch}}, separators=(",", ":"))
            for page in self._pages(project, fields="all", query=query):
                self.usage.tasks_read += len(page["tasks"])
                yield from page["tasks"]

    def import_tasks(self, project: int, tasks: Sequence[Json]) -> list[int]:
        ids = []
        for batch in batches(tasks, _IMPORT_BATCH):
            ids += self.post(f"/api/projects/{project}/import", batch, return_task_ids="true")["task_ids"]
        return ids

    def import_predictions(self, project: int, predictions: Sequence[Json]) -> None:
        # After each import Label Studio recounts every task of the project, so a few go one by one.
        if len(predictions) * _RECOUNTS_A_REQUEST < self.count_tasks(project):
            for prediction in predictions:
                self.post("/api/predictions/", prediction)
            return
        for batch in batches(predictions, _PREDICTION_BATCH):
            created = self.post(f"/api/projects/{project}/import/predictions", batch)["created"]
            if created != len(batch):
                raise LabelStudioError(
                    f"Label Studio kept only {created} of {len(batch)} predictions for project {project}. "
                    "Its labelling config has changed or does not accept them: see Label Studio's log."
                )

    def _pages(self, project: int, size: int = _PAGE, **params: Any) -> Iterator[Json]:
        seen, number, size = 0, 0, min(size, self._largest_page.get(project, size))
        while True:
            paging = {"page": number + 1, "page_size": size}
            try:
                page = self.get("/api/tasks/", project=project, resolve_uri="false", **paging, **params)
            except LabelStudioError as error:
                if error.status == 404 and seen:
                    return  # The list has shrunk since the last page.
                # On SQLite a page fails if a thousand different members have annotated its tasks.
                if "Expression tree is too large" not in str(error) or size == 1:
                    raise
                size = self._largest_page[project] = size // 2
                number *= 2
                continue
            yield page
            seen, number = seen + len(page["tasks"]), number + 1
            if seen >= page["total"] or not page["tasks"]:
                return

    def _request(self, method: str, path: str, **options: Any) -> Any:
        authorization = self._authorization()
        try:
            return self._send(method, path, headers={"Authorization": authorization}, **options)
        except LabelStudioError as error:
            if error.status != 401 or not authorization.startswith("Bearer"):
                raise
        self._access_until = 0.0  # It has expired early, as when a clock is set.
        return self._send(method, path, headers={"Authorization": self._authorization()}, **options)

    def _authorization(self) -> str:
        if self._token.count(".") != 2:
            return f"Token {self._token}"
        # A personal token is a JWT that only buys short-lived access tokens.
        if time.time() >= self._access_until:
            self._access = self._send("POST", "/api/token/refresh/", json={"refresh": self._token})["access"]
            self._access_until = time.time() + _ACCESS_SECONDS
        return f"Bearer {self._access}"

    def _send(self, method: str, path: str, **options: Any) -> Any:
        started = time.monotonic()
        try:
            response = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise LabelStudioDown(
                f"Cannot reach Label Studio at {self.url} ({str(error) or type(error).__name__}). "
                f"Start it, or correct LABEL_STUDIO_URL.{container_hint(self.url)}"
            ) from None
        self.usage.seconds += time.monotonic() - started
        if response.status_code == 401:
            raise LabelStudioError(
                f"Label Studio at {self.url} refused the token, which may have expired or been revoked. "
                "Set LABEL_STUDIO_API_KEY to a personal access token from Account & Settings; "
                "a legacy token works only where the organization allows them.",
                401,
            )
        if response.status_code == 204:
            return None
        if response.is_server_error and "json" not in response.headers.get("content-type", ""):
            # A proxy in front of it answers 502 to 504 while it restarts.
            raise (LabelStudioDown if response.status_code > 501 else LabelStudioError)(
                f"Label Studio at {self.url} is failing ({response.status_code}). See its log.",
                response.status_code,
            )
        try:
            answer = response.json()
        except ValueError:
            raise LabelStudioError(
                f"{self.url} answered {path} with {response.status_code} and no JSON. "
                "Set LABEL_STUDIO_URL to the address of Label Studio itself, such as http://localhost:8080."
            ) from None
        if not response.is_success:
            detail = (
                answer.get("validation_errors") or answer.get("detail") if isinstance(answer, dict) else None
            )
            raise LabelStudioError(
                f"Label Studio answered {method} {path} with {response.status_code}: "
                f"{str(detail or answer)[:500]}",
                response.status_code,
            )
        return answer


def container_hint(url: str) -> str:
    if httpx.URL(url).host not in LOOPBACK:
        return ""
    return (
        " Inside a container, localhost is the container itself: "
        "use the other side's name on the containers' network, or host.docker.internal."
    )


def check_address(url: str, name: str, example: str) -> None:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.userinfo:
        raise InputError(f"Set {name} to an address such as {example}, with no user or password in it.")


def batches(values: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (values[start : start + size] for start in range(0, len(values), size))
