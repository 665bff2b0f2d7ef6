"""The examples, against references computed with NumPy."""

import importlib.util
import io
import json
from collections import deque

import numpy as np
import pytest
from harness import ROOT, example, npy, ok
from PIL import Image

RANDOM = np.random.default_rng(3)


def module(name):
    spec = importlib.util.spec_from_file_location(name, ROOT / "examples" / f"{name}.py")
    loaded = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


def pipeline(client, name, request):
    fields = {"source": example(f"{name}.cl"), "request": json.dumps(request)}
    answer = ok(client.form(fields, {})).json()
    assert answer["warnings"] == []
    return answer


def test_the_python_client(client, monkeypatch, capsys):
    monkeypatch.setenv("CLSERVE_KEY", client.key)

    module("client").main(client.url)

    assert capsys.readouterr().out == "[1. 3. 5. 7.]\n"


def test_the_python_clients_run_takes_a_request_and_arrays(client, monkeypatch):
    monkeypatch.setenv("CLSERVE_KEY", client.key)
    run, x = module("client").run, np.arange(6, dtype=np.float32).reshape(2, 3).T
    request = {"source": example("saxpy.cl"), "global": 6, "args": {"a": 2}, "timeoutMs": 60_000}

    assert run(client.url, request, {"x": x, "y": x})["y"].tolist() == (3 * x).tolist()
    one = np.array(1, np.float32)
    assert run(client.url, request | {"global": 1}, {"x": one, "y": one})["y"].tolist() == [3]
    with pytest.raises(RuntimeError, match="'y'"):
        run(client.url, request, {"x": x})


def test_matmul_of_sizes_that_fill_no_tile(client):
    a, b = RANDOM.random((33, 70), np.float32), RANDOM.random((70, 21), np.float32)
    args = [33, 21, 70, a.tolist(), b.tolist(), {"shape": [33, 21]}]

    assert np.allclose(client.data(example("matmul.cl"), [32, 48], args)["c"], a @ b, rtol=1e-5)


def test_reduce(client):
    x = RANDOM.integers(0, 100, 5000)
    args = [x.size, x.tolist(), {"length": 64}, {"length": 4}]

    assert sum(client.data(example("reduce.cl"), 256, args, local=64)["sums"]) == x.sum()


def test_blur(client):
    file = (ROOT / "examples/shapes.png").read_bytes()
    fields = {"source": example("blur.cl"), "arg.radius": 2}
    fields["global"] = "shape(picture, 1), shape(picture, 0)"
    fields["arg.blurred"] = '{"shape": ["shape(picture, 0)", "shape(picture, 1)", 4]}'

    reply = ok(client.form(fields, {"arg.picture": file}, "image/png"))

    pixels = np.pad(Image.open(io.BytesIO(file)).convert("RGBA"), [(2, 2), (2, 2), (0, 0)], "edge")
    want = np.lib.stride_tricks.sliding_window_view(pixels, (5, 5), (0, 1)).mean((-1, -2))
    assert np.abs(np.asarray(Image.open(io.BytesIO(reply.content))) - want).max() <= 0.51
    assert "Clserve-Warning" not in reply.headers


def test_heat(client):
    request = json.loads(example("heat.json"))
    u = np.array(request["buffers"]["u"], float)
    for _ in range(200):
        u += 0.01 * np.diff(np.pad(u, 1, "edge"), 2)

    assert np.allclose(pipeline(client, "heat", request)["outputs"]["u"]["data"], u, rtol=1e-4)


@pytest.mark.parametrize("nodes", [None, 500])
def test_bfs(client, nodes):
    request = json.loads(example("bfs.json"))
    buffers = request["buffers"]
    if nodes:
        buffers["first"] = list(range(0, 2 * nodes + 1, 2))
        buffers["targets"] = RANDOM.integers(0, nodes, 2 * nodes).tolist()
        buffers["distance"] = [0] + [-1] * (nodes - 1)
    want, queue = list(buffers["distance"]), deque([0])
    while queue:
        node = queue.popleft()
        for target in buffers["targets"][buffers["first"][node] : buffers["first"][node + 1]]:
            if want[target] < 0:
                want[target] = want[node] + 1
                queue.append(target)

    answer = pipeline(client, "bfs", request)

    assert answer["outputs"]["distance"]["data"] == want
    assert answer["rounds"] == max(want) + 1


def on_arrays(client, name, **arrays):
    """The one output of an example whose request holds no data."""
    fields = {"source": example(f"{name}.cl"), "request": example(f"{name}.json")}
    files = {f"arg.{key}": npy(array) for key, array in arrays.items()}
    reply = ok(client.form(fields, files, "application/x-npy"))
    assert len(fields["request"]) < 2000 and "Clserve-Warning" not in reply.headers
    return np.load(io.BytesIO(reply.content))


@pytest.mark.parametrize("n", [2, 777, 4096, pytest.param(1 << 24, marks=pytest.mark.gpu)])
def test_sort(client, n):
    keys = RANDOM.integers(0, 1 << 32, n, np.uint32)

    assert np.array_equal(on_arrays(client, "sort", keys=keys), np.sort(keys))


@pytest.mark.parametrize("n", [1, 2, 65, 300])
def test_gauss(client, n):
    a, x = RANDOM.standard_normal((n, n), np.float32), RANDOM.standard_normal(n, np.float32)
    a[0, 0] = n == 1

    assert np.allclose(on_arrays(client, "gauss", a=a, b=a @ x), x, atol=1e-2)


def test_stencil(client):
    plate = RANDOM.random((21, 34), np.float32)
    u = plate.astype(float)
    for _ in range(25):
        u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4

    assert np.allclose(on_arrays(client, "stencil", plate=plate), u, atol=1e-5)


def test_nbody(client, monkeypatch):
    monkeypatch.setenv("CLSERVE_KEY", client.key)
    nbody = module("nbody")
    start = RANDOM.uniform(0.1, 1, (32, 4)).astype(np.float32)
    at, speed = start[:, :3].astype(float), np.zeros((32, 3))
    for _ in range(2 * nbody.STEPS_PER_FRAME):
        toward = at[None] - at[:, None]
        strength = start[:, 3] / ((toward**2).sum(-1) + 0.01) ** 1.5
        speed += nbody.DT * (toward * strength[..., None]).sum(1)
        at += nbody.DT * speed

    frames = list(nbody.simulate(client.url, start, np.zeros_like(start), frames=2))

    assert np.abs(at - start[:, :3]).max() > 0.01
    assert np.allclose(frames[-1][:, :3], at, atol=1e-5)
    assert client.get("/v1/buffers")["buffers"] == []
