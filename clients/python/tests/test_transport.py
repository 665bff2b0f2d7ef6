"""What goes over the connection, and what happens when something is in its way."""

import os
import socket
import ssl
import subprocess

import clserve
import numpy as np
import pytest
from support import SAXPY, Relay, fails, problem, saxpy

PAGE = {"Content-Type": "text/html"}


@pytest.fixture
def relayed(relay):
    with clserve.connect(relay.url) as client:
        yield client


@pytest.fixture
def waits(monkeypatch):
    """The seconds slept, on a clock that only sleeping moves."""
    slept = []

    class Clock:
        sleep = slept.append
        monotonic = time = staticmethod(lambda: sum(slept))

    monkeypatch.setattr(clserve._http, "time", Clock)
    monkeypatch.setattr(clserve._jobs, "time", Clock)
    return slept


def test_source_is_sent_once_and_again_when_the_server_has_forgotten_it(gpu, relay, relayed):
    saxpy(relayed)
    saxpy(relayed)
    gpu.program(SAXPY).delete()

    assert saxpy(relayed)["y"].tolist() == [12, 24, 36]
    assert ["source" in each for each in relay.sent()] == [True, False, False, True]
    assert len({each["port"] for each in relay.requests}) == 1


def test_other_options_and_headers_make_another_program(gpu):
    source = '#include "b.h"\nkernel void k(global int* v) { v[0] = A + B; }'

    for a, b in [(1, 10), (2, 10), (2, 20)] * 2:
        program = {"options": f"-DA={a}", "headers": {"b.h": f"#define B {b}"}}
        assert gpu.run(source, [[0]], global_size=1, **program)["v"].tolist() == [a + b]


def test_a_refusal_is_retried_after_the_time_that_it_names(relay, relayed, waits):
    relay.script += [
        problem(429, "overloaded", **{"Retry-After": "2"}),
        (503, PAGE | {"Retry-After": "Thu, 01 Jan 1970 00:00:09 GMT"}, "Later"),
    ]
    y = np.ones(1 << 16, np.float32)[::2]

    assert relayed.run(SAXPY, {"a": 2, "x": y, "y": y}, global_size=len(y))["y"].min() == 3
    assert waits == pytest.approx([2, 7], abs=0.11)


def test_retries_end_at_the_deadline(relay, waits):
    relay.script += [problem(503, "device-unavailable", **{"Retry-After": "2"})] * 9

    with fails("device-unavailable"):
        saxpy(clserve.connect(relay.url, retry_for=5))

    assert len(relay.requests) == 3


@pytest.mark.parametrize(
    "answer, code, text",
    [
        (None, "outcome-unknown", "may have run"),
        (problem(424, "outcome-unknown"), "outcome-unknown", "It is"),
        (problem(500, "internal-error", **{"Retry-After": "1"}), "internal-error", "It is"),
        ((503, PAGE, "<title>No\nupstream</title>"), "bad-answer", "503.*upstream"),
        ((502, PAGE, "<h1>Bad gateway</h1>" * 999), "bad-answer", "502.*Bad gateway"),
        ((200, PAGE, "<title>Sign in</title>"), "bad-answer", "200.*Sign in"),
        ((404, {"Content-Type": "application/json"}, "[1]"), "bad-answer", "404"),
        ((301, {"Location": "/there"}, ""), "bad-answer", "redirect to /there"),
        ((200, {"Content-Type": "application/x-safetensors"}, "no tensors"), "bad-answer", "200"),
    ],
)
def test_what_may_have_run_gives_one_plain_error_and_no_retry(relay, relayed, answer, code, text):
    relay.script.append(answer)

    with fails(code, text) as caught:
        saxpy(relayed)

    assert len(relay.requests) == 1
    assert len(str(caught.value)) < 300 and not {"<", "\n"} & set(str(caught.value))
    assert saxpy(relayed)["y"].tolist() == [12, 24, 36]


def test_waiting_for_a_job_outlasts_a_broken_connection(relay, relayed, waits):
    job = relayed.submit(SAXPY, [2, [1], [10]], global_size=1)
    # It may have ended before it was first described.
    job.fields["state"] = "queued"
    relay.script += [None, (502, PAGE, "Bad gateway")]

    assert job.result()["y"].tolist() == [12]
    assert len(waits) == 2


