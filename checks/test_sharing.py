"""Tenants side by side on one device."""

import time
from concurrent.futures import ProcessPoolExecutor

import pytest
from harness import Client, ok

MARKER = 0x5EC2E7ED
PLANT = """kernel void plant(global uint* g, volatile local uint* l, uint n, uint marker) {
  g[get_global_id(0)] = marker;
  for (uint i = get_local_id(0); i < n; i += get_local_size(0)) l[i] = marker;
}"""
SEEK = """kernel void seek(global const uint* g, volatile local uint* l, uint n, uint marker,
                           global uint* seen) {
  if (g[get_global_id(0)] == marker) seen[0] = 1;
  for (uint i = get_local_id(0); i < n; i += get_local_size(0)) if (l[i] == marker) seen[1] = 1;
}"""
BURN = """kernel void burn(global float* v, int rounds) {
  float x = get_global_id(0);
  for (int i = 0; i < rounds; i++) x = x * 0.999f + 0.5f;
  if (x < 0) v[0] = x;
}"""


def test_fresh_memory_never_shows_another_tenants_marker(server, figure):
    a, b = server.client("a"), server.client("b")
    size, words = 1 << 18, 8192
    args = [{"length": size}, {"length": words}, words, MARKER]

    def seek(client):
        return client.data(SEEK, size, [*args, {"length": 2}], local=256)["seen"]

    own = []
    for _ in range(20):
        a.data(PLANT, size, args, local=256, outputs=[])
        own.append(seek(a))
        a.data(PLANT, size, args, local=256, outputs=[])
        assert seek(b) == [0, 0]

    # Local memory is not cleared within one tenant, which shows that this check can see a marker.
    assert not any(seen[0] for seen in own) and any(seen[1] for seen in own)
    figure(f"marker in local memory: owner {sum(seen[1] for seen in own)}/20, other tenant 0/20")


def burn(client, size, rounds):
    return ok(client.run(BURN, size, [[0], rounds])).json()["timing"]["kernelUs"]


def saturate(url, tenant, size, rounds, start, end):
    """The rounds of the kernels that ended between two times."""
    client, done = Client(url, f"key-{tenant}"), 0
    while time.monotonic() < end:
        burn(client, size, rounds)
        done += rounds if start < time.monotonic() < end else 0
    return done


@pytest.mark.timed
@pytest.mark.parametrize("kernel_ms", [(2, 2), (30, 30), (30, 2), (2, 30)])
def test_ten_times_the_connections_win_no_larger_share(server, device_type, kernel_ms, figure):
    """A tenant's share is its finished kernels, times what each takes on an idle device."""
    size, seconds = 1 << 20 if device_type == "gpu" else 1 << 10, 8
    micros = min(burn(server.client(), size, 20_000) for _ in range(5)) / 20_000
    rounds = {tenant: round(ms * 1000 / micros) for tenant, ms in zip("ab", kernel_ms, strict=True)}
    start = time.monotonic() + 4

    # Processes, because Python's threads would take turns with each other.
    with ProcessPoolExecutor(22) as processes:
        connections = [
            processes.submit(
                saturate, server.url, tenant, size, rounds[tenant], start, start + seconds
            )
            for tenant in "a" * 20 + "bb"
        ]
    many, few = (sum(each.result() for each in own) for own in (connections[:20], connections[20:]))

    share, busy = few / (many + few), (many + few) * micros / 1e6 / seconds
    figure(f"kernels of {kernel_ms} ms: 2 connections got {share:.0%} against 20; busy {busy:.0%}")
    assert 0.4 <= share <= 0.6
