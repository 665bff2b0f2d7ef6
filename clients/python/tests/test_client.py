"""Executions, programs, buffers, jobs and sweeps through the library."""

import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import clserve
import numpy as np
import pytest
from support import ENDLESS, EXAMPLES, ITEM, KERNELS, SAXPY, X, Y, fails, saxpy

TUNABLE = "kernel void add(global int* v) { v[get_global_id(0)] += STEP == 3 ? 2 : 1; }"


def test_a_result_has_all_that_the_server_said(gpu):
    with pytest.warns(clserve.KernelWarning, match="'v'") as caught:
        result = gpu.run(KERNELS, [np.array([7], np.int32)], kernel="say", global_size=2)

    assert caught[0].filename == __file__
    assert result.warnings == [str(caught[0].message)]
    assert result.stdout.startswith("v is ")
    assert {name: each.tolist() for name, each in result.items()} == {"v": [1]}
    assert 0 < result.timing.total_us == result.timing["totalUs"]
    assert result.device in [each.id for each in gpu.devices(type="cpu")]
    assert gpu.device(result.device).properties["max_compute_units"] > 0


def test_a_build_error_shows_every_diagnostic_at_its_line(gpu):
    source = '#include "a.h"\nkernel void k() {\n\t/* é */ int x = nope;\n}'

    with fails("build-failed") as caught:
        gpu.run(source, global_size=1, headers={"a.h": "int f() { return absent; }"})

    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.status, [each.line for each in error.diagnostics]) == (422, [1, 3])
    assert str(error).splitlines()[-6:] == [
        "a.h:1:18: error: use of undeclared identifier 'absent'",
        "  int f() { return absent; }",
        "                   ^",
        "source:3:19: error: use of undeclared identifier 'nope'",
        "  \t/* é */ int x = nope;",
        "  \t                ^",
    ]


def test_a_files_name_is_not_taken_for_source(gpu):
    with fails("invalid-request", r"give Path\('saxpy.cl'\)"):
        gpu.run("saxpy.cl", global_size=1)


def test_threads_share_a_client(gpu):
    def work(a):
        return gpu.run(SAXPY, {"a": a, "x": X, "y": Y}, global_size=3)["y"].tolist()

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(64))) == [(a * X + Y).tolist() for a in range(64)]


def test_a_kernel_is_called_by_name(gpu):
    program = gpu.program(KERNELS)

    # `offset` is this kernel's parameter, and otherwise a field of the launch.
    assert program.shift(v=[1, 2], offset=5, global_size=2)["v"].tolist() == [6, 7]
    assert program.shift([1, 2], 5, global_size=1, offset=1)["v"].tolist() == [1, 7]
    assert program.shift.submit([1], 5, global_size=1).result()["v"].tolist() == [6]
    assert not hasattr(program, "shfit")
    with fails("kernel-not-found", "shift"):
        program.shfit()
    with fails("invalid-argument", "'w' is not a parameter"):
        program.halve(w=X, global_size=1)
    with fails("invalid-argument", "one too many"):
        program.shift([1], 2, 3, global_size=1)


def test_a_stored_program(gpu):
    id = gpu.program(EXAMPLES / "saxpy.cl", store=True).id
    stored = gpu.stored_program(id)

    assert id in [each.id for each in gpu.programs()]
    assert stored.saxpy(2, X, Y, global_size=3)["y"].tolist() == [12, 24, 36]
    assert gpu.run(program=id, args=[1, X, Y], global_size=3)["y"].tolist() == [11, 22, 33]
    stored.delete()
    assert id not in [each.id for each in gpu.programs()]


def test_a_buffer_is_an_argument_and_frees_itself(gpu):
    with gpu.buffer(X) as x, gpu.zeros(3, device=x) as y:
        y.write([0.5, 20], offset=1)
        result = gpu.run(SAXPY, {"a": 2, "x": x, "y": y}, global_size=len(x), outputs=[y])

        assert result[y].tolist() == y.read().tolist() == [2, 4.5, 26]
        assert gpu.resident_buffer(y.id).read(1, 1).tolist() == [4.5]
        assert y.read(3).size == 0
        assert {x.id, y.id} <= {each.id for each in gpu.buffers()}
    with fails("buffer-not-found"):
        x.read()


@pytest.mark.parametrize(
    "dtype, data, offset",
    [("i4", [1.5], 0), ("u1", [256], 0), ("f4", [1j], 0), (ITEM, [1], 0), ("f4", [1, 2], 1)],
)
def test_a_write_that_does_not_fit_changes_nothing(gpu, dtype, data, offset):
    with gpu.zeros(2, dtype) as buffer:
        with fails("invalid-argument"):
            buffer.write(data, offset)

        assert buffer.read().tobytes() == bytes(buffer.nbytes)


@pytest.mark.parametrize(
    "dtype, data",
    [(">i2", [7.0]), ("c8", [1j]), ("c8", [2]), ("?", [1]), (ITEM, np.array([(1, 2, 3)], ITEM))],
)
def test_a_write_counts_elements_and_converts_values(gpu, dtype, data):
    want = np.zeros((2, 2), dtype)
    want[1, :1] = data
    with gpu.zeros((2, 2), dtype) as buffer:
        buffer.write(data, offset=2)

        np.testing.assert_array_equal(buffer.read(), want)
        np.testing.assert_array_equal(buffer.read(2, 1), want[1, :1])


def test_a_kept_output_is_a_buffer(gpu):
    program = gpu.program(KERNELS)
    v = np.array([1 + 2j], np.complex64)

    with program.turn(v, 1j, global_size=1, keep="v")["v"] as kept:
        program.turn(kept, 1j, global_size=1)
        assert kept.read().tolist() == [-1 - 2j]
    with program.scale3(X.reshape(1, 3), global_size=1, keep="v")["v"] as padded:
        assert padded.read()[:, :3].tolist() == [[2, 4, 6]]


