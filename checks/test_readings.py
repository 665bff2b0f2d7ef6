"""What the packaged server tells operators about its device, against nvidia-smi on a GPU."""

import re
import shutil
import statistics
import subprocess
import time

import pytest
from harness import ADD, ok, until

MIB = 1 << 20
HELD_BYTES = 4 << 30
HEAT = """
kernel void heat(volatile global float* v) {
  float x = get_global_id(0);
  while (v[0] == 0)
    for (int i = 0; i < 4096; i++) x = fma(x, 0.999f, 1.5f);
  v[1] = x;
}"""

# By nvidia-smi's name: our metric, its state, our field, our units in one of theirs, tolerance.
READINGS = {
    "utilization.gpu": ("utilization_ratio", None, "utilizationRatio", 0.01, 5),
    "memory.total": ("memory_bytes", "total", "memoryTotalBytes", MIB, 2),
    "memory.used": ("memory_bytes", "used", "memoryUsedBytes", MIB, 64),
    "memory.free": ("memory_bytes", "free", "memoryFreeBytes", MIB, 64),
    "temperature.gpu": ("temperature_celsius", None, "temperatureCelsius", 1, 3),
    "power.draw": ("power_watts", None, "powerWatts", 1, 25),
}


def scrape(client, device):
    """The labels and value of each of a device's samples, by name and state."""
    samples = {}
    text = ok(client.call("GET", "/actuator/prometheus")).text
    for name, pairs, value in re.findall(r"^clserve_device_(\w+)\{(.*)\} (\S+)$", text, re.M):
        labels = dict(re.findall(r'(\w+)="([^"]*)"', pairs))
        if labels["device"] == device:
            samples[name, labels.get("state")] = labels, float(value)
    return samples


def described(client, device):
    return next(each for each in client.get("/actuator/devices")["devices"] if each["id"] == device)


def nvidia_smi(uuid, fields):
    query = [f"--id={uuid}", f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits"]
    line = subprocess.run(["nvidia-smi", *query], check=True, capture_output=True, text=True).stdout
    return dict(zip(fields, line.strip().split(", "), strict=True))


@pytest.fixture
def device(client):
    return ok(client.run(ADD, 1, {"v": [1], "n": 1})).json()["device"]


@pytest.fixture
def uuid(client, device):
    if not shutil.which("nvidia-smi"):
        pytest.skip("there is no nvidia-smi to compare with")
    return scrape(client, device)["info", None][0]["uuid"]


def test_the_jar_reports_its_build_and_its_device(client, device):
    assert re.match(r"\d+\.\d+", client.get("/actuator/info")["build"]["version"])
    samples = scrape(client, device)
    assert samples["up", None][1] == 1
    assert samples["info", None][0]["name"] == client.get(f"/v1/devices/{device}")["name"]


@pytest.mark.gpu
def test_the_identity_agrees_with_nvidia_smi(client, device, uuid, figure):
    labels = scrape(client, device)["info", None][0]
    theirs = nvidia_smi(uuid, ["uuid", "name", "driver_version"])
    assert [labels["uuid"], labels["name"], labels["driver"]] == list(theirs.values())
    assert "GPU-" + described(client, device)["uuid"] == theirs["uuid"]
    figure(f"{device}: {', '.join(theirs.values())}, as nvidia-smi has it")


@pytest.mark.gpu
def test_readings_under_load_agree_with_nvidia_smi(client, device, uuid, figure):
    def utilization():
        return scrape(client, device)["utilization_ratio", None][1]

    until(lambda: described(client, device)["readings"], 30)
    buffer = client.create(json={"bytes": HELD_BYTES}, params={"device": device})
    reply = client.run(
        HEAT, 1 << 20, {"v": {"buffer": buffer}}, {"Prefer": "respond-async"}, timeoutMs=120_000
    )
    job = "/v1/jobs/" + ok(reply, 202).json()["id"]
    rounds = []
    try:
        until(lambda: utilization() > 0.9, 60)
        time.sleep(6)  # Power and temperature climb steeply at first.
        for _ in range(7):
            samples, fields = scrape(client, device), described(client, device)["readings"]
            rounds.append((samples, fields, nvidia_smi(uuid, list(READINGS))))
            time.sleep(0.5)
        assert client.get(job)["state"] == "running"
    finally:
        client.call("DELETE", job)
        client.call("DELETE", f"/v1/buffers/{buffer}")

    apart = []
    for name, (metric, state, field, unit, tolerance) in READINGS.items():
        scraped = statistics.median(each[0][metric, state][1] for each in rounds) / unit
        listed = statistics.median(each[1][field] for each in rounds) / unit
        theirs = statistics.median(float(each[2][name]) for each in rounds)
        figure(f"{name} under load: scraped {scraped:.1f}, nvidia-smi {theirs:.1f}")
        if max(abs(scraped - theirs), abs(listed - theirs)) > tolerance:
            apart.append((name, scraped, listed, theirs))
    assert not apart
    assert rounds[-1][0]["memory_bytes", "used"][1] >= HELD_BYTES
    until(lambda: utilization() < 0.1, 60)
