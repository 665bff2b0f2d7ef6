"""Tunes the example's matrix product with faulty variants mixed in, and confirms the winner."""

import csv
import itertools
import json
import time
from statistics import median

import numpy as np
import pytest
from harness import ROOT, example, npy, ok

from benchmark.record_gemm import valid_points

PLAIN = """kernel void matmul(int m, int n, int k, global const float* a, global const float* b,
                   global float* c) {
  size_t column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int i = 0; i < k; i++) sum += a[row * k + i] * b[(size_t)i * n + column];
  c[row * n + column] = sum;
}"""
PLANTED = """
#if FAULT == 1
  k /= 16;
#elif FAULT == 2
  c[1L << 36] = 1;
#elif FAULT == 3
  no such thing
#endif
"""
FAULTS = {1: "wrong", 2: "kernel-crashed", 3: "build-failed"}
FAULTY = example("matmul-tunable.cl").replace("  float sums[", PLANTED + "  float sums[")


class Product:
    """Two random matrices of one size, and the example's sweep."""

    def __init__(self, client, n):
        self.client = client
        self.a, self.b = np.random.default_rng(9).standard_normal((2, n, n), np.float32)
        self.c = (self.a.astype(np.float64) @ self.b.astype(np.float64)).astype(np.float32)
        self.request = json.loads(example("matmul-sweep.json"))
        self.args = self.request["execution"]["args"]

    def sweep(self, source, request, expect=True):
        parts = {"source": source, "request": json.dumps(request)}
        parts |= {"arg.a": npy(self.a), "arg.b": npy(self.b)}
        parts |= {"expect.c": npy(self.c)} if expect else {}
        return ok(self.client.call("POST", "/v1/sweeps", files=parts)).json()

    def tune(self, axes):
        """Sweeps a cross product, with the faulty variants in its middle."""
        defines = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
        middle = len(defines) // 2
        defines[middle:middle] = [{"GROUP": 8, "WORK": 4, "FAULT": fault} for fault in FAULTS]
        variants = [{"defines": each} for each in defines]

        report = self.sweep(FAULTY, {"execution": self.request["execution"], "variants": variants})

        rows = sorted(report["results"], key=lambda row: row["index"])
        outcomes = [row["error"]["code"] if row["error"] else row["status"] for row in rows]
        assert outcomes == [FAULTS.get(each.get("FAULT"), "ok") for each in defines], rows
        assert report["reference"] == "expect" and report["warnings"] == []
        fastest = min(microseconds(row) for row in rows if row["status"] == "ok")
        assert report["best"]["status"] == "ok" and microseconds(report["best"]) == fastest
        return report

    def confirm(self, winner, runs):
        """The median time of plain executions of a variant, each checked against NumPy."""
        defines = winner["variant"]["defines"]
        side = -(-len(self.a) // (defines["WORK"] * defines["GROUP"])) * defines["GROUP"]
        request = {"program": winner["program"], "global": [side, side], "args": self.args}
        times = []
        for _ in range(runs):
            outputs, answer = self.client.tensors(request, {"a": self.a, "b": self.b})
            assert np.abs(outputs["c"] - self.c).max() < 5e-3
            times.append(answer["timing"]["kernelUs"])
        return median(times)

    def best_time(self, source, vary):
        execution = {"global": list(self.c.shape), "args": self.args}
        return microseconds(self.sweep(source, {"execution": execution, "vary": vary})["best"])


def microseconds(row):
    return row["kernelUs"]["median"]


def test_a_small_sweep_picks_a_correct_winner(client):
    product = Product(client, 70)

    report = product.tune({"GROUP": [4], "WORK": [1, 2]})

    assert product.confirm(report["best"], runs=1) > 0


def test_the_examples_sweep_is_verified_against_its_unvaried_kernel(client):
    product = Product(client, 32)
    request = product.request | {"vary": {"defines": {"WORK": [2]}}}

    report = product.sweep(example("matmul-tunable.cl"), request, expect=False)

    assert (report["reference"], report["best"]["index"]) == ("execution", 0)
    assert product.best_time(PLAIN, {"local": [[16, 16]]}) > 0


def test_the_examples_search_finds_a_winner_that_runs_by_itself(client, device_type, figure):
    n, variants = (2048, 100) if device_type == "gpu" else (256, 1)
    product = Product(client, n)
    request = json.loads(example("gemm-search.json"))
    request["search"]["maxVariants"] = variants

    report = product.sweep(example("gemm.cl"), request | {"runs": 3})

    assert report["space"] == {"points": 5184, "valid": 2184, "tried": variants}
    assert {row["status"] for row in report["results"]} == {"ok"}, report
    winner = request["execution"] | report["best"]["execution"] | {"source": example("gemm.cl")}
    outputs, _ = client.tensors(winner, {"a": product.a, "b": product.b})
    assert np.abs(outputs["c"] - product.c).max() < 5e-3
    figure(
        f"guided search of {variants} variants of gemm.cl at {n}^2 in "
        f"{report['totalUs'] / 1e6:.1f} s: {winner['options']} wins with "
        f"{microseconds(report['best']):.0f} us"
    )


def test_the_recording_has_each_valid_point_of_the_examples_search():
    rows = csv.DictReader((ROOT / "benchmark/gemm-h100.csv").read_text().splitlines())
    recorded = [tuple(map(int, list(row.values())[:-1])) for row in rows]

    assert sorted(recorded) == sorted(tuple(point.values()) for point in valid_points(2048))


@pytest.mark.gpu
def test_a_separate_benchmark_confirms_the_winner_of_a_large_sweep(client, figure):
    product = Product(client, 2048)

    started = time.monotonic()
    report = product.tune(product.request["vary"]["defines"])
    seconds = time.monotonic() - started

    winner, best = report["best"], microseconds(report["best"])
    wrong = next(microseconds(row) for row in report["results"] if row["status"] == "wrong")
    separate = product.confirm(winner, runs=21)
    plain = product.best_time(PLAIN, {"local": [[16, 16], [32, 8], [64, 4]]})
    tiled = product.best_time(example("matmul.cl"), {})
    figure(
        f"sweep of {len(report['results'])} variants of the 2048^2 product in {seconds:.1f} s: "
        f"{winner['variant']['defines']} wins with {best:.0f} us, "
        f"separately {separate:.0f} us ({separate / best - 1:+.1%}); "
        f"{plain / best:.1f}x the plain kernel ({plain:.0f} us), "
        f"{tiled / best:.1f}x matmul.cl ({tiled:.0f} us); the wrong one took {wrong:.0f} us"
    )
    assert len(report["results"]) >= 30 and winner["device"].startswith("gpu-")
    assert abs(separate / best - 1) <= 0.05
    assert wrong < best < plain
