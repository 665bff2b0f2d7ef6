"""Starts the packaged server, and calls it as a Python user would."""

import contextlib
import io
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import requests
import safetensors.numpy

ROOT = Path(__file__).resolve().parent.parent
NOBODY = 65534
SAFETENSORS = "application/x-safetensors"
ADD = "kernel void add(global int* v, int n) { v[get_global_id(0)] += n; }"
CRASH = "kernel void crash(global int* v) { v[1L << 30] = 1; }"
ENDLESS = "kernel void spin(volatile global int* v) { while (v[0] == 0) {} }"


def example(name):
    return (ROOT / "examples" / name).read_text()


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def ok(reply, status=200):
    assert reply.status_code == status, reply.text[:2000]
    return reply


def problem(reply, code):
    assert reply.status_code >= 400 and reply.json()["code"] == code, reply.text[:2000]
    return reply.json()


class Client:
    """One connection, so one for each thread."""

    def __init__(self, url, key):
        self.url = url
        self.key = key
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {key}"

    def call(self, method, path, **more):
        return self.session.request(method, self.url + path, timeout=300, **more)

    def get(self, path, **more):
        return ok(self.call("GET", path, **more)).json()

    def run(self, source, size, args, headers=None, **fields):
        request = {"source": source, "global": size, "args": args, **fields}
        return self.call("POST", "/v1/executions", json=request, headers=headers)

    def data(self, source, size, args, **fields):
        """The data of each output, from a run that gives no warning."""
        answer = ok(self.run(source, size, args, **fields)).json()
        assert answer["warnings"] == []
        return {name: output["data"] for name, output in answer["outputs"].items()}

    def tensors(self, request, tensors):
        """Runs by the fast path, and returns the outputs and the rest of the answer."""
        body = safetensors.numpy.save(tensors, {"request": json.dumps(request)})
        headers = {"Content-Type": SAFETENSORS}
        file = ok(self.call("POST", "/v1/executions", data=body, headers=headers)).content
        header = json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")])
        return safetensors.numpy.load(file), json.loads(header["__metadata__"]["response"])

    def form(self, fields, files, accept="*/*"):
        parts = {name: (None, str(value)) for name, value in fields.items()} | files
        return self.call("POST", "/v1/executions", files=parts, headers={"Accept": accept})

    def create(self, **body):
        return ok(self.call("POST", "/v1/buffers", **body), 201).json()["id"]

    def delete(self, path):
        ok(self.call("DELETE", path), 204)


class Server:
    """A copy of the jar, run from another folder, with the tenants a and b."""

    def __init__(self, folder, settings, heap, ordinary):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.log = folder / "log"
        shutil.copy(ROOT / "target/clserve.jar", folder)
        java = Path(os.environ["JAVA_HOME"], "bin/java")
        user = {}
        if ordinary and os.getuid() == 0:
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(folder, NOBODY, NOBODY)
            if subprocess.run(["test", "-x", java], check=False, **user).returncode:
                # The JDK is in root's home.
                java = shutil.copytree(java.parent.parent, folder / "jdk") / "bin/java"
        given = [f"server.port={port}", "clserve.data-dir=data", f"clserve.work-dir={folder}"]
        given += ["clserve.auth.keys.a=key-a", "clserve.auth.keys.b=key-b", *settings]
        command = [java, f"-Xmx{heap}", "-jar", "clserve.jar", *(f"--{each}" for each in given)]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **user)

    def client(self, tenant="a"):
        return Client(self.url, f"key-{tenant}")

    def is_ready(self):
        assert self.process.poll() is None
        with contextlib.suppress(requests.ConnectionError):
            reply = self.client().call("GET", "/actuator/health/readiness")
            assert "No OpenCL device" not in reply.text, reply.text
            return reply.ok


@contextlib.contextmanager
def serving(*settings, heap="512m", ordinary=False):
    """With ordinary, a server that root starts runs as another user."""
    with tempfile.TemporaryDirectory(prefix="clserve check ") as folder:
        server = Server(Path(folder), settings, heap, ordinary)
        try:
            until(server.is_ready)
            yield server
        finally:
            server.process.terminate()
            server.process.wait(60)
            print(server.log.read_text()[-4000:])
