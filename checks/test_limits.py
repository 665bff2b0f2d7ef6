"""How quickly a server with a heap of 256 MiB refuses, and how its work grows with the input."""

import json
import time

import harness
import pytest
from harness import ADD, ok, problem

pytestmark = pytest.mark.timed
STEP = {"global": 1, "args": [{"buffer": "v"}, 1]}


@pytest.fixture(scope="module")
def client(device_type):
    settings = [f"clserve.device-type={device_type}", "clserve.limits.tenant-share=1"]
    with harness.serving(*settings, heap="256m") as server:
        yield server.client()


def launch(**fields):
    return {"source": ADD, "global": 1, "args": [[1], 2], **fields}


def pipeline(steps):
    return {"source": ADD, "buffers": {"v": [0]}, "steps": steps}


def timed(client, request):
    """The reply, and the least time of three."""
    body, seconds = json.dumps(request).encode(), []
    for _ in range(3):
        started = time.monotonic()
        reply = client.call("POST", "/v1/executions", data=body)
        seconds.append(time.monotonic() - started)
    return reply, min(seconds)


PAST_THE_LIMIT = {
    "source-size": lambda: launch(source=" " * (17 << 20)),
    "json-size": lambda: launch(args=[{"base64": "A" * (65 << 20)}, 2]),
    "text-memory": lambda: pipeline([STEP | {"source": " " * (12 << 20)}] * 5),
    "steps": lambda: pipeline([STEP] * 16_385),
    "headers": lambda: launch(headers={f"{n}.h": "" for n in range(1025)}),
    "buffers": lambda: launch(buffers={f"b{n}": {"bytes": 4} for n in range(1025)}),
    "max-timeout": lambda: launch(timeoutMs=3_600_001),
}
GROWING = {
    "numbers": lambda n: launch(args=[[123_456] * (300_000 * n), 2]),
    "source": lambda n: launch(source=ADD + " " * (1_000_000 * n)),
    "steps": lambda n: pipeline([STEP] * (1000 * n)),
}


@pytest.mark.parametrize("limit", PAST_THE_LIMIT)
def test_input_past_a_limit_is_refused_within_a_second(client, limit, figure):
    reply, seconds = timed(client, PAST_THE_LIMIT[limit]())

    figure(f"refusal past {limit}: {seconds * 1e3:.0f} ms")
    assert f"clserve.limits.{limit}" in problem(reply, "too-large")["detail"]
    assert seconds < 1


@pytest.mark.parametrize("kind", GROWING)
def test_time_grows_no_faster_than_the_input(client, kind, figure):
    (large, slow), (small, quick) = (timed(client, GROWING[kind](n)) for n in (10, 1))

    ok(large), ok(small)
    figure(f"ten times the {kind}: {slow / quick:.1f} times the time")
    assert slow < 15 * quick