def test_a_wait_outlasts_a_restart_of_minutes_also_at_the_result(relay, relayed, waits):
    job = relayed.submit(SAXPY, [2, [1], [10]], global_size=1)
    job.refresh(wait=100)
    relay.script += [None] * 60 + [problem(503, "replica-unavailable", **{"Retry-After": 20})] * 4

    assert job.result()["y"].tolist() == [12]
    assert sum(waits) > 100


def test_a_submission_whose_answer_is_lost_is_sent_again_with_its_key(relay, relayed, waits):
    relay.script += [None, (502, PAGE, "Bad gateway")]

    job = relayed.submit(SAXPY, {"a": 2, "x": [1], "y": [10]}, global_size=1)

    keys = [each["headers"]["Idempotency-Key"] for each in relay.requests]
    assert len(keys) == 3 and len(set(keys)) == 1
    assert job.result()["y"].tolist() == [12]


def test_an_outage_that_lasts_names_the_job(gpu, relay, waits):
    job = clserve.connect(relay.url, retry_for=3).submit(SAXPY, [2, [1], [10]], global_size=1)
    job.fields["state"] = "queued"
    relay.script += [None] * 4

    with fails("outcome-unknown", job.id) as caught:
        job.result()

    assert gpu.job(caught.value.problem.job).result()["y"].tolist() == [12]


def test_an_answer_that_breaks_off_is_no_result(relay, relayed):
    headers = {"Content-Type": "application/octet-stream", "Content-Length": 8, "X-Hang-Up": 1}

    with relayed.zeros(2) as buffer, fails("outcome-unknown"):
        relay.script.append((200, headers, bytes(4)))
        buffer.read()


def test_a_kept_connection_that_the_server_closed_is_replaced(relay, relayed):
    relay.script.append((200, {"Content-Type": "application/json", "X-Hang-Up": 1}, '{"jobs": []}'))
    relayed.jobs()
    assert relay.has_hung_up.wait(30)

    assert saxpy(relayed)["y"].tolist() == [12, 24, 36]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_opens_its_own_connection(relay, relayed):
    relayed.jobs()
    if not (child := os.fork()):
        try:
            relayed.jobs()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    relayed.jobs()

    first, forked, last = (each["port"] for each in relay.requests)
    assert first == last != forked


def test_an_unreachable_server():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"

        with fails("unreachable", f"Cannot reach http://{address}: Connection refused"):
            clserve.connect(address).devices()


@pytest.mark.parametrize("key", ["wrong-secret", "wrong\nsecret", ""])
@pytest.mark.parametrize("length", [1, 1 << 23])
def test_a_bad_key_is_named_and_not_shown(key, length):
    with fails("unauthorized", "key") as caught:
        clserve.connect(key=key).buffer(np.zeros(length, np.float32))

    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://", "127.0.0.1:x", "u:p@127.0.0.1"])
def test_a_bad_url(url):
    with fails("invalid-request", "URL"):
        clserve.connect(url)


def test_a_proxy_and_its_exceptions(url, relay, monkeypatch):
    monkeypatch.setenv("http_proxy", relay.url.replace("//", "//ann:p%40ss@"))
    saxpy(clserve.connect())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    saxpy(clserve.connect())

    (request,) = relay.requests
    assert request["path"] == f"{url}/v1/executions"
    assert request["headers"]["Proxy-Authorization"] == "Basic YW5uOnBAc3M="


def test_tls_with_a_ca_file_directly_and_through_a_proxy(url, tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out ca.pem -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")

    with Relay(url, tls) as secure, Relay(secure.url) as proxy:
        with fails("unreachable", "certificate.*CLSERVE_CA_FILE"):
            saxpy(clserve.connect(secure.url))
        assert saxpy(clserve.connect(secure.url, ca_file=tmp_path / "ca.pem"))["y"][0] == 12
        monkeypatch.setenv("https_proxy", proxy.url)
        monkeypatch.setenv("CLSERVE_CA_FILE", str(tmp_path / "ca.pem"))
        with clserve.connect(secure.url) as gpu:
            assert saxpy(gpu)["y"][0] == 12

    assert ["Authorization" in each["headers"] for each in proxy.requests] == [False]
