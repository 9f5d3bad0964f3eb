"""A small relation project: three simulated votes on each of 24 tasks, and 6 open ones."""

import csv
import random
from dataclasses import dataclass

from tests.live.studio import choice, status

CONFIG = """<View><Text name="text" value="$text"/><Choices name="label" toName="text">
<Choice value="result"/><Choice value="contrast"/><Choice value="reason"/><Choice value="rare"/>
</Choices></View>"""
_WORDS = ["river", "market", "engine", "garden", "letter", "window", "harbour", "forest", "ticket", "mirror"]
_VOTES = [("result",) * 3] * 9 + [("contrast",) * 3] * 7 + [("result", "result", "contrast")] * 6
_VOTES += [("result", "contrast", "reason"), ("rare",) * 3] + [()] * 6


@dataclass
class SmallProject:
    id: int
    tasks: list
    studio: object
    altlas: object

    @classmethod
    def create(cls, studio, crowd, altlas):
        words = random.Random(0)
        tasks = [
            {
                "data": {
                    "text": " ".join(words.choices(_WORDS, k=9)),
                    "item": f"{number:03}",
                    "genre": "test",
                },
                "annotations": [
                    {"result": choice(label), "completed_by": worker.id, "ground_truth": False}
                    for worker, label in zip(crowd, votes, strict=False)
                ],
            }
            for number, votes in enumerate(_VOTES)
        ]
        return cls(*studio.new_project(CONFIG, tasks, maximum_annotations=3), studio, altlas)

    def sync(self):
        self.altlas("sync", "--project", self.id)
        return self.status()

    def status(self):
        return status(self.altlas, self.id)

    def review(self, queue):
        return self.status()["queues"][queue]["project"]

    def entries(self, queue):
        """The queue's tasks by their source task."""
        tasks = self.studio.tasks(self.review(queue)).values()
        entries = {task["data"]["source_task"]: task for task in tasks}
        assert len(entries) == len(tasks), "a queue holds an item twice"
        return entries

    def truths(self, task):
        annotations = self.studio.call("GET", f"/api/tasks/{task}/")["annotations"]
        return [
            annotation["result"][0]["value"]["choices"]
            for annotation in annotations
            if annotation["ground_truth"]
        ]

    def export(self, folder):
        self.altlas("export", "--project", self.id, "--out", folder)
        return {row["item"]: row for row in read_csv(folder / "items.csv")}, read_csv(folder / "votes.csv")


def tiny_settings(encoder_folder):
    encoder = {"NAME": str(encoder_folder), "INT8": "false", "THREADS": "1"}
    return {f"ALTLAS_ENCODER__{name}": value for name, value in encoder.items()}


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))
