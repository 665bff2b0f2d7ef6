"""Runs programs, and reads what they use."""

import contextlib
import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

Command = Sequence[str | Path | int]
PATIENCE_SECONDS = 120


class Failure(Exception):
    """A wrong answer, or a program that failed."""


def output(
    command: Command, more_env: Mapping[str, str] | None = None, seconds: float = 0, name: str = ""
) -> str:
    """Runs a program that should take about so many seconds, and returns what it printed."""
    name = name or Path(str(command[0])).name
    # PoCL-Remote's client needs a standard input that is open and silent.
    silent, held = os.pipe()
    try:
        done = subprocess.run(
            [str(word) for word in command],
            env={**os.environ, **(more_env or {})},
            stdin=silent,
            capture_output=True,
            errors="replace",
            timeout=seconds + PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        # Its own message would show the key.
        raise Failure(f"{name} did not end within {error.timeout:.0f} s") from None
    finally:
        os.close(silent)
        os.close(held)
    if done.returncode != 0:
        raise Failure(f"{name}: {(done.stderr or done.stdout)[-800:]}")
    return done.stdout


def jdk(program: str) -> Path:
    return Path(os.environ["JAVA_HOME"], "bin", program)


def build_c(program: Path, *sources: Path) -> None:
    """Compiles a program that calls OpenCL."""
    folders = [f"-L{path}" for path in os.environ.get("LD_LIBRARY_PATH", "").split(":") if path]
    output(["cc", "-O2", "-pthread", *sources, "-o", program, *folders, "-l:libOpenCL.so.1"])


def until(condition: Callable[[], Any], seconds: float = PATIENCE_SECONDS, what: str = "it") -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return result


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def listening(
    command: Command, port: int, log: Path, **popen: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts a server, and gives its process once it listens."""
    with log.open("ab") as file:
        words = [str(word) for word in command]
        process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=file, stderr=file, **popen)

    def listens() -> bool:
        if process.poll() is not None:
            raise Failure(f"{command[0]} ended: {log.read_text(errors='replace')[-800:]}")
        # A connection that only probes would stall PoCL-Remote.
        tables = Path("/proc/net").glob("tcp*")
        rows = (line.split() for table in tables for line in table.read_text().splitlines())
        return any(row[1].endswith(f":{port:04X}") and row[3] == "0A" for row in rows)

    try:
        until(listens, what=f"port {port} to open")
        yield process
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(15)
        process.kill()
        process.wait()


def status(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def resident_mib(pid: int) -> float:
    return status(pid, "VmRSS") / 1024


def cpu_seconds(pid: int) -> float:
    # The id that clock_getcpuclockid gives. /proc counts only in hundredths of a second.
    return time.clock_gettime(~pid << 3 | 2)


def compiler_seconds(pids: Sequence[int]) -> dict[Path, float]:
    """The CPU time of each JIT compiler thread. They come and go."""
    seconds = {}
    for pid in pids:
        for stat in Path(f"/proc/{pid}/task").glob("*/stat"):
            with contextlib.suppress(OSError):
                name, _, rest = stat.read_text().rpartition(")")
                if "CompilerThre" in name:
                    seconds[stat] = sum(map(int, rest.split()[11:13])) / os.sysconf("SC_CLK_TCK")
    return seconds
