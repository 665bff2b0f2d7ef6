"""The measures of a server that is new, or at rest."""

import time
from functools import partial

from harness.processes import resident_mib

from . import calls
from .calls import SMALL_BYTES, Service
from .results import Result, Subjects, at_most, compare
from .rig import Figures, Rig, with_cpu

# The server's warm-up has ended by then.
SETTLE_SECONDS = 20
FIRST_CALLS = {"CALLS": "100"}


def ready(rig: Rig, result: Result) -> None:
    """The time from the start of its JVM until the server is ready."""

    def start() -> Figures:
        started = time.monotonic()
        with rig.serving("fresh", tenants=1) as service:
            seconds = time.monotonic() - started
            service.add(calls.small())
        return {"seconds": seconds}

    compare(rig, result, {"clserve": lambda: start})
    result.row("ready after the start", "s", at_most(5))


def resting(rig: Rig, result: Result, service: Service) -> None:
    service.settle()
    time.sleep(SETTLE_SECONDS)
    server, *workers = pids = service.pids()

    def wait() -> Figures:
        time.sleep(2 * rig.options.seconds)
        return {}

    subjects: Subjects = {
        "cpu": lambda: partial(with_cpu, pids, wait),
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


def cold(rig: Rig, result: Result) -> None:
    """Calls 2 to 101 of a new server, and then of a second tenant's new worker."""

    def first_calls() -> Figures:
        with rig.serving("fresh", tenants=2) as service:
            time.sleep(SETTLE_SECONDS)
            first, second = (
                rig.client(1, SMALL_BYTES, *service.http_way(tenant), env=FIRST_CALLS)
                for tenant in range(2)
            )
        return first | {"new_worker_us": second["median_us"]}

    subjects: Subjects = {
        "clserve": lambda: first_calls,
        "peer": partial(rig.peer, SMALL_BYTES, 1, **FIRST_CALLS),
    }
    compare(rig, result, subjects)
    result.row("calls 2 to 101", "µs")
    result.row("calls 2 to 101", "µs, on a new worker", subjects={"clserve": "clserve"})


def after(rig: Rig, result: Result) -> None:
    """Resident memory and CPU at rest, of the server that took the load of the measures before."""
    resting(rig, result, rig.clserve)
    result.row("after the load: server, resident", "MiB", subjects={"clserve": "server"})
    result.row("after the load: largest worker, resident", "MiB", subjects={"clserve": "worker"})
    result.row("after the load: server and workers", "% of a core", subjects={"clserve": "cpu"})
