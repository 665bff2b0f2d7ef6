"""The requests that are measured, and the checks of their answers."""

import json
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import numpy as np
from harness import SAFETENSORS, Client, Failure, npy, ok, problem
from harness.client import tensor_body
from harness.processes import status

JSON = "application/json"
EXECUTIONS = "/v1/executions"
FUNCTION = "/v1/functions/benchmark-add"
SMALL_BYTES = 4096
LENGTH = SMALL_BYTES // 4
ADD = (
    "kernel void add%s(global const float* a, global const float* b, global float* c) { "
    "size_t i = get_global_id(0); c[i] = a[i] + b[i]; }"
)
CRASH = "kernel void crash(global int* v) { v[1L << 40] = 1; }"
LONG = """kernel void spin(global uint* v, uint rounds) {
  uint x = get_global_id(0);
  for (uint i = 0; i < rounds; i++) x = x * 1664525 + 1;
  if (get_global_id(0) == 0 || x == rounds) v[get_global_id(0) != 0] = x;
}"""

A, B = np.random.default_rng(1).standard_normal((2, LENGTH), np.float32)


@dataclass(frozen=True)
class Request:
    body: bytes
    media_type: str
    path: str = EXECUTIONS


def small_json() -> Request:
    args = {"a": A.tolist(), "b": B.tolist(), "c": {"length": LENGTH}}
    return Request(json.dumps({"source": ADD % "", "global": LENGTH, "args": args}).encode(), JSON)


def small(name_suffix: str = "", **more: object) -> Request:
    fields = {"source": ADD % name_suffix, "global": LENGTH, "args": {"c": {"length": LENGTH}}}
    return Request(tensor_body(fields | more, {"a": A, "b": B}), SAFETENSORS)


def function_call() -> Request:
    return Request(tensor_body({}, {"a": A, "b": B}), SAFETENSORS, FUNCTION)


def checked_sum(request: Request, answer: bytes) -> bytes:
    """Checks a small call's answer, and returns the part of it that is the same every time."""
    if request.media_type == JSON:
        got = np.array(json.loads(answer)["outputs"]["c"]["data"], np.float32).tobytes()
        start = answer.index(b"[", answer.index(b'"data"'))
        part = answer[start : answer.index(b"]", start) + 1]
    else:
        got = part = answer[8 + int.from_bytes(answer[:8], "little") :]
    if got != (A + B).tobytes():
        raise Failure("a small call gave a wrong sum")
    return part


@dataclass(frozen=True)
class Service:
    """A running clserve, and a client for each tenant."""

    clients: list[Client]

    def client(self, tenant: int = 0) -> Client:
        if tenant >= len(self.clients):
            raise Failure(f"this measure needs the keys of {tenant + 1} tenants: repeat --key")
        return self.clients[tenant]

    def http_way(self, tenant: int = 0) -> list[str]:
        """The arguments by which the C client reaches it."""
        url, key = urlsplit(self.client().url), self.client(tenant).key
        return ["http", socket.gethostbyname(url.hostname or ""), str(url.port), key]

    def on_resident(self) -> Request:
        """Stores the small call's inputs, and gives the call that uses them."""
        a = self.client().create(data=npy(A))
        b = self.client().create(data=npy(B), params={"device": a})
        args = {"a": {"buffer": a}, "b": {"buffer": b}, "c": {"length": LENGTH}}
        fields = {"source": ADD % "", "global": LENGTH, "args": args}
        return Request(tensor_body(fields, {}), SAFETENSORS)

    def pids(self) -> list[int]:
        """The server's process id, then its workers'."""
        workers = [worker["pid"] for worker in self.client().get("/actuator/pool")["workers"]]
        return [status(workers[0], "PPid"), *workers]

    def settle(self) -> None:
        self.client().settle()

    def add(self, request: Request, tenant: int = 0) -> float:
        """Makes a small call, and returns the microseconds until its answer came."""
        reply = self.client(tenant).execute(request.body, request.media_type)
        checked_sum(request, reply.content)
        return reply.elapsed.total_seconds() * 1e6

    def publish(self) -> None:
        """Publishes the small call's kernel as a function."""
        execution = {"source": ADD % "", "global": "N", "args": {"c": {"length": "N"}}}
        function = {"inputs": {name: {"shape": ["N"]} for name in "ab"}, "execution": execution}
        self.client().call("PUT", FUNCTION, json=function).raise_for_status()

    def crash(self, tenant: int) -> None:
        problem(self.client(tenant).run(CRASH, 1, [[0]]), "kernel-crashed")

    def spin(self, size: int, rounds: int, tenant: int) -> float:
        """Runs a kernel whose time grows with its rounds, and returns its seconds."""
        answer = ok(self.client(tenant).run(LONG, size, [[0, 0], rounds])).json()
        # Work item 0 sums a geometric series.
        wanted = (pow(1664525, rounds, 1664524 << 32) - 1) // 1664524
        if answer["outputs"]["v"]["data"][0] != wanted:
            raise Failure("the long kernel gave a wrong answer")
        return float(answer["timing"]["kernelUs"]) / 1e6
