"""Kills the server at random moments while it has jobs. --kills says how often."""

import contextlib
import itertools
import random
import subprocess
import threading
import time
from collections import Counter
from dataclasses import dataclass

import numpy as np
import requests
from harness import ADD, ENDLESS, SAFETENSORS, Client, npy, ok, until
from harness.client import tensor_body
from harness.processes import PATIENCE_SECONDS, free_port, jdk
from harness.server import program

PAUSE_SECONDS = 0.5
VARIED = """kernel void k(global int* v, int n) {
  for (int i = 0; i < 200000; i++) v[get_global_id(0)] += n == 1 ? 2 : 1;
}"""


@dataclass
class Job:
    """A submission, and what has been seen of it."""

    label: str
    path: str
    body: dict
    wanted: list | None
    kills_before: int
    id: str | None = None
    result: bytes | None = None


def execution(label, n, client):
    request = {"label": label, "source": ADD, "global": 2, "args": [[1, 2], n]}
    return "/v1/executions", {"json": request}, [1 + n, 2 + n]


def pipeline_as_form(label, n, client):
    fields = {"label": label, "source": ADD, "global": "2", "repeat": str(n), "arg.n": "3"}
    files = {"arg.v": ("v.npy", npy(np.array([1, 2], np.int32)))}
    return "/v1/executions", {"data": fields, "files": files}, [1 + 3 * n, 2 + 3 * n]


def large_tensors(label, n, client):
    v = np.arange(10 * n, dtype=np.int32)
    body = tensor_body(
        {"label": label, "source": ADD, "global": v.size, "args": {"n": n}}, {"v": v}
    )
    return "/v1/executions", {"data": body, "headers": {"Content-Type": SAFETENSORS}}, list(v + n)


def call(label, n, client):
    return "/v1/functions/add", {"json": {"label": label, "args": {"v": [n]}}}, [n + 40]


def on_a_buffer(label, n, client):
    v = {"buffer": client.create(json={"dtype": "int32", "data": [5]})}
    request = {"label": label, "source": ADD, "global": 1, "args": [v, 1], "outputs": ["v"]}
    return "/v1/executions", {"json": request | {"repeat": n}}, [5 + n]


def sweep(label, n, client):
    request = {
        "label": label,
        "execution": {"source": VARIED, "global": 4, "args": {"v": {"length": 4}}},
        "vary": {"args": {"n": list(range(1, 13))}},
        "search": {"strategy": ["exhaustive", "random", "guided"][n % 3]},
    }
    return "/v1/sweeps", {"json": request}, ["wrong"] + 11 * ["ok"]


KINDS = [execution, pipeline_as_form, large_tensors, call, on_a_buffer, sweep]


class Caller:
    """Submits jobs, and remembers all that the server has promised."""

    def __init__(self, client):
        self.client = client
        self.jobs = []
        self.kills = 0
        self.numbers = itertools.count()

    def add(self, kind, n):
        label = f"{kind.__name__} {next(self.numbers)}"
        self.jobs.append(Job(label, *kind(label, n, self.client), self.kills))
        self.submit(self.jobs[-1])

    def submit(self, job):
        """Sends it, or sends it again if its answer never came."""
        headers = {"Prefer": "respond-async", "Idempotency-Key": job.label}
        body = job.body | {"headers": headers | job.body.get("headers", {})}
        reply = self.client.call("POST", job.path, **body)
        if reply.status_code == 410 and job.label.startswith("on_a_buffer") and job.id is None:
            self.jobs.remove(job)
            return
        accepted = ok(reply, 202).json()
        assert job.id in (None, accepted["id"])
        job.id = accepted["id"]

    def look_at(self, job, wait_ms=0):
        """Checks its outcome, if it has one, and names that."""
        state = self.client.get(f"/v1/jobs/{job.id}?waitMs={wait_ms}")
        if state["state"] == "succeeded":
            accept = "application/json" if job.path == "/v1/sweeps" else "application/octet-stream"
            reply = self.client.call("GET", f"/v1/jobs/{job.id}/result", headers={"Accept": accept})
            assert values(ok(reply)) == job.wanted, job.label
            assert job.result in (None, reply.content), f"{job.label} has run again"
            job.result = reply.content
            return "succeeded"
        assert job.result is None, f"{job.label} had succeeded: {state}"
        code = (state["error"] or {}).get("code")
        if code == "buffer-lost":
            assert job.label.startswith("on_a_buffer"), state
        elif code == "server-crashed":
            assert self.kills - job.kills_before >= 2, state
        else:
            assert code is None, state
        return code or state["state"]

    def catch_up(self):
        for job in [job for job in self.jobs if job.id is None]:
            self.submit(job)

    def work_until_killed(self, process, seed):
        """The timer starts at one of the submissions, so that a slow machine makes as many."""
        chance = random.Random(seed)
        killer = threading.Timer(chance.uniform(0, 3 * PAUSE_SECONDS), process.kill)
        timed_from = chance.randrange(2, len(KINDS))
        self.catch_up()
        try:
            for count, kind in enumerate(chance.sample(KINDS, len(KINDS))):
                if count == timed_from:
                    killer.start()
                self.add(kind, chance.randrange(1000, 30000))
                self.look_at(chance.choice(self.jobs))
                time.sleep(chance.uniform(0, PAUSE_SECONDS))
        except requests.RequestException:
            assert killer.ident, "the server failed before it was killed"
        killer.join()
        self.kills += 1


