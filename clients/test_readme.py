"""Runs the examples of the README and of the clients' manual, outside the project's folder.

The Python package is installed for $OLDEST_PYTHON, which must have pip, setuptools, NumPy, PyYAML.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

PYTHON = os.environ.get("OLDEST_PYTHON", sys.executable)
OFFLINE = ["--no-index", "--no-build-isolation", "--no-deps", "--no-cache-dir"]
MANUAL = "docs/clients.md"


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def blocks(language, page="README.md", start=""):
    """A page's code in that language which starts so."""
    text = (ROOT / page).read_text()
    found = re.findall(rf"^```{language}\n({re.escape(start)}.*?)^```", text, re.M | re.S)
    assert found, f"{page} has no such example"
    return found


def shown(code):
    """What an example says that it prints, in comments on lines of their own."""
    return "".join(re.findall(r"^ *(?:#|//) (.*\n)", code, re.M))


@pytest.fixture(autouse=True)
def elsewhere(server, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLSERVE_URL", server.url)
    monkeypatch.setenv("CLSERVE_KEY", server.client().key)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """Its own, with the files as they are now, whether or not they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    left_out = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT / "clients/python", folder / "clients/python", ignore=left_out)
    commit = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -m all"
    for words in ("init", "add .", commit):
        run("git", *words.split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    url = f"git+{repository.as_uri()}#subdirectory=clients/python"
    return install(url, tmp_path_factory.mktemp("from-git"))


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("from-wheel")
    run(PYTHON, "-m", "pip", "wheel", *OFFLINE, repository / "clients/python", cwd=folder)
    return install(*folder.glob("clserve-*-py3-none-any.whl"), folder / "site")


def install(package, folder):
    """Gives the variables under which it is found."""
    run(PYTHON, "-m", "pip", "install", *OFFLINE, "--target", folder, package)
    assert (folder / "clserve/py.typed").exists()
    return {"PYTHONPATH": str(folder), "PATH": f"{folder}/bin:{os.environ['PATH']}"}


def test_curl(server):
    command = blocks("sh", start="curl ")[0].strip().replace("localhost:8080", server.url)
    wanted = json.loads(blocks("json")[0])

    answer = json.loads(run("sh", "-c", f'{command} -H "Authorization: Bearer $CLSERVE_KEY"'))

    assert (answer["outputs"], answer["program"]) == (wanted["outputs"], wanted["program"])
    assert answer.keys() == wanted.keys()


@pytest.mark.parametrize("installed", ["from_wheel", "from_git"])
def test_the_command_and_python(installed, request):
    environment = os.environ | request.getfixturevalue(installed)
    command, code = blocks("sh", start="clserve ")[0], blocks("python")[0]

    assert run("sh", "-ec", command, env=environment) == shown(command)
    assert run(PYTHON, "-c", code, env=environment) == shown(code)


def test_the_manual_of_the_command_and_python(from_wheel):
    environment = os.environ | from_wheel
    commands = "".join(blocks("sh", MANUAL, "clserve "))
    code = "".join(blocks("python", MANUAL) + blocks("python", "clients/python/README.md"))

    assert "best: local=" in run("sh", "-ec", commands, env=environment)
    assert "Invalid write" in run(PYTHON, "-W", "error", "-c", code, env=environment)
