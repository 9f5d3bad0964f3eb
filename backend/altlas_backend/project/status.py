"""`altlas status`: what each project serves and waits for, and whether both sides reach each other."""

import time
from dataclasses import asdict

from altlas.errors import InputError
from altlas_backend.curation.yields import queue_yields
from altlas_backend.label_studio.client import Json, LabelStudio, container_hint
from altlas_backend.project.handle import Project
from altlas_backend.project.store import Store, project_key
from altlas_backend.project.versions import current_version
from altlas_backend.project.wiring import LOWEST_SCORE_FIRST
from altlas_backend.settings import Settings, load_settings


def read_status(settings: Settings) -> Json:
    studio: LabelStudio | None
    try:
        studio = LabelStudio.from_settings(settings)
        studio.get("/api/current-user/whoami")
        fault = None
    except InputError as error:
        studio, fault = None, str(error)
    stores = [Store(settings.home, key) for key in Store.keys(settings.home)]
    return {
        "label_studio": {"reachable": not fault, "error": fault},
        "projects": [project_status(store, studio) for store in stores],
    }


def project_status(store: Store, studio: LabelStudio | None) -> Json:
    return _stored(store) | _connection(store, studio)


def describe(project: Json) -> str:
    batch = project["batch"]
    lines = [
        f"Project {project['id']}: {project['title']} ({project['kind']})",
        f"  version     {project['version']}: {project['message']}",
    ]
    if quality := project["quality"]:
        lines.append("  quality     " + ", ".join(f"{name} {value:.3g}" for name, value in quality.items()))
    lines.append(f"  batch       {batch['changed']} of {batch['size']} annotations")
    if last := project["last_round"]:
        waited = last.get("label_studio_seconds")
        share = "" if waited is None else f", of which {waited} s in Label Studio"
        lines.append(f"  last round  {_when(last['at'])}, {last['seconds']} s{share}")
    for name, queue in project["queues"].items():
        line = f"  queue       {name}: {queue['size']} waiting"
        if queue["project"]:
            line += f" in project {queue['project']}"
        if queue["reviewed"]:
            line += f"; yield {queue['yield']:.0%} ({queue['corrected']} of {queue['reviewed']} corrected)"
        lines.append(line)
    if project["errors_left"] is not None:
        lines.append(
            f"  remaining   about {project['errors_left']:.0f} corrections expected in all unreviewed items"
        )
    if excluded := project["excluded_workers"]:
        lines.append(f"  excluded    {', '.join(excluded)}")
    if project["report"]:
        lines.append(f"  report      {project['report']}")
    lines.append(f"  connection  {project['connection']}")
    problems = project["problems"]
    lines += [f"  problem     {problem}" for problem in problems["listed"][:5]]
    if problems["count"] > 5:
        lines.append(f"  problem     and {problems['count'] - 5} more: see --json")
    if error := project["last_error"]:
        lines.append(f"  last error  {_when(error['at'])}: {error['message']}")
    return "\n".join(lines)


def _stored(store: Store) -> Json:
    version = current_version(store)
    yields, errors_left = queue_yields(store)
    return {
        "id": store.project,
        **store.get("about", {"title": "", "kind": "not read yet"}),
        "version": version.name,
        "message": version.message,
        "quality": version.quality,
        "batch": {"changed": store.get("pending", 0), "size": load_settings(store.project).rounds.batch_size},
        "last_round": store.get("last_round"),
        "queues": {name: asdict(queue) | {"yield": queue.share} for name, queue in yields.items()},
        "errors_left": errors_left,
        "excluded_workers": store.get("excluded_workers", []),
        "problems": store.get("problems", {"count": 0, "listed": []}),
        "last_error": store.get("error"),
    }


def _connection(store: Store, studio: LabelStudio | None) -> Json:
    if not studio:
        return {"connection": "Not checked.", "report": None}
    try:
        info = studio.find_project(store.project)
        if not info or project_key(info) != store.key:
            return {
                "connection": f"Not in this Label Studio. `altlas export` writes the copy in {store.folder}.",
                "report": None,
            }
        project = Project.of(info, studio)
        mapped = current_version(store).maps is not None
        return {"connection": _fault(project) or "ok", "report": project.report_url if mapped else None}
    except InputError as error:
        return {"connection": str(error), "report": None}


def _fault(project: Project) -> str | None:
    backend, mend = project.backend, f"Run `altlas connect --project {project.id}`."
    if not backend:
        return f"The backend is not connected. {mend}"
    if backend["state"] == "DI":
        url = backend["url"]
        return f"Label Studio cannot reach {url}. Start `altlas serve`.{container_hint(url)}"
    if backend["state"] == "ER":
        return f"The backend refuses this project: {backend['error_message']}. See the log of `altlas serve`."
    hooks = project.studio.get("/api/webhooks/", project=project.id)
    if not any(hook["is_active"] and hook["url"].startswith(backend["url"]) for hook in hooks):
        return (
            f"No webhook announces annotations, so rounds come late. {mend} "
            "Its --backend-url needs localhost, an IP address or a name with a dot."
        )
    if project.info["sampling"] != LOWEST_SCORE_FIRST or project.info["model_version"] != backend["title"]:
        return f"The project does not use the backend's order or pre-labels. {mend}"
    return None


def _when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
