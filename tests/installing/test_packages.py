"""Real installations into environments that borrow this one's dependencies, but not its altlas."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from altlas_backend.demo.processes import Child, free_port
from altlas_backend.label_studio.templates import named_config

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def site_packages(environment):
    return Path(sysconfig.get_path("purelib", "venv", {"base": environment}))


def install(requirement, environment):
    venv.create(environment, symlinks=True)
    # Python reads no .pth files in a folder that one names, so the editable install stays out.
    (site_packages(environment) / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--no-compile"]
    run(environment / "bin/python", "-m", "pip", "install", "--ignore-installed", *offline, requirement)
    return environment


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in found}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of what the image is built from. A build litters the folder that it runs in."""
    copy = tmp_path_factory.mktemp("source")
    kept = [line[1:] for line in (CHECKOUT / ".dockerignore").read_text().splitlines() if line[:1] == "!"]
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *kept, cwd=CHECKOUT)
    for name in filter(lambda name: (CHECKOUT / name).is_file(), listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, copy / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def from_git(source, tmp_path_factory):
    return install(f"git+{source.as_uri()}", tmp_path_factory.mktemp("from-git"))


@pytest.fixture(scope="module")
def from_wheel(source, tmp_path_factory):
    """The wheel is built from the sdist, so that it lacks whatever either lacks."""
    dist = tmp_path_factory.mktemp("dist")
    build = "import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1])"
    run(sys.executable, "-c", build, dist, cwd=source)
    return install(next(dist.glob("*.tar.gz")), tmp_path_factory.mktemp("from-wheel"))


@pytest.mark.parametrize("way", ["from_wheel", "from_git"])
def test_every_file_of_the_packages_is_installed(way, source, request):
    environment = request.getfixturevalue(way)
    packages = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    for package, folder in packages.items():
        assert files(site_packages(environment) / package) == files(source / folder) != {}
    where = "import altlas, altlas_backend; print(altlas.__path__[0], altlas_backend.__path__[0], sep='\\n')"
    imported = run(environment / "bin/python", "-c", where, cwd=environment).splitlines()
    assert {Path(path).parent for path in imported} == {site_packages(environment)}
    assert "serve" in run(environment / "bin/altlas", "--help", cwd=environment)


def test_tag_map_and_serve_run_outside_the_checkout(from_wheel, inputs, tiny_encoder, tiny_model, tmp_path):
    tiny_model.save(tmp_path / "model")
    port, log = free_port(), tmp_path / "server.log"
    own = {"ALTLAS_ENCODER__NAME": tiny_encoder.settings.name, "OMP_NUM_THREADS": "1"}
    altlas, outside = from_wheel / "bin/altlas", {"cwd": inputs, "env": os.environ | own}
    with (
        ThreadPoolExecutor() as beside,
        log.open("wb") as output,
        subprocess.Popen([altlas, "serve", "--port", str(port)], stderr=output, **outside) as process,
    ):
        try:
            tagged = beside.submit(run, altlas, "tag", "plain.txt", "--model", tmp_path / "model", **outside)
            mapped = beside.submit(run, altlas, "map", "items.csv", "votes.csv", "--out", tmp_path, **outside)
            server = Child("The backend", f"http://127.0.0.1:{port}", process, log)
            server.wait_until_up()
            tasks = [{"id": 1, "data": {"text": "The road closed."}}]
            body = {"project": "1.1700000000", "label_config": named_config("altlex-spans"), "tasks": tasks}
            answer = httpx.post(f"{server.url}/predict", json=body, timeout=120, trust_env=False)
        finally:
            process.terminate()
    assert process.returncode == 0
    assert [result["model_version"] for result in answer.json()["results"]] == ["altlas-0"]
    assert [span["text"] for span in json.loads(tagged.result())["spans"]] == ["causing"]
    assert "Plotly" in Path(mapped.result().strip()).read_text("utf-8")
