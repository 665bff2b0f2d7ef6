"""Packs what a bare machine cannot build: wrk, the echo, the replay and the Java client."""

import re
import shutil
from pathlib import Path

from harness.processes import Failure, jdk, output

SOURCES = Path(__file__).resolve().parent


def pack(kit: Path, jar: Path) -> None:
    """wrk also needs OpenSSL 3, which is too large to pack, and which curl brings."""
    wrk = shutil.which("wrk")
    if not wrk:
        raise Failure("install wrk")
    kit.mkdir(parents=True, exist_ok=True)
    for file in [wrk, *re.findall(r"=> (\S*luajit\S*)", output(["ldd", wrk]))]:
        shutil.copy(file, kit)
    java = [*SOURCES.glob("*.java"), *(SOURCES.parent / "clients/java/src/main").rglob("*.java")]
    output([jdk("javac"), "-proc:none", "-cp", jar, "-d", kit, *java])