def values(reply):
    if reply.headers["Content-Type"] == "application/octet-stream":
        return list(np.frombuffer(reply.content, np.int32))
    return [row["status"] for row in sorted(reply.json()["results"], key=lambda row: row["index"])]


class Service:
    """A data folder, on which one server after another runs."""

    def __init__(self, folder, device_type):
        self.client = Client("", "key-a")
        self.log = folder / "log"
        settings = {
            "auth.keys.a": "key-a",
            "data-dir": folder / "data",
            "work-dir": folder,
            "device-type": device_type,
            "shutdown-grace": "0s",
            "warm-up": "0s",
            "limits.default-timeout": "1h",
            "limits.job-retention": "1d",
        }
        self.command = [jdk("java"), "-Xmx512m", *program()]
        self.command += [f"--clserve.{name}={value}" for name, value in settings.items()]

    @contextlib.contextmanager
    def running(self, ready=True):
        port = free_port()
        self.client.url = f"http://127.0.0.1:{port}"
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*self.command, f"--server.port={port}"], stdout=log, stderr=log
            )
        try:
            if ready:
                until(lambda: process.poll() is not None or self.client.is_ready())
                assert process.poll() is None, self.log.read_text()[-4000:]
            yield process
        finally:
            process.kill()
            process.wait()


def test_every_accepted_job_ends_rightly(request, tmp_path, device_type, figure):
    kills, chance = request.config.getoption("--kills"), random.Random(18)
    service = Service(tmp_path, device_type)
    client, caller = service.client, Caller(service.client)

    def await_running(path):
        until(lambda: client.get(path)["state"] != "queued")
        assert client.get(path)["state"] == "running"

    # An endless job is running at the first two kills. A SIGTERM between them does not count.
    with service.running() as process:
        function = {"source": ADD, "global": "len(v)", "args": {"n": 40}}
        definition = {"inputs": {"v": {}}, "execution": function}
        ok(client.call("PUT", "/v1/functions/add", json=definition), 201)
        reply = client.run(ENDLESS, 1, [[0]], {"Prefer": "respond-async"})
        endless = ok(reply, 202).headers["Location"]
        await_running(endless)
        caller.work_until_killed(process, chance.random())
    if kills > 2:
        with service.running() as process:
            await_running(endless)
            process.terminate()
            process.wait(PATIENCE_SECONDS)
    with service.running() as process:
        await_running(endless)
        caller.work_until_killed(process, chance.random())

    startup_seconds = 0.0
    while caller.kills < kills:
        began, while_starting = time.monotonic(), chance.random() < 0.15
        with service.running(ready=not while_starting) as process:
            if while_starting:
                time.sleep(chance.uniform(0.5, 1) * startup_seconds)
                caller.kills += 1
            else:
                startup_seconds = time.monotonic() - began
                caller.work_until_killed(process, chance.random())

    with service.running():
        assert client.get(f"{endless}?waitMs=280000")["error"]["code"] == "server-crashed"
        client.delete(endless)
        caller.catch_up()
        outcomes = Counter(caller.look_at(job, wait_ms=280_000) for job in caller.jobs)
        assert set(outcomes) <= {"succeeded", "buffer-lost", "server-crashed"}
        for job in list(caller.jobs):
            caller.submit(job)
        listed = [(job["label"], job["id"]) for job in client.get("/v1/jobs")["jobs"]]
        assert sorted(listed) == sorted((job.label, job.id) for job in caller.jobs)
        for job in caller.jobs:
            client.delete(f"/v1/jobs/{job.id}")
        left = tmp_path / "data/jobs"
        until(lambda: [file.name for file in left.glob("*/*")] == ["lock"], what="no files")
    assert " ERROR " not in service.log.read_text()
    figure(f"{len(caller.jobs)} jobs through {caller.kills} kills: {dict(outcomes)}")
