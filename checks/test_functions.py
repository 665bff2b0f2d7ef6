"""Functions on the device, and through Triton's own client."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import CRASH, ROOT, example, npy, ok, problem

TOOLS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "clserve")
GATHER = """kernel void gather(global %s int* table, global int* v) {
  size_t i = get_global_id(0);
  v[i] = table[v[i]]%s;
}"""


def publish(client, name, request, source, **more):
    parts = {"request": ("function.yaml", request), "source": source, **more}
    return ok(client.call("PUT", f"/v1/functions/{name}", files=parts), 201).json()["version"]


def test_a_retuned_version_gives_the_same_product_and_rolls_back(client):
    random = np.random.default_rng(15)
    files = example("matmul.yaml"), example("matmul-tunable.cl")

    def version_of_a_call(m, k, n):
        a, b = (random.standard_normal(shape, np.float32) for shape in ((m, k), (k, n)))
        outputs, answer = client.tensors({}, {"a": a, "b": b}, "/v1/functions/matmul")
        np.testing.assert_allclose(outputs["c"], a.astype(float) @ b, atol=1e-3)
        assert answer["warnings"] == []
        return answer["version"]

    shapes = [(1, 1, 1), (130, 70, 257), (130, 70, 257)]
    assert publish(client, "matmul", *files) == 1
    assert {version_of_a_call(*shape) for shape in shapes} == {1}
    assert publish(client, "matmul", *files, options="-DGROUP=8 -DWORK=4") == 2
    assert {version_of_a_call(*shape) for shape in shapes} == {2}
    client.delete("/v1/functions/matmul/versions/2")
    assert version_of_a_call(64, 64, 64) == 1
    client.delete("/v1/functions/matmul")


def uploaded_bytes(client):
    lines = ok(client.call("GET", "/actuator/prometheus")).text.splitlines()
    uploads = [line for line in lines if line.startswith("clserve_transfer") and "upload" in line]
    return sum(float(line.split()[-1]) for line in uploads)


@pytest.mark.parametrize("source", [GATHER % ("const", ""), GATHER % ("", "++")], ids=["r", "w"])
def test_data_stays_on_the_device_and_comes_back_after_a_crash(client, figure, request, source):
    table = np.random.default_rng(1).integers(0, 1 << 30, 16 << 20, np.int32)
    indices = np.arange(0, len(table), 1 << 14, dtype=np.int32)
    function = "{inputs: {v: {shape: [N]}}, execution: {global: N, outputs: [v]}}"
    publish(client, "gather", function, source, **{"arg.table": ("table.npy", npy(table))})

    def micros_of_a_call():
        outputs, answer = client.tensors({}, {"v": indices}, "/v1/functions/gather")
        np.testing.assert_array_equal(outputs["v"], table[indices])
        return answer["timing"]["totalUs"]

    first = micros_of_a_call()
    before = uploaded_bytes(client)
    later = np.median([micros_of_a_call() for _ in range(9)])
    assert uploaded_bytes(client) - before == 9 * indices.nbytes
    figure(f"a call with 64 MiB of data [{request.node.callspec.id}]: {first} µs, then {later:.0f}")

    # A resident buffer puts the crash into the worker that holds the data.
    buffer = client.create(json={"dtype": "int32", "data": [0]})
    problem(client.run(CRASH, 1, [{"buffer": buffer}]), "kernel-crashed")
    micros_of_a_call()
    client.delete("/v1/functions/gather")


@pytest.mark.triton
def test_tritons_own_client_reads_and_calls_a_function(client):
    publish(client, "saxpy", example("saxpy.yaml"), example("saxpy.cl"))
    command = [
        TOOLS / "triton/bin/python",
        ROOT / "checks/triton_client.py",
        client.url,
        client.key,
    ]
    subprocess.run(command, check=True, timeout=120)
