"""The examples that are loops of launches, on clserve and in a host program."""

import contextlib
import http.client
import json
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import safetensors.numpy
from harness import Client, Failure, example, npy, ok
from harness.client import tensor_body
from harness.processes import PATIENCE_SECONDS, output
from numpy.typing import NDArray

from .calls import EXECUTIONS, JSON
from .rig import Figures, Load, Rig, last_line

Array = NDArray[Any]


@dataclass(frozen=True)
class Algorithm:
    """An example with its data, and NumPy's result."""

    title: str
    name: str
    inputs: dict[str, Array]
    output: str
    wanted: Array
    tolerance: float

    def request(self) -> dict[str, Any]:
        return {"source": example(f"{self.name}.cl"), **json.loads(example(f"{self.name}.json"))}

    def check(self, result: bytes) -> None:
        error = np.abs(np.frombuffer(result, self.wanted.dtype) - self.wanted.astype(float)).max()
        if not error <= self.tolerance:
            raise Failure(f"the {self.title} differs from NumPy's by {error}")


def sort(n: int) -> Algorithm:
    keys = np.random.default_rng(1).integers(0, 1 << 32, n, np.uint32)
    return Algorithm(f"sort of {n:,} keys", "sort", {"keys": keys}, "keys", np.sort(keys), 0)


def gauss(n: int) -> Algorithm:
    """Each row has one large value, out of place: float32 suffices, but only with pivoting."""
    random = np.random.default_rng(1)
    a = random.standard_normal((n, n), np.float32)
    a[np.arange(n), random.permutation(n)] += n
    b = n * random.standard_normal(n, np.float32)
    x = np.linalg.solve(a, b)
    return Algorithm(f"elimination at n = {n:,}", "gauss", {"a": a, "b": b}, "x", x, 1e-3)


def median_over(seconds: float, call: Callable[[], float]) -> float:
    end = time.monotonic() + seconds
    micros = [call()]
    while time.monotonic() < end:
        micros.append(call())
    return median(micros)


class Connection(http.client.HTTPConnection):
    """A kept connection, with two ways to make a request. Each gives its microseconds."""

    def __init__(self, client: Client) -> None:
        super().__init__(urlsplit(client.url).netloc, timeout=PATIENCE_SECONDS)
        self.authorization = f"Bearer {client.key}"
        self.connect()

    def by_library(self, method: str, path: str, body: bytes, media_type: str) -> float:
        headers = {"Authorization": self.authorization, "Content-Type": media_type}
        start = time.perf_counter()
        self.request(method, path, body, headers)
        answer = self.getresponse()
        text = answer.read()
        if answer.status >= 300:
            raise Failure(f"{path} gave {answer.status}: {text!r}")
        return (time.perf_counter() - start) * 1e6

    def by_socket(self, method: str, path: str, body: bytes, media_type: str) -> float:
        """As a C client would, for an answer with no body or with one line of JSON."""
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: {self.host}\r\nContent-Type: {media_type}\r\n"
            f"Authorization: {self.authorization}\r\nContent-Length: {len(body)}\r\n\r\n"
        ).encode()
        answer = b""
        start = time.perf_counter()
        self.sock.sendall(head, socket.MSG_MORE)
        self.sock.sendall(body)
        while not answer.endswith(b"\r\n\r\n" if method == "PUT" else b"}\n"):
            more = self.sock.recv(1 << 16)
            answer += more
            if not more or not answer.startswith(b"HTTP/1.1 20"):
                raise Failure(f"{path} gave {answer!r}")
        return (time.perf_counter() - start) * 1e6


def on_resident(client: Client, algorithm: Algorithm, seconds: float) -> Figures:
    """The time of one request, whose data has just been put on the device."""
    request: dict[str, Any] = algorithm.request() | {"outputs": []}
    arrays = {algorithm.output: np.zeros_like(algorithm.wanted)} | algorithm.inputs
    with contextlib.ExitStack() as stack:
        ids: dict[str, str] = {}
        for name, array in arrays.items():
            ids[name] = client.create(data=npy(array), params={"device": list(ids.values())[:1]})
            stack.callback(client.delete, f"/v1/buffers/{ids[name]}")
        request["buffers"] = {name: {"buffer": buffer} for name, buffer in ids.items()}
        body = json.dumps(request).encode()
        paths = {name: f"/v1/buffers/{buffer}/data" for name, buffer in ids.items()}
        # Copies made and freed between the requests would slow them.
        uploads = {paths[name]: array.tobytes() for name, array in algorithm.inputs.items()}
        connection = stack.enter_context(contextlib.closing(Connection(client)))

        def call(send: Callable[[str, str, bytes, str], float]) -> float:
            for path, data in uploads.items():
                send("PUT", path, data, "application/octet-stream")
            return send("POST", EXECUTIONS, body, JSON)

        figures = {}
        for name, send in ("python_us", connection.by_library), ("median_us", connection.by_socket):
            figures[name] = median_over(seconds, partial(call, send))
            algorithm.check(ok(client.call("GET", paths[algorithm.output])).content)
    return figures


def on_clserve(rig: Rig, algorithm: Algorithm) -> Load:
    client, seconds = rig.clserve.client(), rig.options.seconds
    body = tensor_body(algorithm.request(), algorithm.inputs)

    def with_transfers() -> float:
        start = time.perf_counter()
        answer = client.execute(body).content
        micros = (time.perf_counter() - start) * 1e6
        algorithm.check(safetensors.numpy.load(answer)[algorithm.output].tobytes())
        return micros

    def load() -> Figures:
        figures = on_resident(client, algorithm, seconds)
        return figures | {"with_transfers_us": median_over(seconds, with_transfers)}

    # The first requests make the JIT throw code away, and are too few to have it compiled again.
    load()
    small = partial(on_resident, client, sort(512), seconds / 2)
    rig.warm(f"loops, {algorithm.name}", small, rig.clserve.pids, brief=False)
    return load


def on_host(rig: Rig, algorithm: Algorithm) -> Load:
    inputs, result = Path(rig.scratch, "inputs"), Path(rig.scratch, "result")
    inputs.write_bytes(b"".join(array.tobytes() for array in algorithm.inputs.values()))
    seconds, source = rig.options.seconds, example(f"{algorithm.name}.cl")
    command = [rig.loops_program, rig.options.device_type, seconds, algorithm.name, source]
    command += [len(algorithm.wanted), inputs, result]

    def load() -> Figures:
        figures = last_line(output(command, None, seconds))
        algorithm.check(result.read_bytes())
        return figures

    return load
