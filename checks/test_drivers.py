"""What depends on the driver's compiler and runtime, and so must hold on each."""

import base64
import json
import struct
import time
from pathlib import Path

import numpy as np
import pytest
from harness import ADD, CRASH, ENDLESS, example, ok, problem, until
from harness.processes import cpu_seconds


def encoded(data):
    return {"base64": base64.b64encode(data).decode()}


@pytest.fixture
def endless_size(device):
    """llvmpipe ends each work-item's loop, so there it takes many."""
    return 2**30 if "llvmpipe" in device["name"] else 1


def test_a_crash_and_a_timeout_fail_only_themselves(client, endless_size, figure):
    for source, size, limit, code in (
        (CRASH, 1, 60_000, "kernel-crashed"),
        (ENDLESS, endless_size, 2000, "kernel-timeout"),
    ):
        ok(client.run(source, 0, [[0]]))
        client.settle()
        problem(client.run(source, size, [[0]], timeoutMs=limit), code)
        started = time.monotonic()
        assert client.data(ADD, 1, [[1], 2]) == {"v": [3]}
        figure(f"next call after {code}: {(time.monotonic() - started) * 1e3:.0f} ms")


def test_cancelling_frees_the_device(client, endless_size, figure):
    reply = client.run(ENDLESS, endless_size, [[0]], headers={"Prefer": "respond-async"})
    job = ok(reply, 202).json()["id"]
    until(lambda: client.get(f"/v1/jobs/{job}")["state"] == "running")
    workers = client.get("/actuator/pool")["workers"]
    (pid,) = (worker["pid"] for worker in workers if worker["state"] == "busy")
    inside_the_kernel = cpu_seconds(pid) + 1.5
    until(lambda: cpu_seconds(pid) > inside_the_kernel)
    assert client.data(ADD, 1, [[1], 2]) == {"v": [3]}

    started = time.monotonic()
    client.delete(f"/v1/jobs/{job}")
    until(lambda: not Path(f"/proc/{pid}").exists())

    figure(f"cancel, until the worker's process is gone: {time.monotonic() - started:.2f} s")
    assert client.get(f"/v1/jobs/{job}")["state"] == "cancelled"


def test_typedefs_enums_and_structs_resolve(client, device):
    real = "double" if "cl_khr_fp64" in device["extensions"] else "float"
    source = """
    typedef REAL real; typedef real again; typedef float3 point; typedef signed char tiny;
    typedef enum { BACK = -1, ON = 1 } Way; typedef global const ushort* Shorts;
    typedef struct { char tag; REAL weight; } Item; struct Hidden;
    kernel void k(global again* o, global const point* p, tiny t, Way way, Shorts shorts, Item item,
                  global struct Hidden* hidden, constant void* bytes) {
      o[0] = 0.1; o[1] = p[1].z; o[2] = t; o[3] = way; o[4] = shorts[1]; o[5] = item.weight;
      o[6] = hidden == 0; o[7] = ((constant uchar*)bytes)[2];
    }
    #define again float"""
    item = encoded(struct.pack(f"b{real[0]}", 1, 2.5))
    args = [{"length": 8}, [[1, 2, 3], [4, 5, 6]], -7, -1, [1, 65535], item, None, encoded(b"abc")]

    got = client.data(source, 1, args, options=f"-D REAL={real}")

    assert got == {"o": [0.1, 6, -7, -1, 65535, 2.5, 1, 99]}


def test_scalars_vectors_and_half_buffers(client):
    source = """kernel void k(global long* o, global half* h, char a, ushort b, ulong c, int3 d,
                             uchar16 e) {
      o[0] = a; o[1] = b; o[2] = c; o[3] = d.z; o[4] = e.sf;
      vstore_half(vload_half(0, h) * 2, 1, h);
    }"""
    args = [{"length": 5}, [1.5, 0], -3, 65535, 2**63 - 1, [1, 2, 3], list(range(16))]

    assert client.data(source, 1, args) == {"o": [-3, 65535, str(2**63 - 1), 3, 15], "h": [1.5, 3]}


def test_diagnostics_name_the_users_files_and_lines(client):
    headers = {"lib/a.h": '#include "b.h"\n', "lib/b.h": "\n\nint broken() { return nope; }\n"}
    source = '#include "lib/a.h"\n#define M(x) x + nada\nkernel void k() {\n  int i = M(1);\n}'
    reply = client.call(
        "POST", "/v1/programs", json={"source": source, "headers": headers, "options": "-DX=1"}
    )

    failure = problem(reply, "build-failed")

    errors = {(d["file"], d["line"]) for d in failure["diagnostics"] if d["severity"] == "error"}
    assert errors == {("lib/b.h", 3), ("source", 4)}, failure["log"]
    assert "worker-" not in reply.text and "headers-" not in reply.text


