"""The requests that are measured, and the checks of their answers."""

import contextlib
import http.client
import json
import random
import time
from array import array
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from .processes import PATIENCE_SECONDS, Failure, status, until

JSON = "application/json"
SAFETENSORS = "application/x-safetensors"
EXECUTIONS = "/v1/executions"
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

_random = random.Random(1)
A, B = (array("f", (_random.gauss(0, 1) for _ in range(LENGTH))) for _ in "ab")
SUM = array("f", (a + b for a, b in zip(A, B, strict=True)))


@dataclass(frozen=True)
class Request:
    body: bytes
    media_type: str


def as_json(fields: dict[str, Any]) -> Request:
    return Request(json.dumps(fields).encode(), JSON)


def small_json() -> Request:
    args = {"a": A.tolist(), "b": B.tolist(), "c": {"length": LENGTH}}
    return as_json({"source": ADD % "", "global": LENGTH, "args": args})


def small(name_suffix: str = "") -> Request:
    fields = {"source": ADD % name_suffix, "global": LENGTH, "args": {"c": {"length": LENGTH}}}
    entries: dict[str, Any] = {"__metadata__": {"request": json.dumps(fields)}}
    for name, at in (("a", 0), ("b", SMALL_BYTES)):
        entries[name] = {"dtype": "F32", "shape": [LENGTH], "data_offsets": [at, at + SMALL_BYTES]}
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return Request(len(header).to_bytes(8, "little") + header + bytes(A) + bytes(B), SAFETENSORS)


def checked_sum(request: Request, answer: bytes) -> bytes:
    """Checks a small call's answer, and returns the part of it that is the same every time."""
    if request.media_type == JSON:
        got = bytes(array("f", json.loads(answer)["outputs"]["c"]["data"]))
        start = answer.index(b"[", answer.index(b'"data"'))
        part = answer[start : answer.index(b"]", start) + 1]
    else:
        got = part = answer[8 + int.from_bytes(answer[:8], "little") :]
    if got != bytes(SUM):
        raise Failure("a small call gave a wrong sum")
    return part


@dataclass(frozen=True)
class Service:
    """A running clserve, and a key for each tenant."""

    url: str
    keys: list[str]

    def key(self, tenant: int) -> str:
        if tenant >= len(self.keys):
            raise Failure(f"this measure needs the keys of {tenant + 1} tenants: repeat --key")
        return self.keys[tenant]

    def send(
        self, path: str, request: Request | None = None, tenant: int = 0, expect: int = 200
    ) -> tuple[bytes, float]:
        """The answer, and the microseconds that it took on an open connection."""
        headers = {"Authorization": f"Bearer {self.key(tenant)}"} if self.keys else {}
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE_SECONDS)
        with contextlib.closing(connection):
            connection.connect()
            start = time.perf_counter()
            if request:
                headers["Content-Type"] = request.media_type
                connection.request("POST", path, request.body, headers)
            else:
                connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            answer = reply.read()
            micros = (time.perf_counter() - start) * 1e6
        if reply.status != expect:
            raise Failure(f"{path} answered {reply.status}, not {expect}: {answer[:400]!r}")
        return answer, micros

    def get(self, path: str) -> Any:
        return json.loads(self.send(path)[0])

    def is_ready(self) -> bool:
        with contextlib.suppress(Failure, OSError, http.client.HTTPException):
            return bool(self.get("/actuator/health/readiness"))
        return False

    def workers(self) -> list[int]:
        return [worker["pid"] for worker in self.get("/actuator/pool")["workers"]]

    def pids(self) -> list[int]:
        """The server's process id, then its workers'."""
        workers = self.workers()
        return [status(workers[0], "PPid"), *workers]

    def settle(self) -> None:
        until(lambda: self.get("/actuator/pool")["starting"] == 0, "workers to start")

    def add(self, request: Request, tenant: int = 0) -> float:
        """Makes a small call, and returns its microseconds."""
        answer, micros = self.send(EXECUTIONS, request, tenant)
        checked_sum(request, answer)
        return micros

    def crash(self, tenant: int) -> None:
        request = as_json({"source": CRASH, "global": 1, "args": [[0]]})
        code = json.loads(self.send(EXECUTIONS, request, tenant, expect=422)[0])["code"]
        if code != "kernel-crashed":
            raise Failure(f"a stray write gave {code}")

    def spin(self, size: int, rounds: int, tenant: int) -> float:
        """Runs a kernel whose time grows with its rounds, and returns its seconds."""
        request = as_json({"source": LONG, "global": size, "args": [[0, 0], rounds]})
        answer = json.loads(self.send(EXECUTIONS, request, tenant)[0])
        # Work item 0 sums a geometric series.
        wanted = (pow(1664525, rounds, 1664524 << 32) - 1) // 1664524
        if answer["outputs"]["v"]["data"][0] != wanted:
            raise Failure("the long kernel gave a wrong answer")
        return float(answer["timing"]["kernelUs"]) / 1e6
