"""What stopping, pausing and killing a long pipeline ask of a driver."""

import contextlib
import time

import numpy as np
import pytest
from harness import ADD, npy, ok, problem

FOR_LONG = {"repeat": 10**12, "timeoutMs": 600_000}
# Chaotic, so that a round too many or too few never fades.
LATTICE = """kernel void next(global const float* u, global float* v, int t) {
  size_t i = get_global_id(0), n = get_global_size(0);
  float x = 0.9f * u[i] + 0.1f * u[(i + 1) % n];
  v[i] = (3.9f + 0.01f * (t % 7)) * x * (1 - x);
}"""
BURN = """kernel void burn(global float* v, int rounds) {
  float x = v[0];
  for (int i = 0; i < rounds; i++) x = x * 0.999f + 0.5f;
  v[0] = x;
}"""


@pytest.fixture
def resident(client):
    """Makes buffers on one device, and deletes them afterwards."""
    ids = []

    def create(array):
        ids.append(client.create(data=npy(array), params={"device": ids[:1]}))
        return {"buffer": ids[-1]}

    yield create
    for each in ids:
        client.delete(f"/v1/buffers/{each}")


def data_path(buffer):
    return f"/v1/buffers/{buffer['buffer']}/data"


def read(client, buffer, dtype=np.int32):
    return np.frombuffer(ok(client.call("GET", data_path(buffer))).content, dtype)


@contextlib.contextmanager
def running(client, request):
    job = client.start_job(request | FOR_LONG)
    try:
        yield job
    finally:
        client.delete(job)


def test_a_simulation_in_parts_gives_exactly_the_values_of_one_that_ran_through(client, resident):
    first = np.random.default_rng(3).random(256, np.float32)
    parts, whole = resident(first), resident(first)

    def simulation(u, begin, end, **fields):
        launch = {"global": "len(u)", "args": [{"buffer": "u"}, {"buffer": "v"}, "t"]}
        loop = {"for": "t", "from": begin, "to": end, "steps": [launch, {"swap": ["u", "v"]}]}
        request = {"source": LATTICE, "buffers": {"u": u, "v": {"length": len(first)}}}
        return request | {"steps": [loop], "outputs": ["u"], "timeoutMs": 600_000} | fields

    def run(request):
        return client.call("POST", "/v1/executions", json=request)

    far = 2**31 - 1
    stopped = client.stop_job(client.start_job(simulation(parts, 0, far)))
    t = stopped["rounds"]
    _, timed = client.tensors(simulation(parts, t, far, timeoutMs=100, onTimeout="stop"), {})
    t += timed["rounds"]
    cancelled = client.start_job(simulation(parts, t, far))
    client.delete(cancelled)
    t += client.get(cancelled, params={"waitMs": 200_000})["progress"]["done"] // 2
    last = ok(run(simulation(parts, t, t + 101))).json()

    assert stopped["stopped"] and timed["stopped"] and "stopped" not in last
    assert last["outputs"] == ok(run(simulation(whole, 0, t + 101))).json()["outputs"]
    assert len(set(last["outputs"]["u"]["data"])) > len(first) // 2


def other_operations(client, other):
    """Each kind of operation on a buffer, with its check."""

    def write():
        data, headers = np.int32([5] * 4).tobytes(), {"Content-Type": "application/octet-stream"}
        ok(client.call("PUT", data_path(other), data=data, headers=headers), 204)

    def execute():
        client.data(ADD, 4, [other, 2])

    def read_back():
        assert read(client, other).tolist() == [7] * 4

    def create_and_delete():
        created = client.create(json={"bytes": 16}, params={"device": other["buffer"]})
        client.delete(f"/v1/buffers/{created}")

    return [write, execute, read_back, create_and_delete]


def test_other_buffers_are_served_during_a_long_job(client, resident):
    counter, other = resident(np.int32([0])), resident(np.zeros(4, np.int32))

    with running(client, {"source": ADD, "global": 1, "args": [counter, 1]}) as job:
        for operation in other_operations(client, other) * 3:
            operation()
        rounds = client.stop_job(job)["rounds"]

    assert read(client, counter).tolist() == [rounds]


@pytest.mark.timed
@pytest.mark.parametrize("launch_ms", [0.01, 0.15, 5, 200])
def test_they_wait_for_one_launch_and_100_ms_at_most(client, resident, launch_ms, figure):
    state, other = resident(np.float32([0])), resident(np.zeros(4, np.int32))
    operations = other_operations(client, other)
    for operation in operations:
        operation()
    times = [ok(client.run(BURN, 1, [state, 10**6])).json()["timing"]["kernelUs"] for _ in range(5)]
    rounds = round(launch_ms * 10**9 / min(times))

    waits = []
    with running(client, {"source": BURN, "global": 1, "args": [state, rounds]}):
        for operation in operations * 5:
            begin = time.perf_counter()
            operation()
            waits.append((time.perf_counter() - begin) * 1000)

    median = np.median(waits)
    figure(f"beside launches of {launch_ms} ms: median {median:.0f} ms, most {max(waits):.0f} ms")
    slowest = operations[np.argmax(waits) % len(operations)].__name__
    assert max(waits) <= launch_ms + 100, f"{slowest}, among {np.round(waits)}"


HANG_AT = "kernel void k(volatile global int* v, int t) { while (t == 3000 && v[0] == 0) {} }"


def hang_at(t):
    """It leaves the device no compute unit."""
    return {"global": 1 << 20, "args": [{"buffer": "v"}, t]}


# A GPU's driver can make the rescue wait for what is queued behind the launch.
@pytest.mark.parametrize(
    "step",
    [
        hang_at(3000),
        pytest.param({"for": "t", "to": 10**6, "steps": [hang_at("t")]}, marks=pytest.mark.gpu),
        pytest.param({"while": "v", "steps": [hang_at(3000)]}, marks=pytest.mark.gpu),
    ],
    ids=["alone", "for", "while"],
)
def test_unrelated_buffers_survive_the_kill_of_an_endless_kernel(client, resident, device, step):
    # The second has no guard zone, and the last is saved in two pieces.
    sizes = [16, min(device["properties"]["max_constant_buffer_size"], 8 << 20), 65 << 20]
    arrays = [np.arange(size // 4, dtype=np.int32) for size in sizes]
    unrelated = [resident(array) for array in arrays]
    for buffer in unrelated:
        client.data(ADD, 1, [buffer, 1])
        assert not client.get(f"/v1/buffers/{buffer['buffer']}")["restorable"]
    spun = resident(np.int32([0]))

    request = {"source": HANG_AT, "buffers": {"v": spun}, "steps": [step], "timeoutMs": 300}
    problem(client.call("POST", "/v1/executions", json=request), "kernel-timeout")

    problem(client.call("GET", data_path(spun)), "buffer-lost")
    for buffer, array in zip(unrelated, arrays, strict=True):
        array[0] += 1
        assert np.array_equal(read(client, buffer), array)


def test_a_buffer_that_an_endless_kernel_only_reads_survives_its_kill(client, resident):
    source = "kernel void k(global const int* a, volatile global int* v) { while (v[0] < a[0]) {} }"
    read_only = resident(np.zeros(1 << 16, np.int32))
    client.data(ADD, 1 << 16, [read_only, 1])
    assert client.data(source, 1, [read_only, [7]]) == {"v": [7]}

    problem(client.run(source, 1, [read_only, [0]], timeoutMs=300), "kernel-timeout")

    assert read(client, read_only).tolist() == [1] * (1 << 16)
