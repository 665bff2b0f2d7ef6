"""Times every valid point of examples/gemm-search.json once, for the replay of searches.

It starts a server of its own with one tenant for each core, so that all cores build. Building and
checking alternate with timing, so that a timed kernel has the machine to itself. A point's time is
the median of its runs, and is left empty if the point fails or its product is not NumPy's.
"""

import argparse
import csv
import itertools
import json
import os
import queue
import signal
import string
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
from harness import Client, Failure, example, npy, ok
from harness.processes import jdk
from harness.server import JAR, launched
from numpy.typing import NDArray

SOURCE = example("gemm.cl")
RUNS = 7
POINTS_PER_TENANT = 12
# It also spoils c, so that the next point cannot pass with this one's product.
COUNT_WRONG = """
kernel void count_wrong(global float* c, global const float* wanted, global int* wrong) {
  size_t i = get_global_id(0);
  if (!(fabs(c[i] - wanted[i]) < 5e-3f)) atomic_inc(wrong);
  c[i] = NAN;
}"""

Point = dict[str, int]


def valid_points(size: int) -> list[Point]:
    request = json.loads(example("gemm-search.json"))
    axes = request["vary"]["defines"]
    points = (dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values()))
    # The example's rules mean the same in Python.
    rules = [compile(rule, "where", "eval") for rule in request["where"]]
    sizes = dict.fromkeys("MNK", size)
    return [point for point in points if all(eval(rule, sizes | point) for rule in rules)]


class Tenant:
    """A connection with its own workers, and its own copies of the matrices on the device."""

    def __init__(self, client: Client, matrices: dict[str, NDArray[np.float32]]) -> None:
        self.client, self.size = client, len(matrices["a"])
        self.buffers = {
            name: {"buffer": client.create(data=npy(matrix))} for name, matrix in matrices.items()
        }

    def multiply(self, point: Point) -> float:
        """Gives the kernel's time in microseconds."""
        reply = self.client.run(
            SOURCE,
            [self.size // point["WORK_X"], self.size // point["WORK_Y"]],
            {"n": self.size, "k": self.size} | {name: self.buffers[name] for name in "abc"},
            local=[point["GROUP_X"], point["GROUP_Y"]],
            options=" ".join(f"-D{name}={value}" for name, value in point.items()),
        )
        return float(ok(reply).json()["timing"]["kernelUs"])

    def is_right(self, point: Point) -> bool:
        args = {"c": self.buffers["c"], "wanted": self.buffers["wanted"], "wrong": [0]}
        try:
            self.multiply(point)
            if wrong := self.client.data(COUNT_WRONG, self.size**2, args)["wrong"][0]:
                raise Failure(f"{wrong} elements are wrong")
        except Failure as failure:
            print(point, failure, file=sys.stderr)
            return False
        return True

    def prepare(self, waiting: queue.SimpleQueue[Point | None]) -> list[tuple[Point, bool]]:
        return [(point, self.is_right(point)) for point in iter(waiting.get, None)]

    def time(self, point: Point) -> str:
        self.multiply(point)
        return f"{median(self.multiply(point) for _ in range(RUNS)):.1f}"


def record(tenants: list[Tenant], points: list[Point], path: Path) -> None:
    start, batch = time.monotonic(), POINTS_PER_TENANT * len(tenants)
    with path.open("w", buffering=1) as file, ThreadPoolExecutor(len(tenants)) as threads:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow([*points[0], "kernelUs"])
        for first in range(0, len(points), batch):
            waiting: queue.SimpleQueue[Point | None] = queue.SimpleQueue()
            for point in [*points[first : first + batch], *[None] * len(tenants)]:
                waiting.put(point)
            shares = list(threads.map(Tenant.prepare, tenants, itertools.repeat(waiting)))
            print(f"{time.monotonic() - start:.0f} s: built", end=", ", file=sys.stderr)
            for tenant, share in zip(tenants, shares, strict=True):
                for checked, is_right in share:
                    rows.writerow([*checked.values(), tenant.time(checked) if is_right else ""])
            done = min(first + batch, len(points))
            print(f"{time.monotonic() - start:.0f} s: timed {done}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the CSV file to write")
    parser.add_argument("--jar", default=JAR)
    parser.add_argument("--device-type", default="gpu")
    parser.add_argument("--size", type=int, default=2048, help="of the square matrices")
    parser.add_argument("--every", type=int, default=1, help="take only one point in so many")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    a, b = np.random.default_rng(1).standard_normal((2, options.size, options.size), np.float32)
    wanted = (a.astype(np.float64) @ b).astype(np.float32)
    matrices = {"a": a, "b": b, "c": np.full_like(a, np.nan), "wanted": wanted}
    names = string.ascii_lowercase[: len(os.sched_getaffinity(0))]
    with tempfile.TemporaryDirectory(prefix="clserve-") as folder:
        settings = [
            f"clserve.data-dir={folder}",
            f"clserve.device-type={options.device_type}",
            f"clserve.workers.max-per-device={2 * len(names) + 2}",
            "clserve.workers.spin=0",
        ]
        java, log = [jdk("java"), "-jar", options.jar], options.out.with_suffix(".log")
        with launched(java, settings, names, log) as server:
            tenants = [Tenant(server.client(name), matrices) for name in names]
            record(tenants, valid_points(options.size)[:: options.every], options.out)


if __name__ == "__main__":
    main()
