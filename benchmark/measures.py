"""Each measure, with its subjects and its targets."""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from . import calls
from .calls import SMALL_BYTES, Service
from .processes import cpu_seconds, resident_mib
from .results import Result, Subjects, Target
from .rig import TENANTS, Figures, Load, Rig

MIB = 1 << 20
BULK_BYTES = 64 * MIB
MANY_CLIENTS = 32
FLAT_MIB = (16, 64, 256, 1024)
FLAT_WITHIN = 1.25
LONG_KERNEL_SECONDS = 0.5
SETTLE_SECONDS = 10

at_most = partial(Target, at_most=True)
at_least = partial(Target, at_most=False)


def on_gpu(rig: Rig, target: Target) -> Target | None:
    return target if rig.options.device_type == "gpu" else None


def compare(rig: Rig, result: Result, subjects: Subjects) -> None:
    if rig.options.alone:
        subjects = {name: each for name, each in subjects.items() if name.startswith("clserve")}
    result.alternate(subjects, rig.options.rounds)


def ready(rig: Rig, result: Result) -> None:
    """The time from `java -jar` until the server is ready."""

    def start() -> Figures:
        started = time.monotonic()
        with rig.serving("fresh", tenants=1) as service:
            seconds = time.monotonic() - started
            service.add(calls.small())
        return {"seconds": seconds}

    compare(rig, result, {"clserve": lambda: start})
    result.row("ready after `java -jar`", "s", at_most(5))


def resting(rig: Rig, result: Result, service: Service) -> None:
    service.settle()
    time.sleep(SETTLE_SECONDS)
    server, *workers = pids = service.pids()

    def cpu() -> Figures:
        before, start = sum(map(cpu_seconds, pids)), time.monotonic()
        time.sleep(2 * rig.options.seconds)
        used = sum(map(cpu_seconds, pids)) - before
        return {"cpu_percent": 100 * used / (time.monotonic() - start)}

    subjects: Subjects = {
        "cpu": lambda: cpu,
        "server": lambda: lambda: {"mib": resident_mib(server)},
        "worker": lambda: lambda: {"mib": max(map(resident_mib, workers))},
    }
    result.alternate(subjects, rig.options.rounds)


def idle(rig: Rig, result: Result) -> None:
    """Resident memory and CPU of a new server that has answered one call."""
    with rig.serving("fresh", tenants=1) as service:
        service.add(calls.small())
        resting(rig, result, service)
    worker = at_most(150) if rig.options.device_type == "cpu" else None
    result.row("idle: server, resident", "MiB", at_most(300), {"clserve": "server"})
    result.row("idle: largest worker, resident", "MiB", worker, {"clserve": "worker"})
    result.row("idle: server and workers", "% of a core", at_most(1), {"clserve": "cpu"})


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
    twice = at_most(result.median("peer", "µs") / 2, reason="2 times as fast as the peer")
    result.row("small call", "µs", on_gpu(rig, at_most(150)) or twice)
    result.row("small call", "µs, p99", on_gpu(rig, at_most(500)))


def four(rig: Rig, result: Result) -> None:
    """Small calls from 4 clients."""
    subjects: Subjects = {
        "clserve": lambda: rig.small(calls.small(), 4),
        "peer": lambda: rig.peer(SMALL_BYTES, 4),
        "echo": lambda: rig.echo(4),
    }
    compare(rig, result, subjects)
    target = at_least(3 * result.median("peer", "calls/s"), reason="3 times the peer")
    result.row("small calls, 4 clients", "calls/s", target)
    result.row("small calls, 4 clients", "µs, p99")


def many(rig: Rig, result: Result) -> None:
    """Small calls from 32 clients of one tenant."""
    subjects: Subjects = {
        "clserve": lambda: rig.small(calls.small(), MANY_CLIENTS),
        "host": lambda: rig.host(SMALL_BYTES),
        "echo": lambda: rig.echo(MANY_CLIENTS),
    }
    compare(rig, result, subjects)
    title = f"small calls, {MANY_CLIENTS} clients"
    result.row(title, "calls/s", on_gpu(rig, at_least(22_000)))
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
    result.row(title, "calls/s", on_gpu(rig, at_least(18_000)))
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
    faster = at_most(result.median("peer", "ms") / 1.5, reason="1.5 times as fast as the peer")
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
    turns = itertools.cycle(range(len(service.keys)))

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


def after(rig: Rig, result: Result) -> None:
    """Resident memory and CPU at rest, of the server that took the load of the measures before."""
    resting(rig, result, rig.clserve)
    result.row("after the load: server, resident", "MiB", subjects={"clserve": "server"})
    result.row("after the load: largest worker, resident", "MiB", subjects={"clserve": "worker"})
    result.row("after the load: server and workers", "% of a core", subjects={"clserve": "cpu"})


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


# In the order of a run. Those that start their own server come first, while nothing else runs.
OWN_SERVER = (ready, idle, flat)
NO_GPU_TARGET = (four, json, after)
MEASURES = {
    measure.__name__: measure
    for measure in (*OWN_SERVER, small, four, many, json, tenants, beside, bulk, eight)
    + (first, crash, after)
}
