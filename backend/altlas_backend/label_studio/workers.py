"""Workers' names, and the accounts that stand for workers whose votes were collected elsewhere."""

import hashlib
import re
from collections.abc import Iterable

from altlas_backend.label_studio.client import Json, LabelStudio

_DOMAIN = "@workers.altlas.invalid"
_UNKNOWN = f"unknown{_DOMAIN}"


def worker_name(user: Json) -> str:
    """A member's e-mail address, or the id that a loaded worker came with; empty for unknown workers."""
    email: str = user["email"]
    if email == _UNKNOWN:
        return ""
    return user["username"] if email.endswith(_DOMAIN) else email


def worker_accounts(studio: LabelStudio, workers: Iterable[str]) -> dict[str, int]:
    """Each worker's user id. Missing accounts are made, without a password, so nobody can log in to them."""
    members = {user["email"]: user["id"] for user in studio.get("/api/users/")}
    accounts = {}
    for worker in workers:
        email = _address(worker)
        accounts[worker] = (
            members.get(worker)
            or members.get(email)
            or studio.post("/api/users/", {"email": email, "username": worker or "unknown"})["id"]
        )
    return accounts


def _address(worker: str) -> str:
    if not worker:
        return _UNKNOWN
    readable = re.sub("[^a-z0-9]+", "-", worker.lower())[:30]
    return f"{readable}-{hashlib.sha256(worker.encode()).hexdigest()[:8]}{_DOMAIN}"
