"""The servers of one run, each started when it is first needed, and the load on them."""

import contextlib
import json
import math
import os
import string
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from harness import SAFETENSORS, Client
from harness.processes import (
    PATIENCE_SECONDS,
    Command,
    build_c,
    compiler_seconds,
    cpu_seconds,
    free_port,
    jdk,
    listening,
    output,
)
from harness.server import launched

from . import calls, tools
from .calls import Request, Service

# One round's figures, by name.
Figures = dict[str, float]
Load = Callable[[], Figures]
TENANTS = 4
# The peer has an address of its own, so that the route which tunes it changes nothing else.
PEER_ADDRESS = "127.0.0.2"
QUIET_COMPILER_SHARE = 0.05
# One is too few: a round in which the server stalls is quiet too.
QUIET_ROUNDS = 3
# The share of --warm-up for a load that leaves the JIT little to do: bulk, or a warm call again.
BRIEFLY = 0.2


def isolate(peer: Path) -> None:
    """Sets up a new network namespace, and puts the peer's PoCL under everything."""
    output(["ip", "link", "set", "lo", "up"])
    route = f"local {PEER_ADDRESS} dev lo table local scope host src {PEER_ADDRESS} quickack 1"
    output(["ip", "route", "replace", *route.split()])
    os.environ["OCL_ICD_VENDORS"] = str(peer / "etc/OpenCL/vendors")
    os.environ.pop("OCL_ICD_FILENAMES", None)


