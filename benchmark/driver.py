"""One C program on the device itself, through clserve's OpenCL driver, and through the peer."""

from functools import partial
from pathlib import Path

from harness.processes import output

from . import tools
from .results import Result, Subjects, at_least, at_most, compare, on_gpu
from .rig import Figures, Load, Rig, last_line

REMOTE = tools.SOURCES.parent / "scripts/remote"
BULK_FACTOR = 1.5
LAUNCHES_FACTOR = 2
GPU_SLOWDOWN = 1.03
# These make few requests a second, which leave the JIT little to do.
BRIEF = ("upload", "download", "compute")


def subjects(rig: Rig, program: Path, workload: str) -> Subjects:
    seconds = rig.options.seconds

    def run(env: dict[str, str], *wrapper: Path) -> Figures:
        command = [*wrapper, program, rig.options.device_type, seconds, workload]
        return last_line(output(command, env, seconds, program.name))

    def remote() -> Load:
        client = rig.clserve.client()
        load = partial(run, {"CLSERVE_URL": client.url, "CLSERVE_KEY": client.key}, REMOTE)
        rig.warm(f"driver, {workload}", load, rig.clserve.pids, brief=workload in BRIEF)
        return load

    return {"clserve": remote, "peer": lambda: rig.on_peer(run), "host": lambda: partial(run, {})}


def driver(rig: Rig, result: Result) -> None:
    """An unchanged OpenCL program through the driver: small calls, bulk, launches, computing."""
    program = rig.program("workloads")

    def measure(workload: str) -> dict[str, str]:
        """Returns the names of its subjects' figures."""
        chosen = subjects(rig, program, workload)
        names = {name: f"{name}, {workload}" for name in chosen}
        compare(rig, result, {names[name]: each for name, each in chosen.items()})
        return names

    names = measure("small")
    target = at_most(result.median("peer, small", "µs"), reason="no slower than the peer")
    result.row("driver: small call", "µs", target, names)

    for way in ("upload", "download"):
        names = measure(way)
        bound = BULK_FACTOR * result.median(f"peer, {way}", "GB/s")
        target = at_least(bound, reason=f"{BULK_FACTOR} times the peer")
        result.row(f"driver: {way} of 64 MiB", "GB/s", target, names)

    names = measure("launches")
    bound = result.median("peer, launches", "ms") / LAUNCHES_FACTOR
    target = at_most(bound, reason=f"{LAUNCHES_FACTOR} times as fast as the peer")
    result.row("driver: 1,000 launches and one finish", "ms", target, names)

    names = measure("compute")
    bound = GPU_SLOWDOWN * result.median("host, compute", "ms")
    target = at_most(bound, reason=f"{GPU_SLOWDOWN} times the host")
    result.row("driver: a compute-bound kernel", "ms", on_gpu(rig, target), names)
