"""Good, checked requests beside everything that can go wrong. --soak-seconds sets its length."""

import contextlib
import os
import random
import signal
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import harness
import numpy as np
from harness import ADD, CRASH, ENDLESS, ok, problem, until
from harness.processes import status


def good_json(client, chance):
    n = chance.randrange(1 << 20)
    assert client.data(ADD, 2, [[1, -n], n]) == {"v": [n + 1, 0]}


def good_tensors(client, chance):
    v, n = np.arange(chance.randrange(1, 300_000), dtype=np.int32), chance.randrange(100)
    outputs, _ = client.tensors({"source": ADD, "global": v.size, "args": {"n": n}}, {"v": v})
    assert np.array_equal(outputs["v"], v + n)


def good_resident(client, chance):
    source = "kernel void copy(global const int* from, global int* to) { to[0] = from[0]; }"
    n = chance.randrange(1 << 20)
    buffer = client.create(json={"dtype": "int32", "data": [n]})
    assert client.data(source, 1, [{"buffer": buffer}, [0]]) == {"to": [n]}
    client.delete(f"/v1/buffers/{buffer}")


def good_job(client, chance):
    n = chance.randrange(1 << 20)
    job = ok(client.run(ADD, 1, [[1], n], headers={"Prefer": "respond-async"}), 202).json()["id"]
    assert client.get(f"/v1/jobs/{job}?waitMs=200000")["state"] == "succeeded"
    assert client.get(f"/v1/jobs/{job}/result")["outputs"]["v"]["data"] == [n + 1]
    client.delete(f"/v1/jobs/{job}")


def crash(client, chance):
    problem(client.run(CRASH, 1, [[0]]), "kernel-crashed")


def endless(client, chance):
    problem(client.run(ENDLESS, 1, [[0]], timeoutMs=200), "kernel-timeout")


def bad_build(client, chance):
    problem(
        client.run(f"kernel void k() {{ oops_{chance.randrange(1 << 30)}; }}", 1, []),
        "build-failed",
    )


def killed_worker(client, chance):
    if workers := client.get("/actuator/pool")["workers"]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(chance.choice(workers)["pid"], signal.SIGKILL)


def dropped_connection(client, chance):
    head = "POST /v1/executions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 3000000\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(client.url).port)) as connection:
        connection.sendall(f"{head}Authorization: Bearer {client.key}\r\n\r\n{{".encode())
        connection.sendall(b" " * chance.randrange(100_000))


GOOD = [good_json, good_tensors, good_resident, good_job]
BAD = [crash, endless, bad_build, killed_worker, dropped_connection]


def reading(pid):
    process = Path(f"/proc/{pid}")
    children = 0
    for task in (process / "task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            children += len((task / "children").read_text().split())
    return {
        "MiB": status(pid, "VmRSS") // 1024,
        "descriptors": len(os.listdir(process / "fd")),
        "threads": status(pid, "Threads"),
        "processes": children,
    }


def test_soak(request, device_type, figure):
    seconds = request.config.getoption("--soak-seconds")
    with harness.serving(f"clserve.device-type={device_type}", heap="256m") as server:
        end = time.monotonic() + seconds

        def repeat(tenant, actions, pause):
            client, chance, done = (
                server.client(tenant),
                random.Random(tenant + str(pause)),
                Counter(),
            )
            while time.monotonic() < end or len(done) < len(actions):
                for action in chance.sample(actions, len(actions)):
                    action(client, chance)
                    done[action.__name__] += 1
                    time.sleep(pause)
            return done

        # The trouble comes from a tenant that also sends good requests.
        roles = [("a", GOOD, 0.02), ("a", GOOD, 0.05), ("b", GOOD, 0.02), ("a", BAD, 0.7)]
        readings = []
        with ThreadPoolExecutor(len(roles)) as threads:
            running = [threads.submit(repeat, *role) for role in roles]
            while not all(each.done() for each in running):
                readings.append(reading(server.process.pid))
                time.sleep(0.5)
        done = sum((each.result() for each in running), Counter())

        pool = server.client().get
        until(lambda: not any(pool("/actuator/pool")["reservedBytes"].values()))
        assert " ERROR " not in server.log.read_text()

    quarter = len(readings) // 4
    second, last = (
        {name: median(each[name] for each in part) for name in readings[0]}
        for part in (readings[quarter : 2 * quarter], readings[-quarter:])
    )
    figure(f"soak of {seconds} s: {dict(done)}")
    figure(f"soak, medians of the second and last quarter: {second}, {last}")
    # A short run is still warming up, so it gets more room.
    growth = 1.15 if seconds >= 180 else 1.5
    room = {"MiB": 32, "descriptors": 32, "threads": 12, "processes": 4}
    assert all(last[name] <= second[name] * growth + room[name] for name in room)
