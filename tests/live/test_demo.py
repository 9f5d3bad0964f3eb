import json
import re
import signal
import subprocess
import sys

import psutil

from altlas_backend.demo.processes import free_port
from tests.live.studio import Studio


def test_the_demo_is_filled_at_first_login_and_ctrl_c_stops_everything(tmp_path):
    command = [sys.executable, "-m", "altlas_backend", "demo", "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as demo:
        try:
            said = ""
            while "Ctrl-C" not in said and (line := demo.stdout.readline()):
                said += line
            assert "Starting Label Studio" in said and "Password" in said, said
            state = json.loads((tmp_path / "altlas-home" / "demo" / "demo.json").read_text())
            assert state["token"] not in said
            studio = Studio(re.search(r"http://127\.0\.0\.1:\d+", said)[0], state["token"])
            relations, spans = state["projects"]

            waiting = studio.order(spans)
            assert sum(bool(task["predictions"][-1]["result"]) for task in waiting) > len(waiting) / 3
            assert studio.next_task(relations)["id"] == studio.order(relations)[0]["id"]
            projects = {found["title"]: found for found in studio.call("GET", "/api/projects/")["results"]}
            for title in ("Low confidence", "Rare labels", "Cue-rich", "Ambiguous"):
                assert studio.next_task(projects[f"{title}: Relations"]["id"])["data"]["reason"]
            assert studio.next_task(projects["Low confidence: AltLex spans"]["id"])["data"]["reason"]
            started = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    assert len(started) >= 3
    _, alive = psutil.wait_procs(started, timeout=30)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