class Rig:
    def __init__(self, options: Namespace, scratch: Path, stack: contextlib.ExitStack) -> None:
        self.options = options
        self.scratch = scratch
        self.stack = stack
        self.logs: Path = options.out
        self.warm_ups: dict[str, Figures] = {}
        self.devices: set[str] = set()

    @cached_property
    def kit(self) -> Path:
        if self.options.kit:
            return Path(self.options.kit)
        tools.pack(self.scratch / "kit", self.options.jar)
        return self.scratch / "kit"

    @cached_property
    def client_program(self) -> Path:
        return self.program("client", "opencl", "sockets")

    @cached_property
    def loops_program(self) -> Path:
        return self.program("loops")

    def program(self, name: str, *parts: str) -> Path:
        sources = [tools.SOURCES / f"{part}.c" for part in (name, *parts, "device", "support")]
        build_c(self.scratch / name, *sources)
        return self.scratch / name

    @contextlib.contextmanager
    def serving(self, name: str, *jvm: str, tenants: int = TENANTS) -> Iterator[Service]:
        """A new clserve with an empty data folder, once it is ready."""
        options, names = self.options, string.ascii_lowercase[:tenants]
        settings = [f"clserve.data-dir={tempfile.mkdtemp(dir=self.scratch)}"]
        settings.append(f"clserve.device-type={options.device_type}")
        if options.peer:
            settings.append(f"clserve.confinement.readable={options.peer_home}")
        settings += [each.lstrip("-") for each in options.set]
        java = [jdk("java"), *options.jvm, *jvm, "-jar", options.jar]
        with launched(java, settings, names, self.logs / f"{name}.log") as server:
            yield Service([server.client(tenant) for tenant in names])

    @cached_property
    def clserve(self) -> Service:
        if self.options.url:
            service = Service([Client(self.options.url, key) for key in self.options.key or ["-"]])
        else:
            service = self.stack.enter_context(self.serving("clserve"))
        listed = service.client().get("/v1/devices", params={"type": self.options.device_type})
        for device in listed["devices"]:
            self.devices.add(f"{device['name']} ({device['version']})")
        return service

    def forget_dead_server(self) -> None:
        """Lets the next measure start a new server, if the last one took it down."""
        if "clserve" in vars(self) and not self.clserve.client().is_ready():
            del self.clserve

    @cached_property
    def echo_server(self) -> tuple[str, int]:
        port = free_port()
        class_path = f"{self.kit}:{self.options.jar}"
        command: Command = [jdk("java"), "-cp", class_path, "Echo", f"--server.port={port}"]
        echo = self.stack.enter_context(listening(command, port, self.logs / "echo.log"))
        return f"http://127.0.0.1:{port}", echo.pid

    def wrk(
        self, url: str, request: Request, expected: bytes, clients: int, keys: Sequence[str]
    ) -> Figures:
        body, part = self.scratch / "body", self.scratch / "expected"
        body.write_bytes(request.body)
        part.write_bytes(expected)
        threads = len(keys) if len(keys) > 1 else max(1, min(clients, (os.cpu_count() or 1) // 4))
        while clients % threads:
            threads -= 1
        seconds = self.options.seconds
        command: list[str | Path] = [self.kit / "wrk", f"-t{threads}", f"-c{clients}", "-T30s"]
        command.append(f"-d{math.ceil(seconds)}s")
        if seconds % 1:
            # wrk counts in whole seconds, but it also reports when it is interrupted.
            command[:0] = ["timeout", "--foreground", "--preserve-status", "-sINT", str(seconds)]
        command += ["-s", tools.SOURCES / "load.lua", url + request.path]
        command += ["--", body, request.media_type, part, str(clients), *keys]
        return last_line(output(command, {"LD_LIBRARY_PATH": str(self.kit)}, seconds, "wrk"))

    def client(
        self, clients: int, size: int, *way: str, env: dict[str, str] | None = None
    ) -> Figures:
        seconds = PATIENCE_SECONDS if "CALLS" in (env or {}) else self.options.seconds
        figures = last_line(
            output([self.client_program, clients, seconds, size, *way], env, seconds)
        )
        return figures | {
            "gb_per_second": 3 * size * figures["per_second"] / 1e9,
            "ns_per_byte": figures["median_us"] * 1e3 / (3 * size),
        }

    def warm(self, name: str, load: Load, pids: Callable[[], list[int]], brief: bool) -> None:
        """Applies a load until the JIT compilers have gone quiet, or the time is up."""
        limit = self.options.warm_up * (BRIEFLY if brief else 1)
        start, seconds, share, quiet = time.monotonic(), 0.0, 1.0, 0
        while seconds < limit and quiet < QUIET_ROUNDS:
            before = compiler_seconds(pids())
            load()
            after = compiler_seconds(pids())
            share = sum(after[each] - before.get(each, 0) for each in after) / self.options.seconds
            quiet = quiet + 1 if share <= QUIET_COMPILER_SHARE else 0
            seconds = time.monotonic() - start
        self.warm_ups[name] = {"seconds": seconds, "compiler_share": share}
        print(f"  warmed {name} for {seconds:.0f} s; JIT at {share:.0%}", file=sys.stderr)

    def has_warmed(self, call: str) -> bool:
        return any(name.startswith(call) for name in self.warm_ups)

    def small(self, request: Request, clients: int = 1, tenants: int = 1) -> Load:
        service = self.clserve
        keys = [service.client(tenant).key for tenant in range(tenants)]
        for client in service.clients[:tenants]:
            answer = client.execute(request.body, request.media_type, request.path).content
            expected = calls.checked_sum(request, answer)

        def load() -> Figures:
            return self.wrk(service.client().url, request, expected, clients, keys)

        name = f"{request.media_type}, {request.path}, {clients} clients, {tenants} tenants"
        self.warm(name, load, service.pids, self.has_warmed(request.media_type))
        service.settle()
        return load

    def replay(self, strategy: str) -> Figures:
        java: Command = [jdk("java"), "-cp", f"{self.kit}:{self.options.jar}", "Replay"]
        recording = tools.SOURCES / "gemm-h100.csv"
        return dict(json.loads(output([*java, recording, strategy], seconds=120)))

    def echo(self, clients: int = 1) -> Load:
        url, pid = self.echo_server

        def load() -> Figures:
            return self.wrk(url, calls.small(), calls.B.tobytes(), clients, ["none"])

        self.warm(f"echo, {clients} clients", load, lambda: [pid], self.has_warmed("echo"))
        return load

    def bulk(self, service: Service, size: int, clients: int = 1, warm: bool = True) -> Load:
        def load() -> Figures:
            return self.client(clients, size, *service.http_way())

        if warm:
            self.warm(f"{size >> 20} MiB, {clients} clients", load, service.pids, brief=True)
        return load

    def library(self, program: Command, size: int, way: str) -> Load:
        """Calls by a program such as python_client.py."""
        service, seconds = self.clserve, self.options.seconds
        command = [*program, str(seconds), size, way, service.client().url, service.client().key]

        def load() -> Figures:
            return last_line(output(command, seconds=seconds))

        is_brief = size > calls.SMALL_BYTES or self.has_warmed(SAFETENSORS)
        name = f"{SAFETENSORS}, {size} bytes, {program[-1]} {way}"
        self.warm(name, load, service.pids, is_brief)
        return load

    def host(self, size: int, way: str = "opencl") -> Load:
        return lambda: self.client(1, size, way, self.options.device_type)

    def first_answer_us(self) -> float:
        """What a new host process takes to answer its first small call."""
        command = [self.client_program, 1, 0, calls.SMALL_BYTES, "opencl", self.options.device_type]
        return last_line(output(command))["first_answer_us"]

    def tcp(self, size: int, clients: int = 1) -> Load:
        return lambda: self.client(clients, size, "tcp")

    def peer(self, size: int, clients: int = 1, **pace: str) -> Load | None:
        return self.on_peer(lambda env: self.client(clients, size, "opencl", "cpu", env=env | pace))

    def on_peer(self, program: Callable[[dict[str, str]], Figures]) -> Load | None:
        """A new daemon serves each round, for one that has lost a client stalls for seconds."""

        def load() -> Figures:
            port = free_port()
            command = [self.options.peer_home / "bin/pocld", "-a", PEER_ADDRESS, "-p", port]
            remote, on_cpu = f"{PEER_ADDRESS}:{port}/0", os.environ | {"POCL_DEVICES": "cpu"}
            with listening(command, port, self.logs / "peer.log", env=on_cpu):
                return program({"POCL_DEVICES": "remote", "POCL_REMOTE0_PARAMETERS": remote})

        return load if self.options.peer else None


def with_cpu(pids: Sequence[int], load: Load) -> Figures:
    """The load's figures, and the share of a core that these processes used meanwhile."""
    before, start = sum(map(cpu_seconds, pids)), time.monotonic()
    figures = load()
    used = sum(map(cpu_seconds, pids)) - before
    return figures | {"cpu_percent": 100 * used / (time.monotonic() - start)}


def last_line(printed: str) -> Figures:
    return dict(json.loads(printed.splitlines()[-1]))
