"""What only a GPU can show: its speed, its size, and its being the default."""

import subprocess
import time
from statistics import median

import harness
import numpy as np
import pytest
from harness import ADD, example, ok, problem
from harness.processes import build_c

pytestmark = pytest.mark.gpu
GIB = 1 << 30
BURN = """kernel void burn(global const float* from, global float* to, float rounds) {
  float x = from[get_global_id(0)];
  for (int i = 0; i < (int)rounds; i++) x = x * 0.999f + 0.5f;
  to[get_global_id(0)] = x;
}"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Runs the plain host program, and returns its microseconds."""
    program = tmp_path_factory.mktemp("host") / "host"
    build_c(program, harness.ROOT / "checks/host.c", harness.ROOT / "benchmark/support.c")
    return lambda *arguments: float(subprocess.check_output([program, *map(str, arguments)]))


def test_a_request_without_a_device_runs_on_the_gpu(client, figure):
    answer = ok(client.run(ADD, 1, [[1], 2])).json()

    assert answer["device"].startswith("gpu-")
    assert answer["outputs"]["v"]["data"] == [3]
    figure(client.call("GET", "/v1/devices", headers={"Accept": "text/plain"}).text.rstrip())


def test_a_large_matrix_product_matches_numpy(client, figure):
    n = 4096
    a, b = np.random.default_rng(1).standard_normal((2, n, n), np.float32)
    args = {"m": n, "n": n, "k": n, "c": {"shape": [n, n]}}
    request = {"source": example("matmul.cl"), "global": [n, n], "args": args}

    outputs, answer = client.tensors(request, {"a": a, "b": b})

    error = np.abs(outputs["c"] - a.astype(np.float64) @ b.astype(np.float64)).max()
    figure(f"4096^2 matrix product: largest error {error:.1e}, {answer['timing']}")
    assert error < 5e-3 and answer["warnings"] == []


def test_transfers_reach_nine_tenths_of_a_host_programs_speed(client, host, figure):
    v = np.arange(64 << 20, dtype=np.int32)
    request = {"source": ADD, "global": v.size, "args": {"n": 1}}
    timings = []
    for _ in range(6):
        outputs, answer = client.tensors(request, {"v": v})
        assert np.array_equal(outputs["v"], v + 1)
        timings.append(answer["timing"])

    up, down = (
        v.nbytes / 1e3 / median(timing[phase] for timing in timings[1:])
        for phase in ("uploadUs", "downloadUs")
    )
    best = [round(v.nbytes / 1e3 / host(BURN, v.size, 0, mode), 1) for mode in (0, -1)]
    figure(f"256 MiB: up {up:.1f} GB/s, down {down:.1f} GB/s; host program {best}")
    assert up >= 0.9 * best[0] and down >= 0.9 * best[1]


def test_kernel_time_agrees_with_a_host_program(client, host, figure):
    size, rounds = 1 << 22, 1 << 20
    args = [{"length": size}, {"length": size}, rounds]

    runs = [ok(client.run(BURN, size, args, outputs=[])).json() for _ in range(9)]

    ours, plain = median(run["timing"]["kernelUs"] for run in runs), host(BURN, size, rounds, 1)
    figure(f"long kernel: kernelUs {ours}, host program {plain:.0f} ({ours / plain - 1:+.2%})")
    assert abs(ours / plain - 1) <= 0.03


def test_a_pipeline_costs_little_more_than_a_host_program(client, host, figure):
    size, source = 1024, example("heat.cl")
    steps = [
        {"global": size, "args": [{"buffer": one}, {"buffer": other}, 0.25]}
        for one, other in ("uv", "vu")
    ]
    buffers = {"u": [1] + [0] * (size - 1), "v": {"length": size}}
    request = {"source": source, "buffers": buffers, "steps": steps}

    def micros(repeat):
        started = time.perf_counter()
        fields = {"outputs": ["u"], "repeat": repeat}
        reply = client.call("POST", "/v1/executions", json=request | fields)
        taken = (time.perf_counter() - started) * 1e6
        assert sum(ok(reply).json()["outputs"]["u"]["data"]) == pytest.approx(1, rel=1e-3)
        return taken

    cold = median(micros(5000) for _ in range(9))
    for _ in range(2000):  # The server's JIT compiles the request's path.
        micros(1)
    ours, plain = median(micros(5000) for _ in range(9)), host(source, size, 0.25, 10_000)

    figure(
        f"10,000 launches: {ours:.0f} us at the client ({cold:.0f} us before the warm-up), "
        f"host {plain:.0f} us, {ours / plain:.2f}x"
    )
    assert ours <= 1.2 * plain


def test_six_gib_go_up_change_and_come_back(client, figure):
    v = np.arange(6 * GIB // 4, dtype=np.int32)
    started = time.monotonic()
    buffer = client.create(data=memoryview(v).cast("B"))
    uploaded = time.monotonic()

    assert client.data(ADD, v.size, [{"buffer": buffer}, 7]) == {}

    at = 0
    with ok(client.call("GET", f"/v1/buffers/{buffer}/data", stream=True)) as reply:
        while piece := reply.raw.read(64 << 20):
            got = np.frombuffer(piece, np.int32)
            assert np.array_equal(got, v[at : at + got.size] + 7)
            at += got.size
    assert at == v.size
    client.delete(f"/v1/buffers/{buffer}")
    back = time.monotonic() - uploaded
    figure(f"6 GiB, heap 512 MiB: up {uploaded - started:.1f} s, back and compared {back:.1f} s")


@pytest.mark.parametrize("quota", [[], ["clserve.limits.resident-size=10TB"]])
def test_a_full_device_refuses_and_loses_nothing(quota, figure):
    with harness.serving("clserve.limits.tenant-share=1", *quota) as server:
        client = server.client()
        first = client.create(json={"dtype": "int32", "data": [1, 2]})
        client.data(ADD, 2, [{"buffer": first}, 1])
        filling = []
        create = {"json": {"bytes": 2 * GIB}, "params": {"device": first}}
        while (reply := client.call("POST", "/v1/buffers", **create)).ok:
            filling.append(reply.json()["id"])

        detail = problem(reply, "quota-exceeded")["detail"]
        figure(f"full after {2 * len(filling)} GiB, with {quota or 'the default quota'}: {detail}")
        client.data(ADD, 2, [{"buffer": first}, 1])
        assert client.get(f"/v1/buffers/{first}/data", headers={"Accept": "application/json"})[
            "data"
        ] == [3, 4]
        assert len(client.get("/v1/buffers")["buffers"]) == len(filling) + 1
        client.delete(f"/v1/buffers/{filling[0]}")
        ok(client.call("POST", "/v1/buffers", **create), 201)
