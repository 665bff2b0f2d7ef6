"""Waiting calls that run in a pack, with a call among them that misbehaves."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import harness
import pytest
from harness import ADD, ok, problem, until

SOURCE = """kernel void k(volatile global int* v, int fault) {
  v[get_global_id(0)] += 1;
  if (get_global_id(0) > 0) return;
  if (fault == 1) for (int i = 64; i < 1000; i++) v[i] = -1;
  if (fault == 2) v[1L << 40] = 1;
  if (fault == 3) while (v[0] != -5) {}
#ifdef PRINTS
  if (fault == 4) printf("mine");
#endif
}"""
NONE, STRAY_WRITES, CRASH, HANG, PRINT = range(5)
CALLS = 5
CULPRIT = 1
# A failed pack keeps its launch out of packs for a while, so each test has another size.
SIZES = itertools.count(2)


@pytest.fixture(scope="module")
def client(device_type):
    """Its tenant runs one execution at a time."""
    workers = ["pack-size=64KB", "max-per-device=3"]
    settings = [f"clserve.device-type={device_type}", *(f"clserve.workers.{w}" for w in workers)]
    with harness.serving(*settings) as server:
        yield server.client()


def metric(client, name):
    text = ok(client.call("GET", "/actuator/prometheus")).text
    return sum(map(float, re.findall(rf"^clserve_{name}\{{.*}} (\S+)$", text, re.MULTILINE)))


class Queue:
    """Lines calls up behind a long job, and then lets them go."""

    def __init__(self, client, **fields):
        self.client, self.fields, self.size = client, fields, next(SIZES)

    def call(self, number, fault):
        fields = {"local": 1, "timing": number % 3 != 2, "timeoutMs": 600} | self.fields
        return self.client.run(SOURCE, self.size, [[number] * self.size, fault], **fields)

    def run(self, fault):
        client = self.client
        job = client.start_job({"source": ADD, "global": 1, "args": [[0], 1], "repeat": 10**12})
        with ThreadPoolExecutor(CALLS) as threads:
            calls = []
            for number in range(CALLS):
                calls.append(threads.submit(self.call, number, fault * (number == CULPRIT)))
                until(lambda: metric(client, "queue_depth") == len(calls), what="a call to wait")
            client.stop_job(job)
            replies = [call.result() for call in calls]
        client.delete(job)
        for number, reply in enumerate(replies):
            if not fault or number != CULPRIT:
                answer = ok(reply).json()
                assert answer["outputs"]["v"]["data"] == [number + 1] * self.size
                assert (answer["stdout"], answer["warnings"]) == ("", [])
                assert (answer["timing"]["kernelUs"] is None) == (number % 3 == 2)
        return replies[CULPRIT]

    def is_packed(self):
        for _ in range(10):
            ok(self.call(0, NONE))
        before = metric(self.client, "packed_executions_total")
        self.run(NONE)
        return metric(self.client, "packed_executions_total") == before + CALLS


def culprits_reply(client, fault, **fields):
    """Checks the other calls' answers too."""

    def attempt():
        queue = Queue(client, **fields)
        until(queue.is_packed, what="the calls to run in packs")
        before = metric(client, "packed_executions_total")
        reply = queue.run(fault)
        return metric(client, "packed_executions_total") == before and [reply]

    return until(attempt, what="the culprit's pack to fail")[0]


def test_stray_writes_change_no_other_calls_answer(client):
    ok(culprits_reply(client, STRAY_WRITES))


def test_a_crash_is_blamed_on_its_call_alone(client):
    problem(culprits_reply(client, CRASH), "kernel-crashed")


def test_a_hang_is_blamed_on_its_call_alone(client):
    problem(culprits_reply(client, HANG), "kernel-timeout")


def test_printed_text_goes_to_its_call_alone(client):
    assert ok(culprits_reply(client, PRINT, options="-DPRINTS")).json()["stdout"] == "mine"
