"""The compiler cannot read the server's files, whoever the server runs as."""

import tempfile
from pathlib import Path

import harness
import pytest
from harness import ADD, problem

TEXT = "planted_secret_text"


@pytest.fixture(scope="module")
def sources():
    """Ways to include a file that every user of the machine may read."""
    with tempfile.NamedTemporaryFile("w", suffix=".h") as secret:
        Path(secret.name).chmod(0o644)
        print(TEXT, "is no C", file=secret, flush=True)
        yield {
            "absolute": f'#include "{secret.name}"',
            "upward": f'#include "{"../" * 12}{secret.name}"',
            "macro": f'#define FILE "{secret.name}"\n#include FILE',
        }


def leaks(client, sources):
    """The ways that showed the file's text."""
    assert client.data(ADD, 1, [[1], 2]) == {"v": [3]}
    logs = {
        how: problem(client.run(f"{source}\nkernel void k() {{}}", 1, []), "build-failed")
        for how, source in sources.items()
    }
    return [how for how, failure in logs.items() if TEXT in str(failure)]


def test_a_planted_file_cannot_be_included(client, sources):
    assert leaks(client, sources) == []


@pytest.mark.parametrize("mode", ["required", "off"])
def test_for_an_ordinary_user_only_confinement_stands_in_the_way(device_type, sources, mode):
    settings = [f"clserve.device-type={device_type}", f"clserve.confinement.mode={mode}"]
    with harness.serving(*settings, ordinary=True) as server:
        assert Path(f"/proc/{server.process.pid}").stat().st_uid != 0

        assert leaks(server.client(), sources) == (list(sources) if mode == "off" else [])

        missing = server.client().get("/actuator/info")["confinement"]["missing"]
        assert bool(missing) == ("not confined" in server.log.read_text()) == (mode == "off")