def test_a_changed_header_is_never_stale(client):
    source = '#include "n.h"\nkernel void k(global int* o) { o[0] = N; }'
    for n in (1, 2):
        request = {"source": source, "headers": {"n.h": f"#define N {n}"}, "global": 1}
        reply = client.call("POST", "/v1/executions", json=request | {"args": [[0]]})
        assert ok(reply).json()["outputs"]["o"]["data"] == [n]


def test_printf_text_comes_with_its_execution(client):
    source = 'kernel void say(int n) { printf("n=%d\\n", n); }'

    assert [ok(client.run(source, 1, [n])).json()["stdout"] for n in (1, 2)] == ["n=1\n", "n=2\n"]


def test_a_write_just_past_the_end_warns(client):
    answer = ok(client.run(example("saxpy.cl"), 4, [2, [1, 2, 3], [1, 2, 3]])).json()

    assert "past the end of 'y'" in answer["warnings"][0]


def test_the_largest_work_group_and_constant_buffer_run(client, device):
    limits = device["properties"]
    group, most = limits["max_work_group_size"], min(limits["max_constant_buffer_size"], 16 << 20)
    source = "kernel void k(constant uchar* c, global int* o, int at) { o[0] = c[at]; }"

    got = client.data(source, group, [encoded(bytes(most - 1) + b"*"), [0], most - 1], local=group)

    assert got == {"o": [42]}


@pytest.mark.parametrize(
    ("kind", "shape", "at"),
    [
        ("image1d_t", (5, 4), "3"),
        ("image1d_array_t", (2, 5, 4), "(int2)(3, 1)"),
        ("image2d_t", (2, 5, 4), "(int2)(3, 1)"),
        ("image2d_array_t", (3, 2, 5, 4), "(int4)(3, 1, 2, 0)"),
        ("image3d_t", (3, 2, 5, 4), "(int4)(3, 1, 2, 0)"),
    ],
)
def test_every_kind_of_image_is_read_at_the_right_place(client, kind, shape, at):
    pixels = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    source = f"""kernel void k(read_only {kind} image, sampler_t s, global float4* o) {{
      o[0] = read_imagef(image, s, {at});
    }}"""

    got = client.data(source, 1, [pixels.tolist(), {}, {"length": 1}])

    assert got == {"o": [pixels[(2, 1, 3)[4 - len(shape) :]].tolist()]}


def test_names_of_built_in_functions_stay_as_written(client):
    source = """kernel void normalize(global float* distance, float length, float _cl_own) {
      distance[0] = distance[0] / length + _cl_own;
    }"""
    args = {"distance": [6], "length": 2, "_cl_own": 1}

    assert client.data(source, 1, args, kernel="normalize") == {"distance": [4]}
    broken = client.run("kernel void k(int step) { int step; }", 1, [1])
    assert "'step'" in problem(broken, "build-failed")["detail"]


def test_rows_of_an_array_parameter_are_not_read_as_another_type(client):
    source = "kernel void k(global const float m[][2], global float* o) { o[0] = m[1][0]; }"
    rows = [[1, 2], [3, 4]]

    assert client.data(source, 1, [{"data": rows, "dtype": "float32"}, [0]]) == {"o": [3]}
    doubles = client.run(source, 1, [{"data": rows, "dtype": "float64"}, [0]])
    assert "float64" in problem(doubles, "invalid-argument")["detail"]


@pytest.mark.parametrize("action", ["build", "link"])
def test_a_remote_context_runs_its_program(client, action):
    def post(path, status=200, **body):
        return ok(client.call("POST", f"/v1/contexts{path}", **body), status)

    commands = [
        {"op": "kernel", "id": 2, "program": 1, "name": "answer"},
        {"op": "buffer", "id": 3, "bytes": 4},
        {"op": "launch", "kernel": 2, "global": [1], "args": [{"index": 0, "memory": 3}]},
        {"op": "read", "buffer": 3, "bytes": 4},
    ]
    batch = json.dumps({"sequence": 1, "commands": commands}).encode()
    units = [{"source": "kernel void answer(global int* v) { v[0] = N; }", "options": "-DN=42"}]
    context = "/" + post("", 201, json={"version": 1}).json()["id"]

    built = post(f"{context}/programs", json={"action": action, "id": 1, "units": units}).json()
    answer = post(f"{context}/batches", data=struct.pack("<Q", len(batch)) + batch).content
    client.delete(f"/v1/contexts{context}")

    assert built["status"] == 0, built["log"]
    assert answer == struct.pack("<Q2si", 2, b"{}", 42)
