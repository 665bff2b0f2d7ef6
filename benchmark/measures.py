"""Each measure, with its subjects and its targets."""

import contextlib
import itertools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from harness.processes import Command, jdk

from . import algorithms, calls
from .calls import SMALL_BYTES
from .driver import driver
from .lifetime import after, cold, idle, ready
from .results import Result, Subjects, at_least, at_most, compare, on_gpu
from .rig import TENANTS, Figures, Load, Rig, with_cpu

MIB = 1 << 20
BULK_BYTES = 64 * MIB
MANY_CLIENTS = 32
FLAT_MIB = (16, 64, 256, 1024)
FLAT_WITHIN = 1.25
LONG_KERNEL_SECONDS = 0.5
PACE = {"PAUSE_US": "20000"}


def small(rig: Rig, result: Result) -> None:
    """The small call from one client."""
    subjects: Subjects = {
        "clserve": lambda: rig.small(calls.small()),
        "peer": lambda: rig.peer(SMALL_BYTES),
        "host": lambda: rig.host(SMALL_BYTES),
        "echo": rig.echo,
        "TCP": lambda: rig.tcp(SMALL_BYTES),
    }
    compare(rig, result, subjects)
    faster = at_most(result.median("peer", "µs") / 1.5, reason="1.5 times as fast as the peer")
    result.row("small call", "µs", on_gpu(rig, at_most(120)) or faster)
    result.row("small call", "µs, p99", on_gpu(rig, at_most(400)))


def paced(rig: Rig, result: Result) -> None:
    """The small call at about 50 a second."""

    def load() -> Figures:
        call = partial(rig.client, 1, SMALL_BYTES, *rig.clserve.http_way(), env=PACE)
        return with_cpu(rig.clserve.pids(), call)

    rig.small(calls.small())
    subjects: Subjects = {
        "clserve": lambda: load,
        "peer": lambda: rig.peer(SMALL_BYTES, 1, **PACE),
        "host": lambda: partial(
            rig.client, 1, SMALL_BYTES, "opencl", rig.options.device_type, env=PACE
        ),
    }
    compare(rig, result, subjects)
    result.row("small call, paced", "µs", at_most(result.median("peer", "µs"), reason="the peer"))
    result.row("paced: server and workers", "% of a core", subjects={"clserve": "clserve"})


def resident(rig: Rig, result: Result) -> None:
    """The small call on resident inputs, against the same with its data."""
    subjects: Subjects = {
        "clserve": lambda: rig.small(rig.clserve.on_resident()),
        "clserve, with data": lambda: rig.small(calls.small()),
    }
    compare(rig, result, subjects)
    target = at_most(result.median("clserve, with data", "µs"), reason="the call with data")
    result.row("small call on resident buffers", "µs", target)


def function(rig: Rig, result: Result) -> None:
    """The small call as a call of a function, against the same with its source."""
    rig.clserve.publish()
    subjects: Subjects = {
        "clserve": lambda: rig.small(calls.function_call()),
        "clserve, with source": lambda: rig.small(calls.small()),
    }
    compare(rig, result, subjects)
    target = at_most(result.median("clserve, with source", "µs"), reason="the call with source")
    result.row("function call", "µs", target)
    result.row("function call", "µs, p99")


def four(rig: Rig, result: Result) -> None:
    """Small calls from 4 clients."""
    subjects: Subjects = {
        "clserve": lambda: rig.small(calls.small(), 4),
        "peer": lambda: rig.peer(SMALL_BYTES, 4),
        "echo": lambda: rig.echo(4),
    }
    compare(rig, result, subjects)
    target = at_least(4 * result.median("peer", "calls/s"), reason="4 times the peer")
    result.row("small calls, 4 clients", "calls/s", target)
    result.row("small calls, 4 clients", "µs, p99")


def many(rig: Rig, result: Result) -> None:
    """Small calls from 32 clients of one tenant."""
    subjects: Subjects = {
        "clserve": lambda: rig.small(calls.small(), MANY_CLIENTS),
        "clserve, untimed": lambda: rig.small(calls.small(timing=False), MANY_CLIENTS),
        "host": lambda: rig.host(SMALL_BYTES),
        "echo": lambda: rig.echo(MANY_CLIENTS),
    }
    compare(rig, result, subjects)
    title = f"small calls, {MANY_CLIENTS} clients"
    result.row(
        title,
        "calls/s",
        on_gpu(rig, at_least(40_000)),
        {name: name for name in ("clserve", "host", "echo")},
    )
    result.row(
        f"{title}, `timing` false",
        "calls/s",
        on_gpu(rig, at_least(80_000)),
        {"clserve": "clserve, untimed"},
    )
    result.row(title, "µs, p99", subjects={"clserve": "clserve", "echo": "echo"})


