"""A running backend with a project, a crowd and a curator, and the check that nothing is lost or doubled."""

from collections import Counter

import httpx
import psutil

from altlas_backend.demo.processes import backend, free_port
from altlas_backend.project.store import Store, project_key
from tests.live.small_project import CONFIG
from tests.live.studio import choice, eventually


class Backend:
    """`altlas serve`, which can be killed and started again at the same address."""

    def __init__(self, home, environment, running):
        self.home, self._running, self._arguments = home, running, (home, free_port(), environment)

    def start(self):
        self.child = self._running.enter_context(backend(*self._arguments))
        self.child.wait_until_up()
        self.url = self.child.url

    def kill_worker(self):
        (worker,) = psutil.Process(self.child.process.pid).children()
        worker.kill()

    def kill_server(self):
        (worker,) = psutil.Process(self.child.process.pid).children()
        self.child.process.kill()
        eventually(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


class Campaign:
    def __init__(self, small, crowd, server):
        self.small, self.id, self.studio = small, small.id, small.studio
        self._crowd, self._server = crowd, server
        self._votes, self._verdicts = 72, {}
        self.store = Store(server.home, project_key(self.studio.project(self.id)))

    def connect(self):
        self.small.altlas("connect", "--project", self.id, "--backend-url", self._server.url)

    def vote(self):
        """A batch of one."""
        worker, task = divmod(self._votes - 72, 3)
        self._votes += 1
        return self._crowd[worker].annotate(self.small.tasks[24 + task], choice("reason"))

    def decide(self):
        task = self.small.tasks[22]
        entry = self.small.entries("low-confidence")[task]
        self.studio.decide(entry["id"], "correct", choice("reason", target="evidence"))
        self._verdicts[task] = ["reason"]

    def served(self):
        return self.studio.project(self.id)["model_version"]

    def predict(self):
        tasks = [{"id": 10**9, "data": {"text": f"A text that is new after {self._votes} votes."}}]
        body = {"project": self.store.key, "label_config": CONFIG, "tasks": tasks}
        answer = httpx.post(f"{self._server.url}/predict", json=body, timeout=60)
        assert answer.is_success, answer.text
        (result,) = answer.json()["results"]
        assert 0 <= result["score"] <= 1
        return result["model_version"]

    def settle(self):
        """Waits until a round has taken in everything."""

        def settled():
            state = self.store.shelf("state")
            votes = [
                a for task in self.store.shelf("tasks").values() for a in task["annotations"] if not a["own"]
            ]
            stored = len(votes), len(self.store.shelf("verdicts"))
            idle = not any(state.get(name) for name in ("pending", "changed_at", "requested", "error"))
            return idle and "last_round" in state and stored == (self._votes, len(self._verdicts))

        eventually(settled, 120)

    def check_whole(self):
        self.settle()
        with self.store.exclusive():
            status, tasks = self.small.status(), self.studio.tasks(self.id)
            assert (status["connection"], status["version"]) == ("ok", self.served())
            assert status["message"].endswith(f"with {self._votes} votes.")
            annotations = [annotation for task in tasks.values() for annotation in task["annotations"]]
            assert len(annotations) == self._votes + len(self._verdicts)
            for task, labels in self._verdicts.items():
                assert self.small.truths(task) == [labels]
            assert sum(queue["reviewed"] for queue in status["queues"].values()) == len(self._verdicts)
            scored = Counter(task["id"] for task in self.studio.order(self.id))
            assert scored == {number: 1 for number, task in tasks.items() if not task["is_labeled"]}

            projects = self.studio.call("GET", "/api/projects/", include="id,description")["results"]
            reviews = {
                found["id"] for found in projects if f"(Project {self.id}," in (found["description"] or "")
            }
            queues = {name: queue for name, queue in status["queues"].items() if queue["project"]}
            assert reviews == {queue["project"] for queue in queues.values()}
            for name, queue in queues.items():
                waiting = [task["id"] for task in self.small.entries(name).values() if not task["is_labeled"]]
                assert sorted(task["id"] for task in self.studio.order(queue["project"])) == waiting
            kept = {str(version["ranker"]) for version in self.store.shelf("versions").values()}
            assert {folder.name for folder in self.store.folder.glob("versions/*")} == kept
