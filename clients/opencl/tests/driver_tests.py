"""Runs the C tests through the driver against a real server. scripts/test-driver builds both.

The name keeps this file out of pytest's own search.
"""

import contextlib
import os
import shutil
import ssl
import subprocess
from pathlib import Path

import harness
import pytest
from harness.processes import PATIENCE_SECONDS, free_port
from network import Network

PLAIN, SANITIZED = harness.ROOT / "target/opencl", harness.ROOT / "target/opencl-sanitized"
# With the server's default expiry, so that a slow machine loses no context.
SETTINGS = ["clserve.device-type=cpu", "clserve.limits.tenant-share=1"]
FILES = {
    "with space/outer.h": '#pragma once\n#include "../beside/inner.h"\n#include "outer.h"\n',
    "beside/inner.h": '\ufeff#include "outer.h"\r\n#define OUTER (300 + INNER)',
    "beside/outer.h": "#define INNER 20\n",
    "with space/deep/choice.h": "#define CHOICE 1\n",
    "broken.h": "\n#error no\n",
}
LOST = "status -5, count -1\n"


@pytest.fixture(scope="module")
def server():
    with harness.serving(*SETTINGS, "clserve.limits.resident-size=128MB") as started:
        # A first listing starts a worker, which on a slow machine outlasts the driver's wait.
        for tenant in "ab":
            started.client(tenant).get("/v1/contexts/devices")
        yield started


@pytest.fixture(scope="module")
def start(server, tmp_path_factory):
    """Starts the tests' program with these names, or another command."""
    folder = tmp_path_factory.mktemp("program")
    shutil.copy(Path(__file__).with_name("kernels.cl"), folder)
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("OCL_", "CLSERVE_")) and not name.lower().endswith("_proxy")
    }
    with contextlib.ExitStack() as processes:

        def started(*names, build=SANITIZED, command=None, **variables):
            own = {"OCL_ICD_VENDORS": f"{build}/vendors/", "CLSERVE_URL": server.url}
            environment = inherited | own | {"CLSERVE_KEY": "key-a"} | variables
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = subprocess.Popen(
                command or [build / "tests", *names],
                cwd=folder,
                env=environment,
                text=True,
                **pipes,
            )
            processes.enter_context(process)
            processes.callback(process.kill)
            return process

        yield started


def ended(process):
    """What it printed, and its lines on standard error that are the driver's."""
    try:
        out, errors = process.communicate("\n", timeout=4 * PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        pytest.fail(f"it hangs: {process.communicate()}")
    assert process.returncode == 0, errors
    return out, [line for line in errors.splitlines() if line.startswith("clserve: ")]


def paused(process):
    assert process.stdout.readline() == "ready\n", process.communicate()
    return process


def contexts(server, tenant):
    return server.client(tenant).get("/v1/contexts")["contexts"]


def answer(status, body=b""):
    return b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)


@pytest.fixture(scope="module")
def idle(start):
    return paused(start("idles"))


@pytest.fixture(scope="module", autouse=True)
def abandoned(server, start, idle):
    """Kills one program and cuts off another. Their contexts expire while the other tests run."""
    with Network(server.url) as network:
        killed = paused(start("loses_the_server", CLSERVE_KEY="key-b"))
        cut_off = paused(start("loses_the_server", CLSERVE_KEY="key-b", CLSERVE_URL=network.url))
        assert len(contexts(server, "b")) == 2
        killed.kill()
        network.is_silent = True
        print(file=cut_off.stdin, flush=True)
        yield cut_off


@pytest.mark.parametrize("build", [PLAIN, SANITIZED], ids=["plain", "sanitized"])
def test_the_api(start, build):
    assert ended(start(build=build)) == ("before\nkernel says 5\nafter\n", [])


def test_a_forked_child_makes_its_own_contexts(start):
    assert ended(start("forks", build=PLAIN)) == ("", [])


def test_an_exit_closes_the_contexts(server, start):
    with Network(server.url) as network:
        assert ended(start("exits_with_work_in_flight", CLSERVE_URL=network.url)) == ("", [])
        harness.until(lambda: b"DELETE" in network.methods)


@pytest.mark.parametrize(("name", "cause"), [("crashes", "crash"), ("never_ends", "2000")])
def test_a_bad_kernel_loses_only_its_context(start, name, cause):
    _, [line] = ended(start(name))
    assert line.startswith("clserve: The context is lost.") and cause in line


