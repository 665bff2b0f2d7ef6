"""Measures clserve beside its peer and its floors, and prints a table with the targets."""

import argparse
import contextlib
import dataclasses
import json
import os
import platform
import re
import signal
import sys
import tempfile
import time
from pathlib import Path

from . import tools
from .measures import MEASURES, NO_GPU_TARGET, OWN_SERVER
from .results import Result, line, markdown
from .rig import Rig, isolate

TARGET = tools.SOURCES.parent / "target"


def path(text: str) -> Path:
    return Path(text).resolve()


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def duration(text: str) -> float:
    if not 0.1 <= float(text) <= 600:
        raise argparse.ArgumentTypeError("give 0.1 to 600 seconds")
    return float(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description=__doc__,
        epilog="measures:\n" + "\n".join(f"  {k:9}{v.__doc__}" for k, v in MEASURES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help="default: all; on a GPU, those with targets")
    add("--rounds", type=count, default=3, help="default: 3")
    add("--seconds", type=duration, help="of each subject in a round; default: 1; GPU: 0.5")
    add("--warm-up", type=duration, help="most seconds to wait for the JIT; default: 30; GPU: 6")
    add("--device-type", choices=["cpu", "gpu"], default="cpu", help="default: cpu")
    add("--alone", action="store_true", help="leave out the peer and the floors")
    add(
        "--peer",
        action=argparse.BooleanOptionalAction,
        help="install PoCL-Remote, or leave it out; default: use it if it is installed",
    )
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a server setting")
    add("--jvm", action="append", default=[], metavar="OPTION", help="as in --jvm=-Xmx1g")
    add("--jar", type=path, default=TARGET / "clserve.jar", help="default: built if needed")
    add("--url", help="of a server that is running on this machine")
    add("--key", action="append", help="for --url; give one for each tenant")
    add("--out", type=path, default=TARGET / "benchmark", help="the folder for results and logs")
    add("--pack", type=path, metavar="KIT", help="only pack what a bare machine needs")
    add("--kit", type=path, help="use what --pack made, and install and build nothing")
    add("--peer-home", type=path, required=True, help=argparse.SUPPRESS)
    add("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()

    possible = [k for k, v in MEASURES.items() if not (options.url and v in OWN_SERVER)]
    if unknown := [name for name in options.measures if name not in possible]:
        parser.error(f"cannot measure {', '.join(unknown)}; choose from {', '.join(possible)}")
    gpu = options.device_type == "gpu"
    usual = [name for name in possible if not (gpu and MEASURES[name] in NO_GPU_TARGET)]
    options.measures = [name for name in possible if name in (options.measures or usual)]
    options.seconds = options.seconds or (0.5 if gpu else 1)
    options.warm_up = options.warm_up or (6 if gpu else 30)
    if any("=" not in setting for setting in options.set):
        parser.error("--set takes NAME=VALUE")
    fits = not gpu and not options.url
    if options.peer and not fits:
        parser.error("the peer runs on a CPU, and in a network where --url cannot be reached")
    if options.peer is None:
        options.peer = fits and (options.peer_home / "bin/pocld").exists()
    options.url = options.url and options.url.rstrip("/")
    return options


def processor() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


def save(rig: Rig, results: dict[str, Result]) -> str:
    options = rig.options
    cores = len(os.sched_getaffinity(0))
    report = {
        "machine": {"cores": cores, "processor": processor(), "devices": sorted(rig.devices)},
        "options": {name: value for name, value in vars(options).items() if name != "key"},
        "warm_ups": rig.warm_ups,
        "measures": {name: dataclasses.asdict(result) for name, result in results.items()},
    }
    machine = f"{cores} cores of {processor()}"
    text = "; ".join([machine, *sorted(rig.devices), *options.set, *options.jvm])
    text += f"; rounds: {options.rounds} of {options.seconds:g} s\n\n{markdown(results)}"
    (options.out / "results.json").write_text(json.dumps(report, indent=1, default=str))
    (options.out / "results.md").write_text(text, encoding="utf-8")
    return text


def main() -> int:
    options = parse()
    if options.pack:
        tools.pack(options.pack, options.jar)
        return 0
    if options.peer:
        # One of the peer's ports listens on every interface, whatever it is told.
        if not options.isolated:
            unshare = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
            os.execvp("unshare", [*unshare, sys.executable, *sys.orig_argv[1:], "--isolated"])
        isolate(options.peer_home)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options.out.mkdir(parents=True, exist_ok=True)
    results: dict[str, Result] = {}
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="clserve-") as folder, contextlib.ExitStack() as stack:
        rig = Rig(options, Path(folder), stack)
        for name in options.measures:
            print(f"{time.monotonic() - start:3.0f} s: {name}", file=sys.stderr)
            result = results[name] = Result()
            try:
                MEASURES[name](rig, result)
            except Exception as error:
                result.fail("the measure", error)
            except KeyboardInterrupt:
                result.errors["the measure"] = "interrupted"
                break
            print(*map(line, result.rows), sep="\n", file=sys.stderr)
            save(rig, results)
            if result.errors:
                rig.forget_dead_server()
        print(f"{time.monotonic() - start:3.0f} s: done, see {options.out}\n", file=sys.stderr)
        print(save(rig, results), flush=True)
    return int(any(result.errors for result in results.values()))


sys.exit(main())
