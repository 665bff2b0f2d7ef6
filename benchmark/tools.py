"""Builds the load generators and the echo, and packs those that a bare machine cannot build."""

import os
import re
import shutil
from pathlib import Path

from .processes import Failure, output

SOURCES = Path(__file__).resolve().parent


def jdk(program: str) -> Path:
    return Path(os.environ["JAVA_HOME"], "bin", program)


def pack(kit: Path, jar: Path) -> None:
    """wrk also needs OpenSSL 3, which is too large to pack, and which curl brings."""
    wrk = shutil.which("wrk")
    if not wrk:
        raise Failure("install wrk")
    kit.mkdir(parents=True, exist_ok=True)
    for file in [wrk, *re.findall(r"=> (\S*luajit\S*)", output(["ldd", wrk]))]:
        shutil.copy(file, kit)
    output([jdk("javac"), "-proc:none", "-cp", jar, "-d", kit, SOURCES / "Echo.java"])


def build_client(program: Path) -> None:
    folders = [f"-L{path}" for path in os.environ.get("LD_LIBRARY_PATH", "").split(":") if path]
    sources = sorted(SOURCES.glob("*.c"))
    output(["cc", "-O2", "-pthread", *sources, "-o", program, *folders, "-l:libOpenCL.so.1"])
