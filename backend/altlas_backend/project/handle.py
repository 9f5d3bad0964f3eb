"""A project as one piece of work sees it: Label Studio's record, the store and the settings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from altlas.errors import InputError
from altlas_backend.label_studio.client import Json, LabelStudio
from altlas_backend.label_studio.config import LabelConfig, parse_config
from altlas_backend.project.blind import is_blind
from altlas_backend.project.snapshot import Snapshot, read_snapshot
from altlas_backend.project.store import Store, project_id, project_key
from altlas_backend.project.versions import VERSION_NAME
from altlas_backend.settings import Settings, load_settings

REVIEW_MARK = "altlas review queue"
"""Ends the description of a review project."""


@dataclass(frozen=True)
class Project:
    id: int
    studio: LabelStudio
    settings: Settings
    info: Json
    config: LabelConfig
    store: Store
    deleted: bool = False
    """Label Studio no longer has it, so the store is all there is."""

    @classmethod
    def open(cls, number: int, *, even_deleted: bool = False) -> Self:
        settings = load_settings()
        studio = LabelStudio.from_settings(settings)
        if even_deleted and not studio.find_project(number):
            keys = [key for key in Store.keys(settings.home) if project_id(key) == number]
            store = Store(settings.home, keys[-1]) if keys else None
            if store and (xml := store.get("label_config")):
                info = {"id": number, "title": store.get("about")["title"], "label_config": xml}
                return replace(cls.of(info | {"description": ""}, studio, store), deleted=True)
        return cls.of(studio.project(number), studio)

    @classmethod
    def of(cls, info: Json, studio: LabelStudio, store: Store | None = None) -> Self:
        """A caller that holds a store's lock passes that store."""
        number = info["id"]
        settings = load_settings(number)
        if REVIEW_MARK in (info["description"] or ""):
            raise InputError(f"Project {number} is a review queue. Name the project that it reviews.")
        try:
            config = parse_config(info["label_config"] or "<View/>", settings.connectives)
        except InputError as error:
            raise InputError(f"Project {number}: {error}") from error
        store = store or Store(settings.home, project_key(info))
        about = {"title": info["title"], "kind": "spans" if config.spans else "relations"}
        described = {"about": about, "label_config": info["label_config"]}
        if store.pick("state", described) != described:
            store.set(**described)
        return cls(number, studio, settings, info, config, store)

    @cached_property
    def curators(self) -> frozenset[int]:
        """Their user ids."""
        if not self.settings.curators:
            return frozenset([self.studio.get("/api/current-user/whoami")["id"]])
        named = {email.casefold() for email in self.settings.curators}
        return frozenset(
            user["id"] for user in self.studio.get("/api/users/") if user["email"].casefold() in named
        )

    @cached_property
    def backend(self) -> Json | None:
        """Label Studio's record of this backend. Asking makes it call `/health` and `/setup`."""
        return next(filter(is_altlas, self.studio.get("/api/ml/", project=self.id)), None)

    @property
    def report_url(self) -> str | None:
        address = self.settings.public_url or (self.backend and self.backend["url"])
        return f"{address.rstrip('/')}/reports/{self.store.key}" if address else None

    @property
    def studio_url(self) -> str:
        """Label Studio's address for a browser."""
        return self.settings.studio_public_url.rstrip("/") or self.studio.url

    def task_url(self, task: int | str) -> str:
        return f"{self.studio_url}/projects/{self.id}/data?task={task}"

    def snapshot(self) -> Snapshot:
        return read_snapshot(self.store, self.config, self.curators)

    def control_tasks(self, snapshot: Snapshot) -> set[int]:
        """Blind tasks, less those that someone did with pre-labels before the share was raised."""
        return {
            task.id
            for task in snapshot.tasks.values()
            if is_blind(self.store.key, task.id, self.settings.rounds.blind_share)
            and not any(answer.shown for answer in task.answers)
        }


def is_altlas(backend: Json) -> bool:
    """One that was added in Label Studio's own form has any title, but reports our versions."""
    return any(VERSION_NAME.fullmatch(backend[name] or "") for name in ("title", "model_version"))