def json(rig: Rig, result: Result) -> None:
    """The small call as JSON numbers, against the peer's binary call."""
    subjects: Subjects = {
        "clserve": lambda: rig.small(calls.small_json()),
        "peer": lambda: rig.peer(SMALL_BYTES),
    }
    compare(rig, result, subjects)
    target = at_most(result.median("peer", "µs"), reason="the peer's binary call")
    result.row("small call as JSON", "µs", target)
    result.row("small call as JSON", "µs, p99")


def tenants(rig: Rig, result: Result) -> None:
    """Small calls from 32 clients of 4 tenants."""
    compare(rig, result, {"clserve": lambda: rig.small(calls.small(), MANY_CLIENTS, TENANTS)})
    title = f"small calls, {MANY_CLIENTS} clients of {TENANTS} tenants"
    result.row(title, "calls/s", on_gpu(rig, at_least(25_000)))
    result.row(title, "µs, p99")


@contextlib.contextmanager
def repeating(work: Callable[[], object]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            work()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        running.result()


def beside(rig: Rig, result: Result) -> None:
    """The small call while another tenant runs kernels of half a second, back to back."""
    size = 1 << 20 if rig.options.device_type == "gpu" else 1 << 12
    spin = partial(rig.clserve.spin, size, tenant=1)
    rounds = 1 << 10
    # The first launch may include a compilation.
    spin(rounds)
    while (seconds := spin(rounds)) < LONG_KERNEL_SECONDS / 8:
        rounds *= 4
    rounds = round(rounds * LONG_KERNEL_SECONDS / seconds)

    def disturbed(load: Load) -> Load:
        def run() -> Figures:
            with repeating(partial(spin, rounds)):
                time.sleep(LONG_KERNEL_SECONDS / 10)
                return load()

        return run

    subjects: Subjects = {
        "clserve": lambda: disturbed(rig.small(calls.small())),
        "host": lambda: disturbed(rig.host(SMALL_BYTES)),
    }
    compare(rig, result, subjects)
    result.row("small call beside a long kernel", "µs", on_gpu(rig, at_most(10_000)))
    result.row("small call beside a long kernel", "µs, p99")


def bulk(rig: Rig, result: Result) -> None:
    """The bulk call from one client."""
    subjects: Subjects = {
        "clserve": lambda: rig.bulk(rig.clserve, BULK_BYTES),
        "peer": lambda: rig.peer(BULK_BYTES),
        "host": lambda: rig.host(BULK_BYTES),
        "TCP": lambda: rig.tcp(BULK_BYTES),
    }
    compare(rig, result, subjects)
    faster = at_most(result.median("peer", "ms") / 2, reason="2 times as fast as the peer")
    result.row("bulk call", "ms", faster)
    most = at_least(0.75 * result.median("TCP", "GB/s"), reason="75% of TCP")
    result.row("bulk call, bytes both ways", "GB/s", on_gpu(rig, most))


def eight(rig: Rig, result: Result) -> None:
    """Bulk calls from 8 clients, against one client's."""
    subjects: Subjects = {
        "clserve, one client": lambda: rig.bulk(rig.clserve, BULK_BYTES),
        "clserve": lambda: rig.bulk(rig.clserve, BULK_BYTES, 8),
        "TCP": lambda: rig.tcp(BULK_BYTES, 8),
    }
    compare(rig, result, subjects)
    target = at_least(3 * result.median("clserve, one client", "GB/s"), reason="3 times one client")
    result.row("bulk calls, 8 clients", "GB/s", on_gpu(rig, target))


def library(rig: Rig, result: Result, language: str, program: Command) -> None:
    """A library's small call against a bare HTTP request, and its bulk call against C's."""
    subjects: Subjects = {
        "clserve, small": lambda: rig.library(program, SMALL_BYTES, "library"),
        "bare": lambda: rig.library(program, SMALL_BYTES, "bare"),
        "clserve, bulk": lambda: rig.library(program, BULK_BYTES, "library"),
        "C": lambda: rig.bulk(rig.clserve, BULK_BYTES),
    }
    compare(rig, result, subjects)
    near = at_most(1.3 * result.median("bare", "µs"), reason="1.3 times a bare request")
    shown = {"clserve": "clserve, small", "bare request": "bare"}
    result.row(f"small call from {language}", "µs", near, shown)
    near = at_most(result.median("C", "ms") / 0.8, reason="80% of the C client's speed")
    shown = {"clserve": "clserve, bulk", "C client": "C"}
    result.row(f"bulk call from {language}", "ms", near, shown)


def python(rig: Rig, result: Result) -> None:
    """The small and the bulk call through the Python package."""
    library(rig, result, "Python", [sys.executable, "-m", "benchmark.python_client"])


def java(rig: Rig, result: Result) -> None:
    """The small and the bulk call through the Java library."""
    # A heap that shrinks gives back each output's pages, and must touch them afresh for the next.
    options = ["-Xms1g", "-cp", f"{rig.kit}:{rig.options.jar}"]
    library(rig, result, "Java", [jdk("java"), *options, "JavaClient"])


def first(rig: Rig, result: Result) -> None:
    """The first call of new source, against the driver's build."""

    def call() -> float:
        return rig.clserve.add(calls.small(f"_{os.urandom(8).hex()}"))

    def load() -> Figures:
        end = time.monotonic() + rig.options.seconds
        micros = [call()]
        while time.monotonic() < end:
            micros.append(call())
        return {"median_us": median(micros), "calls": len(micros)}

    def prepare() -> Load:
        load()
        rig.clserve.settle()
        return load

    compare(rig, result, {"clserve": prepare, "host": lambda: rig.host(SMALL_BYTES, "new-source")})
    target = at_most(result.median("host", "ms") + 20, reason="the build and 20 ms")
    result.row("first call of new source", "ms", on_gpu(rig, target))


def crash(rig: Rig, result: Result) -> None:
    """The same tenant's next call after its kernel crashed, against a new host process."""
    service, request = rig.clserve, calls.small()
    # Tenants take turns, because the server slows down one that keeps crashing.
    turns = itertools.cycle(range(len(service.clients)))

    def load() -> Figures:
        tenant = next(turns)
        service.add(request, tenant)
        time.sleep(rig.options.seconds)
        service.settle()
        service.crash(tenant)
        micros = service.add(request, tenant)
        service.settle()
        return {"median_us": micros}

    def new_process() -> Figures:
        return {"median_us": rig.first_answer_us()}

    compare(rig, result, {"clserve": lambda: load, "new host process": lambda: new_process})
    result.row("next call after a crash", "ms", on_gpu(rig, at_most(50)))


def loops(rig: Rig, result: Result) -> None:
    """The sort and the elimination of the examples, each as one request, against a host program."""
    is_gpu = rig.options.device_type == "gpu"
    keys, rows = (1 << 24, 8192) if is_gpu else (1 << 16, 256)
    for algorithm in (algorithms.gauss(rows), algorithms.sort(keys)):
        names = {subject: f"{subject}, {algorithm.name}" for subject in ("clserve", "host")}
        subjects: Subjects = {
            names["clserve"]: partial(algorithms.on_clserve, rig, algorithm),
            names["host"]: partial(algorithms.on_host, rig, algorithm),
        }
        compare(rig, result, subjects)
        target = at_most(1.2 * result.median(names["host"], "ms"), reason="1.2 times the host")
        result.row(algorithm.title, "ms", on_gpu(rig, target), names)
        result.row(algorithm.title, "ms, from Python", subjects={"clserve": names["clserve"]})
        result.row(algorithm.title, "ms, with transfers", subjects=names)


def flat(rig: Rig, result: Result) -> None:
    """Time per byte with inputs of 16 MiB to 1 GiB each, on a heap of 256 MiB."""
    sizes = {f"{mib:,} MiB": mib * MIB for mib in FLAT_MIB}
    smallest = next(iter(sizes))
    with rig.serving("small-heap", "-Xmx256m", tenants=1) as service:
        subjects = {
            name: partial(rig.bulk, service, size, warm=name == smallest)
            for name, size in sizes.items()
        }
        result.alternate(subjects, rig.options.rounds)
    bound = FLAT_WITHIN * result.median(smallest, "ns/byte")
    for name in sizes:
        target = at_most(bound, reason=f"{FLAT_WITHIN} times that at {smallest}")
        title = f"inputs of {name}, 256 MiB heap"
        result.row(title, "ns/byte", None if name == smallest else target, {"clserve": name})


def search(rig: Rig, result: Result) -> None:
    """The points that a search tries to get within 5% of the best, replayed on recorded times."""
    guided, random = partial(rig.replay, "guided"), partial(rig.replay, "random")
    result.alternate({"clserve": lambda: guided, "random": lambda: random}, rounds=1)
    title = "`guided` search, to within 5% of the best"
    tenth = at_most(result.rounds["clserve"][0]["valid"] // 10, reason="a tenth of all")
    result.row(title, "points, 9 of 10 seeds", tenth)
    half = at_most(result.median("random", "points, median") / 2, reason="half of `random`")
    result.row(title, "points, median", half)


# In the order of a run. Those that start their own server come first, while nothing else runs.
OWN_SERVER = (ready, idle, cold, flat)
NO_GPU_TARGET = (four, json, after, search)
MEASURES = {
    measure.__name__: measure
    for measure in (*OWN_SERVER, small, paced, resident, function, four, many, json, tenants)
    + (beside, bulk, eight, loops, python, java, driver, first, crash, after, search)
}
