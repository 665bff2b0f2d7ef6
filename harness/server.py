"""Starts the packaged server."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .client import Client
from .processes import free_port, jdk, listening, until
from .samples import ROOT

JAR = ROOT / "target/clserve.jar"
NOBODY = 65534


class Server(NamedTuple):
    url: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def client(self, tenant: str = "a") -> Client:
        return Client(self.url, f"key-{tenant}")


def program() -> list[str]:
    """The JVM's arguments that name the server.

    $TEST_SERVER_OPTIONS may name a file of JVM options, with a class path, for a faster start.
    """
    options = os.environ.get("TEST_SERVER_OPTIONS")
    return [f"@{options}", "io.clserve.Clserve"] if options else ["-jar", str(JAR)]


@contextlib.contextmanager
def launched(
    java: Sequence[str | Path], settings: Sequence[str], tenants: str, log: Path, **popen: Any
) -> Iterator[Server]:
    """A server that is ready, with a tenant for each letter. The last value of a setting counts."""
    port = free_port()
    keys = [f"clserve.auth.keys.{tenant}=key-{tenant}" for tenant in tenants]
    by_name = {each.split("=")[0]: each for each in [f"server.port={port}", *keys, *settings]}
    command = [*java, *(f"--{each}" for each in by_name.values())]
    with listening(command, port, log, **popen) as process:
        server = Server(f"http://127.0.0.1:{port}", process, log)
        until(server.client().is_ready, what="clserve to be ready")
        yield server


@contextlib.contextmanager
def serving(*settings: str, heap: str = "512m", ordinary: bool = False) -> Iterator[Server]:
    """A server in a folder of its own, with the tenants a and b.

    With ordinary, a copy of the jar runs, and as another user if root starts it.
    """
    with tempfile.TemporaryDirectory(prefix="clserve check ") as name:
        folder, java = Path(name), jdk("java")
        start = program()
        user: dict[str, Any] = {}
        if ordinary:
            start = ["-XX:TieredStopAtLevel=1", "-jar", str(shutil.copy(JAR, folder))]
        if ordinary and os.getuid() == 0:
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(folder, NOBODY, NOBODY)
            if subprocess.run(["test", "-x", java], check=False, **user).returncode:
                # The JDK is in root's home.
                java = shutil.copytree(java.parent.parent, folder / "jdk") / "bin/java"
        given, log = (
            ["clserve.data-dir=data", f"clserve.work-dir={name}", "clserve.warm-up=0s", *settings],
            folder / "log",
        )
        try:
            with launched([java, f"-Xmx{heap}", *start], given, "ab", log, cwd=name, **user) as up:
                yield up
        finally:
            print(log.read_text()[-4000:])
