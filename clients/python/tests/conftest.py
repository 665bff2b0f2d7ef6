import os
import shlex
import shutil
import signal
import warnings
from pathlib import Path
from typing import NamedTuple

import clserve
import numpy as np
import pytest
from clserve._command import main
from support import EXAMPLES, Relay, X, Y


@pytest.fixture(scope="session")
def url(server):
    return server.url


@pytest.fixture(autouse=True)
def environment(url, monkeypatch):
    warnings.simplefilter("error", clserve.KernelWarning)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    # A shell makes its background commands ignore Ctrl-C, and so their children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setenv("CLSERVE_URL", url)
    monkeypatch.setenv("CLSERVE_KEY", "key-b")


@pytest.fixture
def gpu(environment):
    with clserve.connect() as client:
        yield client


@pytest.fixture
def relay(url):
    with Relay(url) as started:
        yield started


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with the examples and some data."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(clserve.__file__).parents[1]))
    np.save("x.npy", X)
    np.savez("all.npz", x=X, y=Y)


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(folder, capsys):
    def run(line):
        try:
            status = main(shlex.split(line))
        except SystemExit as ended:
            status = ended.code
        return Ran(status, *capsys.readouterr())

    return run
