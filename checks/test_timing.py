"""Calls with `timing` false, which on a GPU take a queue of their own."""

import pytest
from harness import ok, problem

NOISY = 'kernel void k(global int* v) { v[0] += 1; printf("%d\\n", v[0]); }'


@pytest.mark.parametrize("timing", [True, False])
def test_only_the_kernels_time_differs(client, timing):
    reply = ok(client.run(NOISY, 1, [[41]], timing=timing))

    answer = reply.json()
    assert answer["outputs"]["v"]["data"] == [42] and answer["stdout"] == "42\n"
    assert (answer["timing"]["kernelUs"] is not None) == timing
    assert ("kernel;" in reply.headers["Server-Timing"]) == timing


def test_a_crash_is_still_its_callers(client):
    crash = "kernel void k(global int* v) { v[1L << 40] = 1; }"

    problem(client.run(crash, 1, [[0]], timing=False), "kernel-crashed")
