"""Makes calls back to back from Python, checks the answers, and prints figures as JSON.

Usage: python -m benchmark.python_client SECONDS BYTES WAY URL KEY

The way is `library`, or `bare`: http.client on a kept connection, with the same request built
beforehand, and an answer that is read but not parsed.
"""

import http.client
import json
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import clserve
import numpy as np
from harness import SAFETENSORS
from harness.client import tensor_body
from numpy.typing import NDArray

from .calls import ADD, EXECUTIONS

Floats = NDArray[np.float32]
# Gives the sum, or a body that ends in it.
Call = Callable[[], Any]
SPOT_CHECKS = 256


def library(url: str, key: str, a: Floats, b: Floats) -> Call:
    gpu, source = clserve.connect(url, key), ADD % ""

    def call() -> Any:
        return gpu.run(source, {"a": a, "b": b, "c": {"length": len(a)}}, global_size=len(a))["c"]

    return call


def bare(url: str, key: str, a: Floats, b: Floats) -> Call:
    program = clserve.connect(url, key).program(ADD % "").id
    fields = {"program": program, "global": len(a), "args": {"c": {"length": len(a)}}}
    body = tensor_body(fields, {"a": a, "b": b})
    headers = {"Authorization": f"Bearer {key}", "Content-Type": SAFETENSORS}
    connection = http.client.HTTPConnection(urlsplit(url).netloc)

    def call() -> Any:
        connection.request("POST", EXECUTIONS, body, headers)
        return connection.getresponse().read()

    return call


def main(seconds: str, size: str, way: str, url: str, key: str) -> None:
    a, b = np.random.default_rng(1).random((2, int(size) // 4), np.float32)
    call, wanted = {"library": library, "bare": bare}[way](url, key, a, b), a + b

    def check(answer: Any, stride: int = 1) -> None:
        got = np.frombuffer(answer, np.uint8)[-a.nbytes :].view(np.float32)
        if not np.array_equal(got[::stride], wanted[::stride]):
            sys.exit(f"the {way} call gave a wrong sum")

    # The loop holds two answers at a time, and memory is slow when a process first touches it.
    for _ in range(2):
        answer = call()
        check(answer)
    micros: list[float] = []
    start = time.perf_counter()
    while not micros or time.perf_counter() - start < float(seconds):
        sent = time.perf_counter()
        answer = call()
        micros.append((time.perf_counter() - sent) * 1e6)
        check(answer, len(a) // SPOT_CHECKS + 1)
    per_second = len(micros) / (time.perf_counter() - start)
    check(answer)
    print(json.dumps({"calls": len(micros), "per_second": per_second, "median_us": median(micros)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