def test_a_pipeline(gpu):
    with gpu.zeros(3) as x:
        step = {"args": {"a": np.float32(2), "x": x, "y": {"buffer": "y"}}, "global_size": 3}

        result = gpu.pipeline(SAXPY, [{"fill": x, "value": 1}, step], {"y": Y}, repeat=5)

    assert (result["y"].tolist(), result.rounds) == ([20, 30, 40], 5)


def test_loops_views_and_swaps_take_arrays_and_buffers(gpu):
    a, b = np.zeros((1, 2), np.complex64), np.array([[1], [1j]], np.complex64)
    turn = {"kernel": "turn", "global": "n", "args": {"v": {"buffer": "b"}, "by": 1j}}

    with gpu.zeros(3, np.complex64) as rows:
        steps = [
            {"for_": "t", "to": np.int64(2), "steps": [turn]},
            {"copy": "b", "to": {"buffer": rows, "offset": 1}},
            {"swap": ["a", "b"]},
        ]
        result = gpu.pipeline(KERNELS, steps, {"a": a, "b": b}, let={"n": 2}, outputs="a")

        assert result["a"].tolist() == [[-1], [-1j]]
        assert rows.read().tolist() == [0, -1, -1j]


def test_a_build_error_in_a_loop_shows_that_steps_source(gpu):
    broken = {"source": "kernel void k() { nope; }", "global": 1}
    first = {"source": SAXPY, "args": [2, X, Y], "global": 3}

    with fails("build-failed", r"nope; }\n +\^"):
        gpu.pipeline(None, [first, {"for": "t", "to": 1, "steps": [broken]}])


def test_a_steps_own_program_is_not_taken_for_the_pipelines(gpu):
    own = {"source": KERNELS, "kernel": "halve", "args": [{"buffer": "y"}], "global": 3}
    steps = [own, {"args": [2, X, {"buffer": "y"}], "global": 3}]

    assert gpu.pipeline(SAXPY, steps, {"y": Y})["y"].tolist() == [7, 14, 21]
    assert saxpy(gpu)["y"].tolist() == [12, 24, 36]


def test_a_check_has_findings(gpu):
    result = gpu.check(SAXPY, {"a": 2, "x": X, "y": Y}, global_size=4)

    assert ("invalid-write", 4) in [(each.kind, each.line) for each in result.findings]


def test_a_job_gives_what_the_call_would_have(gpu):
    job = gpu.submit(SAXPY, {"a": 2, "x": X, "y": Y.astype(">f4")}, global_size=3)
    failing = gpu.submit("kernel void k() { nope; }", global_size=1)

    assert (job.result()["y"].dtype, job.state) == (np.dtype(">f4"), "succeeded")
    job.cancel()
    assert gpu.job(job.id).result()["y"].tolist() == [12, 24, 36]
    with fails("build-failed", r"nope; }\n +\^"):
        failing.result()
    job.delete()
    assert job.id not in [each.id for each in gpu.jobs()]


def test_a_key_gives_one_job_and_a_stop_gives_its_rounds_so_far(gpu):
    args = {"a": 0, "x": X, "y": Y}
    fields = {"global_size": 3, "repeat": 10**11, "timeout_ms": 600_000, "idempotency_key": "long"}
    job = gpu.submit(SAXPY, args, label="a <long> one", **fields)

    again = gpu.submit(SAXPY, args, label="a <long> one", **fields)
    with fails("idempotency-key-reused", job.id):
        gpu.submit(SAXPY, args, **fields)
    while job.refresh(wait=0.1).progress.done == 0:
        assert not job.has_ended
    result = job.stop().result()

    assert (again.id, again.kind, again.label) == (job.id, "pipeline", "a <long> one")
    assert result.stopped and result.rounds < 10**11 and result["y"].tolist() == Y.tolist()
    assert gpu.run(SAXPY, args, label="a <long> one", **fields).rounds == result.rounds
    assert not saxpy(gpu).stopped
    job.delete()


def test_ctrl_c_cancels_a_job_and_a_timeout_does_not(gpu):
    job = gpu.submit(ENDLESS, [[0]], global_size=1, timeout_ms=60_000)

    with fails("wait-timeout"):
        job.result(timeout=0)
    assert not job.refresh().has_ended
    with pytest.raises(KeyboardInterrupt):
        job.result(progress=lambda _: os.kill(os.getpid(), signal.SIGINT))

    assert job.refresh(wait=30).state == "cancelled"


def test_a_sweep_reports_its_progress_and_leaves_no_job(gpu):
    v, seen = np.arange(64, dtype=np.int32), []

    report = gpu.sweep(
        TUNABLE,
        {"v": v},
        global_size=64,
        vary={"defines": {"STEP": range(2, 4)}},
        expect={"v": v + 1},
        runs=1,
        progress=seen.append,
    )

    assert [each.status for each in report.results] == ["ok", "wrong"]
    assert report.best.variant.defines == {"STEP": 2}
    assert seen[-1].progress == {"done": 2, "total": 2}
    assert seen[-1].id not in [each.id for each in gpu.jobs()]


def test_a_search_gives_the_fields_that_run_its_winner(gpu):
    request = {"source": TUNABLE, "global": "len(v)", "inputs": {"v": np.zeros(4, np.int32)}}

    report = gpu.sweep(
        **request,
        vary={"defines": {"STEP": range(100)}},
        where="STEP == 3",
        search={"max_variants": 5},
        expect={"v": [2] * 4},
        runs=1,
    )

    assert report.space == {"points": 100, "valid": 1, "tried": 1}
    assert gpu.run(**request | report.best.execution)["v"].tolist() == [2] * 4
