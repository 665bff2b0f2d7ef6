"""Unchanged OpenCL programs, through scripts/remote."""

import json
import re
import shutil

import pytest
from harness import ROOT
from harness.processes import build_c, output


@pytest.fixture(scope="module")
def remote(server):
    # A first listing starts a worker, which on a slow machine outlasts the driver's wait.
    server.client().get("/v1/contexts/devices")
    variables = {"CLSERVE_URL": server.url, "CLSERVE_KEY": "key-a", "no_proxy": "127.0.0.1"}
    # The first may build the driver.
    return lambda *command: output([ROOT / "scripts/remote", *command], variables, seconds=600)


def test_clinfo_shows_the_servers_device(remote, device):
    if not shutil.which("clinfo"):
        pytest.skip("clinfo is not installed")

    shown = remote("clinfo")

    assert re.search(r"Platform Name +clserve\n", shown)
    assert re.search(rf"Device Name +{re.escape(device['name'])}", shown)
    assert not re.search(r"<\w+:\d+:.*error -\d+>", shown)


def test_the_benchmarks_c_program_gets_right_results(remote, device_type, tmp_path, figure):
    program = tmp_path / "workloads"
    build_c(program, *(ROOT / f"benchmark/{name}.c" for name in ("workloads", "device", "support")))

    for workload in ("small", "download", "launches"):
        # It fails if its results are wrong.
        median_us = json.loads(remote(program, device_type, 0.1, workload))["median_us"]
        figure(f"through the OpenCL driver, {workload}: {median_us:.0f} µs")
