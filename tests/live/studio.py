"""What people do in Label Studio, through its API and without the product's client."""

import json
import time

import httpx

OWNER = "owner@example.com"
PASSWORD = "only-for-tests-1"
VERDICT_TARGET = {"from_name": "verdict", "to_name": "evidence", "type": "choices"}


class Studio:
    """One member's session."""

    def __init__(self, url, token):
        self.url, self.token = url, token
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Token {token}"}, timeout=120)
        me = self.call("GET", "/api/current-user/whoami")
        self.id, self.email = me["id"], me["email"]

    def call(self, method, path, body=None, **params):
        response = self.http.request(method, path, json=body, params=params)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text[:500]}"
        return response.json() if response.content else None

    def session(self, form, email):
        session = httpx.Client(base_url=self.url, timeout=120)
        session.get(form)
        fields = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
        assert session.post(form, data=fields).status_code == 302
        session.headers["X-CSRFToken"] = session.cookies["csrftoken"]
        return session

    def sign_up(self, email):
        return Studio(
            self.url, self.session("/user/signup/", email).get("/api/current-user/token").json()["token"]
        )

    def new_project(self, config, tasks, **fields):
        project = self.call("POST", "/api/projects/", {"title": "Test", "label_config": config, **fields})[
            "id"
        ]
        return project, self.add_tasks(project, tasks) if tasks else []

    def add_tasks(self, project, tasks):
        return self.call("POST", f"/api/projects/{project}/import", tasks, return_task_ids="true")["task_ids"]

    def project(self, project):
        return self.call("GET", f"/api/projects/{project}/")

    def tasks(self, project):
        listed = self.call("GET", "/api/tasks/", project=project, fields="all", page_size=5000)["tasks"]
        return {task["id"]: task for task in listed}

    def versions(self, project):
        listed = self.call("GET", f"/api/projects/{project}/model-versions/", extended="true")["static"]
        return {version["model_version"]: version["count"] for version in listed}

    def act(self, project, action, **form):
        """One of the Data Manager's bulk actions: on every task, unless `selectedItems` is given."""
        every_task = {"selectedItems": {"all": True, "excluded": []}}
        self.call("POST", "/api/dm/actions", every_task | form, id=action, project=project)

    def next_task(self, project):
        response = self.http.get(f"/api/projects/{project}/next/")
        return None if response.status_code == 404 else response.raise_for_status().json()

    def annotate(self, task, result, **fields):
        return self.call("POST", f"/api/tasks/{task}/annotations/", {"result": result, **fields})

    def decide(self, entry, decision, answer=()):
        return self.annotate(entry, verdict(decision, answer))

    def order(self, project):
        """The open tasks by their score under the selected version, first to last."""
        version = self.project(project)["model_version"]
        scored = [
            (prediction["score"], task)
            for task in self.tasks(project).values()
            for prediction in task["predictions"]
            if prediction["model_version"] == version and not task["is_labeled"]
        ]
        return [task for _, task in sorted(scored, key=lambda pair: pair[0])]


def verdict(decision, answer=()):
    return [{**VERDICT_TARGET, "value": {"choices": [decision]}}, *answer]


def choice(*labels, control="label", target="text"):
    return [{"from_name": control, "to_name": target, "type": "choices", "value": {"choices": list(labels)}}]


def span(text, phrase, label):
    start = text.index(phrase)
    value = {"start": start, "end": start + len(phrase), "text": phrase, "labels": [label]}
    return [{"from_name": "label", "to_name": "text", "type": "labels", "value": value}]


def status(altlas, project):
    return next(
        found for found in json.loads(altlas("status", "--json"))["projects"] if found["id"] == project
    )


def eventually(check, seconds=300, pause=0.2):
    """The limit only ends a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(pause)
    return found
