"""Starts the demo, fills it on the first run, and keeps it up until Ctrl-C."""

import json
import logging
import os
import secrets
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from altlas.errors import InputError
from altlas_backend.demo.processes import Child, backend, free_port, label_studio
from altlas_backend.demo.samples import relation_samples, span_samples
from altlas_backend.label_studio.client import Json, LabelStudio
from altlas_backend.project.handle import Project
from altlas_backend.project.incoming import from_span_tasks, from_table
from altlas_backend.project.loading import create_project, load
from altlas_backend.project.wiring import connect
from altlas_backend.settings import load_settings

_EMAIL = "demo@example.com"
_NOTE = "Texts written and labelled by a language model; the workers are simulated."
# Small batches, so that one visitor sees a round.
_SETTINGS = "[rounds]\nbatch_size = 5\nquiet_seconds = 30\n"


def run_demo(folder: Path, port: int) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    logging.getLogger("altlas_backend").setLevel(logging.WARNING)
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "demo.lock", timeout=0))
        except Timeout:
            raise InputError(f"The demo in {folder} is running already. Stop it with Ctrl-C first.") from None
        state, home = _read_state(folder), folder / "altlas"
        studio_port = free_port(port)
        os.environ.update(
            ALTLAS_HOME=str(home),
            ALTLAS_AUTH="",
            LABEL_STUDIO_URL=f"http://127.0.0.1:{studio_port}",
            LABEL_STUDIO_API_KEY=state["token"],
        )
        studio = stack.enter_context(
            label_studio(folder / "label-studio", studio_port, _EMAIL, state["password"], state["token"])
        )
        server = stack.enter_context(backend(home, free_port(9090), {}))
        with _step("Starting Label Studio (a minute or two the first time)"):
            studio.wait_until_up()
        with _step("Starting the backend (it downloads a 500 MB encoder the first time)"):
            server.wait_until_up()
        with _step("Loading the sample projects"):
            projects = (
                [Project.open(number) for number in state["projects"] if _exists(number)]
                if "projects" in state
                else _load_samples()
            )
            for project in projects:
                connect(project, server.url)
            (folder / "demo.json").write_text(
                json.dumps(state | {"projects": [p.id for p in projects]}), "utf-8"
            )
        for project in projects:
            with _step(f"Training on the first batch of {project.info['title']}"):
                _wait_for_round(project, server)

        print(f"\nLabel Studio  {studio.url}\nLogin         {_EMAIL}\nPassword      {state['password']}")
        for project in projects:
            print(f"\n{project.info['title']}\n  Tasks       {studio.url}/projects/{project.id}/data")
            print(f"  Report      {project.report_url}")
        print(
            f'\nOpen a project or a queue and press "Label All Tasks".\n'
            f"Ctrl-C stops the demo; it is kept in {folder}.",
            flush=True,
        )
        while True:
            studio.check_running()
            server.check_running()
            time.sleep(1)


def _read_state(folder: Path) -> Json:
    if (folder / "demo.json").exists():
        state: Json = json.loads((folder / "demo.json").read_text("utf-8"))
        return state
    # What a first start left when it was cut short. Nobody has seen its password.
    for part in ("label-studio", "altlas/projects"):
        shutil.rmtree(folder / part, ignore_errors=True)
    (folder / "altlas").mkdir(exist_ok=True)
    (folder / "altlas" / "settings.toml").write_text(_SETTINGS, "utf-8")
    return {"password": secrets.token_hex(6), "token": secrets.token_hex(20)}


def _exists(number: int) -> bool:
    return bool(LabelStudio.from_settings(load_settings()).find_project(number))


def _load_samples() -> list[Project]:
    projects = []
    for title, config, tasks in (
        ("Relations", "relation-senses", from_table(relation_samples())),
        ("AltLex spans", "altlex-spans", from_span_tasks(span_samples())),
    ):
        project = create_project(load_settings(), tasks, title, config, None)
        project.studio.patch(
            f"/api/projects/{project.id}/", {"description": _NOTE, "pinned_at": project.info["created_at"]}
        )
        load(project, tasks)
        projects.append(project)
    return projects


def _wait_for_round(project: Project, server: Child) -> None:
    started = time.time()
    while not project.store.get("last_round"):
        server.check_running()
        if (error := project.store.get("error")) and error["at"] > started:
            raise InputError(f"The first round failed: {error['message']} See {server.log}.")
        time.sleep(0.5)


@contextmanager
def _step(name: str) -> Iterator[None]:
    console, started = Console(stderr=True, highlight=False, markup=False), time.monotonic()
    if not console.is_terminal:
        console.print(f"{name} ...", soft_wrap=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        progress.add_task(name)
        yield
    console.print(f"✓ {name}: {time.monotonic() - started:.0f} s", soft_wrap=True)