def test_a_bad_timeout_is_named(start):
    _, [line] = ended(start("asks_for_a_bad_timeout"))
    assert "CLSERVE_TIMEOUT_MS" in line and "'5s'" in line


def test_memory_that_the_server_refuses_is_an_error_and_not_stale_data(start):
    _, lines = ended(start("runs_out_of_memory"))
    assert "resident-size" in lines[0]


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ([None, answer(503), answer(429)], "status 0, count 3\n"),
        ([None, Network.HANG_UP], LOST),
        ([None, answer(502)], LOST),
        ([None, answer(200, b"<html>")], LOST),
        ([None, answer(200, (2).to_bytes(8, "little") + b"{}" + bytes(99))], LOST),
    ],
    ids=["busy", "answer dropped", "bad gateway", "no frame", "too much data"],
)
def test_a_batch_runs_once_or_the_context_is_lost(server, start, script, printed):
    with Network(server.url, script=script) as network:
        out, lines = ended(start("counts", CLSERVE_URL=network.url))
    assert (out, len(lines), network.script) == (printed, printed == LOST, [])


def test_a_callback_that_waits_and_exits_does_not_hang(server, start):
    with Network(server.url, script=[answer(502)]) as network:
        _, [line] = ended(start("exits_in_its_callback", CLSERVE_URL=network.url))
    assert "HTTP 502" in line


def test_tls_through_a_proxy(server, start, tmp_path):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out ca.pem -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")

    with Network(server.url, tls) as secure, Network(secure.url) as proxy:
        variables = {"CLSERVE_URL": secure.url, "https_proxy": proxy.url}
        _, [line] = ended(start(command=["clinfo", "-l"], build=PLAIN, **variables))
        assert "CLSERVE_CA_FILE" in line
        variables["CLSERVE_CA_FILE"] = tmp_path / "ca.pem"
        names = ["large_transfers_arrive_whole", "exits_with_work_in_flight"]
        assert ended(start(*names, **variables)) == ("", [])
    assert b"CONNECT" in proxy.methods


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"CLSERVE_KEY": "wrong"}, "CLSERVE_KEY"),
        ({"CLSERVE_KEY": "key-a\nX: y"}, "more than one line"),
        ({"CLSERVE_URL": f"http://me:secret@127.0.0.1:{free_port()}"}, "at http://127.0.0.1:"),
    ],
)
def test_a_wrong_key_or_address_gives_no_device_and_one_line(start, variables, cause):
    out, [line] = ended(start(command=["clinfo", "-l"], build=PLAIN, **variables))
    assert out == "" and cause in line and "secret" not in line


def test_installed_beside_a_local_driver(server, start, tmp_path):
    prefix, vendors = tmp_path / "prefix", tmp_path / "etc/OpenCL/vendors"
    install = ["cmake", "--install", PLAIN, "--prefix", prefix]
    subprocess.run(install, env=os.environ | {"DESTDIR": tmp_path}, check=True)
    library = Path((vendors / "clserve.icd").read_text().strip())
    # As a package manager would, from the staging folder.
    shutil.move(tmp_path / prefix.relative_to("/"), prefix)
    shutil.copy(next(Path("/etc/OpenCL/vendors").glob("*pocl*.icd")), vendors)

    variables = {"CLSERVE_URL": f"{server.url}/\r", "CLSERVE_KEY": "key-a\r\n"}
    out, lines = ended(start(command=["clinfo", "-l"], OCL_ICD_VENDORS=vendors, **variables))
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True)

    assert ": clserve\n" in out and ": Portable Computing Language\n" in out and not lines
    assert symbols.split() == [
        "clGetExtensionFunctionAddress",
        "clGetPlatformInfo",
        "clIcdGetPlatformIDsKHR",
    ]


def test_a_silent_network_is_an_error(abandoned):
    _, [line] = ended(abandoned)
    assert "The server did not answer" in line


def test_contexts_expire_unless_their_program_lives(server, idle):
    harness.until(lambda: contexts(server, "b") == [])
    assert ended(idle) == ("", [])


def test_a_killed_server_is_an_error(server, start):
    """The last, since all share the server."""
    program = paused(start("loses_the_server"))
    server.process.kill()
    server.process.wait()
    _, [line] = ended(program)
    assert "The server did not answer" in line
