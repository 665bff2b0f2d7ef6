"""The command, run in a folder of its own."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import sys

import clserve
import numpy as np
import pytest
from PIL import Image
from support import ENDLESS, KERNELS, X, write

pytestmark = pytest.mark.usefixtures("folder")
TENSOR = b'{"x":{"dtype":"F32","shape":[3],"data_offsets":[0,12]}}'
SAXPY = "run saxpy.cl --global 3 a=2 y=10,20,30"


@contextlib.contextmanager
def on_a_terminal(line):
    """Starts the command, and gives it with the terminal that is its standard error."""
    ours, theirs = pty.openpty()
    words = [sys.executable, "-m", "clserve", *line.split()]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "100"}
    with (
        open(ours, "rb", 0) as terminal,
        subprocess.Popen(words, stdout=subprocess.PIPE, stderr=theirs, env=environment) as process,
    ):
        os.close(theirs)
        yield process, terminal


def test_run_prints_or_saves_outputs(command):
    assert command(f"{SAXPY} x=@x.npy") == (0, "y = [12. 24. 36.]\n", "")
    for out in ("results", "y.csv", "both.npz", "raw --format bin"):
        assert command(f"run saxpy.cl a=2 --out {out} --global 3 @all.npz").status == 0

    assert np.load("results/y.npy").tolist() == np.loadtxt("y.csv").tolist() == [12, 24, 36]
    assert np.load("both.npz")["y"].tolist() == np.fromfile("raw/y.bin", "f4").tolist()


def test_sizes_and_scalars_are_expressions(command):
    ran = command("run saxpy.cl --let 'n=len(x)' --global n 'a=max(n, 2)' x=@x.npy 'y=zeros(n)'")

    assert ran == (0, "y = [3. 6. 9.]\n", "")


def test_an_output_that_its_format_cannot_hold_is_not_lost(command):
    ran = command(f"{SAXPY} x=@x.npy --out y.png")

    assert ran.status == 2 and "y.npy instead" in ran.err
    assert np.load("y.npy").tolist() == [12, 24, 36]


def test_json_is_strict_and_has_the_whole_answer(command):
    answer = json.loads(command(f"--json {SAXPY} x=NaN,1,2").out, parse_constant=pytest.fail)

    assert answer["outputs"] == {"y": {"dtype": "float32", "shape": [3], "data": ["NaN", 22, 34]}}
    assert {"stdout", "warnings", "timing", "device"} <= answer.keys()
    assert json.loads(command(f"{SAXPY} --json").out)["argument"] == "x"


@pytest.mark.parametrize(
    "name, content",
    [
        ("x.csv", "1,2,3"),
        ("x.csv", "\ufeff1\r\n2\r\n3\r\n\r\n"),
        ("x.csv", '"1", 2.0, 3e0,\n'),
        ("x.csv", "# made by hand, once\nx\n1\n2\n3"),
        ("x.tsv", "1\t2\t3"),
        ("x.txt", " 1  2  3 "),
        ("x.json", "\ufeff[1, 2, 3]"),
        ("x.bin", X.tobytes()),
        ("x.safetensors", len(TENSOR).to_bytes(8, "little") + TENSOR + X.tobytes()),
        ("all.npz", None),
        ("all.npz:x", None),
    ],
)
def test_files_as_people_save_them(command, name, content):
    if content:
        write(name, content)

    assert command(f"{SAXPY} x=@{name}")[:2] == (0, "y = [12. 24. 36.]\n")


@pytest.mark.parametrize(
    "words, content, cause",
    [
        ("x=@x.csv", "1,2\n3", "x.csv:2: it has 1 values"),
        ("x=@x.csv", "1,5;2,5", "x.csv:1: '5;2' is not a number. Put ',' between"),
        ("x=@x.csv", "1,2,3".encode("utf-16"), "x.csv:1: the text is not UTF-8"),
        ("x=@x.csv", b"1\n# caf\xe9", "x.csv:2: the text is not UTF-8"),
        ("x=@x.csv", "1,,3", "x.csv:1: '' is not a number"),
        ("x=@x.csv", "1\n#DIV/0!\n2\n3", "x.csv:2: '#DIV/0!' is not a number"),
        ("x=@x.csv", "1,2,3,#N/A", "x.csv:1: '#N/A' is not a number"),
        ("x=@x.csv", ",x\n0,1\n1,2\n2,3", "x.csv:1: its first column has no name"),
        ("x=1,2,3 --request x.yaml", "1: 2", "'1'"),
        ("x=@x.json", "[1,\n", "x.json:2:1"),
        ("x=@x.npy", "1,2,3", "Cannot read x.npy"),
        ("x=@x.npz", "1,2,3", "Cannot read x.npz"),
        ("x=@x.safetensors", "1,2,3", "not safetensors"),
        ("x=@x.doc", "1,2,3", "no picture"),
        ("x=@missing.npy", None, "missing.npy: No such file"),
        ("x=@all.npz:z", None, "it has x, y"),
        ("@x.npy", None, "Write NAME=@x.npy"),
        ("x=1,2,3 --request saxpy.cl", None, "not source"),
        ("x=x.npy", None, "Write x=@x.npy"),
        ("x=1,2,3 x=1,2,3", None, "twice"),
        ("x", None, "NAME=VALUE"),
        ("x=1,2,3 --request x.json", '{"steps": [3]}', "'steps' must be a list of objects"),
        ("x=1,2,3 --request x.json", '{"headers": ["a.h"]}', "'headers' must be texts by name"),
        ("x=1,2,3 --request x.json", "[]", "x.json: it must hold an object"),
        ("x=1,2,3 --globl 3", None, "--globl"),
        ("x=1,2,3 --out x.npy/results", None, "x.npy/results: Not a directory"),
    ],
)
def test_bad_input_is_named(command, words, content, cause):
    if content:
        write(re.split("[@ ]", words)[-1], content)

    ran = command(f"{SAXPY} {words}")

    assert (ran.status, ran.out) == (2, "") and cause in ran.err


def test_what_is_left_out_of_a_file_gives_a_warning(command):
    write("gap.csv", '1\n""\n2\n3')
    write("whole.csv", "\n1\n# a remark\n2\n3\n\n")
    first, second = (Image.fromarray(np.array([[n, 2, 3]], np.float32)) for n in (1, 9))
    first.save("x.tif", save_all=True, append_images=[second])

    assert "gap.csv:2: empty lines" in command(f"{SAXPY} x=@gap.csv").err
    assert command(f"{SAXPY} x=@whole.csv").err == ""
    assert "x.tif has 2 frames" in command(f"{SAXPY} x=@x.tif").err


def test_yaml_is_read_as_the_server_reads_it(command):
    write("r.yaml", "let: {no: 2}\nglobal: 3\nargs: {a: no, x: [010, 1e1, '10'], y: [0, 0, 0]}")

    assert command("run saxpy.cl --request r.yaml") == (0, "y = [20. 20. 20.]\n", "")


def test_a_suffix_may_be_in_capitals(command):
    assert command(f"{SAXPY} x=@x.npy --out ALL.NPZ").status == 0
    assert np.load("ALL.NPZ")["y"].tolist() == [12, 24, 36]


def test_pictures_in_and_out(command):
    blur = "run blur.cl --global 96,64 radius=0 'blurred=zeros(64, 96, 4)' --out out.png"
    picture = Image.open("shapes.png").convert("RGB")
    picture.save("shapes.bmp")

    for name in ("shapes.png", "shapes.bmp"):
        assert command(f"{blur} picture=@{name}").status == 0
        np.testing.assert_array_equal(np.asarray(Image.open("out.png"))[..., :3], picture)


def test_a_pipeline_from_a_file_with_a_buffer_replaced(command):
    ran = command("run heat.cl --request heat.json u=5,5,5,5,5,5,5,5")

    assert ran == (0, "u = [5. 5. 5. 5. 5. 5. 5. 5.]\n", "")


def test_includes_are_found_as_a_compiler_finds_them(command):
    main_file = """\ufeff#include "../common/a.h"\r
        #  include <b.h>\r
        /*\r\n#include "private.h"\r\n*/\r
        #if 0\r\n#include "missing.h"\r\n#endif\r
        kernel void k(global int* v) { v[0] = A + B + C + sizeof(TEXT); }"""
    write("src/k.cl", main_file)
    write("src/private.h", "not sent")
    write("common/a.h", '#pragma once\n#include "b.h"\n#include "../common/a.h"')
    write("common/b.h", "#define A 100")
    write("include/b.h", "\ufeff#define B 20 // é")

    ran = command("""run src/k.cl -I include -DC=1 -D 'TEXT="a b"' -w --global 1 'v=zeros(1)'""")

    assert ran == (0, "v = [125]\n", "")
    assert len(clserve.Source.read("src/k.cl", ["include"]).headers) == 3


def test_diagnostics_name_the_local_files(command):
    write("src/k.cl", '#include "lib/a.h"\nkernel void k() { nope; }')
    write("src/lib/a.h", "\nint f() { return absent; }")

    ran = command("run src/k.cl --global 1")
    problem = json.loads(command("run src/k.cl --global 1 --json").out)

    assert ran.status == 1 and "\033" not in ran.err
    assert "src/lib/a.h:2:18: error: use of undeclared identifier 'absent'\n" in ran.err
    assert "src/k.cl:2:19: error: " in ran.err
    assert [each["file"] for each in problem["diagnostics"]] == ["src/lib/a.h", "src/k.cl"]


def test_warnings_and_printf_are_shown(command):
    write("k.cl", "#warning old\n" + KERNELS[KERNELS.index("#define") :])

    ran = command("run k.cl --kernel say --global 2 v=[1] --strict")

    assert (ran.status, ran.out) == (1, "v is 1\nv is 1\nv = [1]\n")
    assert ran.err.count("warning: old") == 1 and "clserve: warning: " in ran.err
    assert "k.cl:1:2: warning: old\n  #warning old\n   ^\n" in ran.err
    assert "k.cl:1:2: error: old" in command("run k.cl -Werror --kernel say --global 1 v=[1]").err


def test_a_terminal_gets_colour():
    with on_a_terminal("run no.cl") as (run, terminal):
        assert run.wait() == 2 and b"\033[31merror:" in terminal.read(1000)


def test_check_fails_when_it_finds_something(command):
    clean = command("check saxpy.cl --global 3 a=2 @all.npz")
    overrun = command("check saxpy.cl --global 4 a=2 @all.npz")

    assert clean == (0, "The check found nothing.\n", "")
    assert overrun.status == 1 and "saxpy.cl:4:8: error: Invalid write" in overrun.err


def test_tune_prints_a_table_and_fails_if_nothing_is_correct(command):
    tune = "tune saxpy.cl --global 3 a=2 @all.npz --vary-local 1 --vary-local 2 --runs 1"

    ran = command(f"{tune} --expect y=12,24,36")

    assert ran.status == 0 and ran.out.endswith("best: local=[1]\n")
    assert [line.split()[0] for line in ran.out.splitlines()[:3]] == ["status", "ok", "failed"]
    assert command(f"{tune} --expect y=@x.npy").status == 1


def test_tune_searches_the_points_that_keep_its_rules(command):
    tune = "tune saxpy.cl --global 3 a=2 @all.npz --vary-arg a=1,2,3,4 --expect y=12,24,36 --runs 1"

    ran = command(f"{tune} --where 'a % 2 == 0' --search random --max-variants 3 --seed 1")

    assert ran.out.endswith("Tried 2 of 4 points, of which 2 are valid.\n\nbest: a=2\n")


def test_tune_shows_the_best_so_far_and_after_ctrl_c_its_table(gpu):
    write("k.cl", "kernel void k(volatile global int* v, int n) { while (*v == n) {} *v = 7; }")
    line = "tune k.cl --global 1 v=[0] n=1 --vary-arg n=1,0 --expect v=[7] --timeout-ms 60000"

    with on_a_terminal(line) as (tune, terminal):
        seen = b""
        while not re.search(rb"1 of 2 variants; best so far [\d.,]+ us with n=1", seen):
            seen += terminal.read(1000)
        tune.send_signal(signal.SIGINT)

        assert tune.communicate()[0].endswith(b"best: n=1\n") and tune.returncode == 130
    assert gpu.jobs()[-1].refresh(wait=30).state == "cancelled"


def test_a_log_gets_progress_too_and_sigterm_cancels(gpu):
    write("spin.cl", ENDLESS)
    line = "-m clserve tune spin.cl --global 1 v=[0] --timeout-ms 60000"
    with subprocess.Popen([sys.executable, *line.split()], stderr=subprocess.PIPE) as tune:
        assert b"0 of 1 variants" in tune.stderr.readline()
        tune.terminate()

        assert tune.wait() == 130
    assert gpu.jobs()[-1].refresh(wait=30).state == "cancelled"


def test_jobs_are_started_listed_awaited_and_cancelled(command):
    write("spin.cl", ENDLESS)
    short = command(f"{SAXPY} x=@x.npy --detach").out.strip()
    assert command(f"jobs wait {short}") == (0, "y = [12. 24. 36.]\n", "")
    endless = command("run spin.cl --global 1 v=[0] --detach").out.strip()

    assert "cancelled" in command(f"jobs cancel {endless}").out
    states = {each["id"]: each["state"] for each in json.loads(command("jobs --json").out)["jobs"]}
    assert (states[short], states[endless]) == ("succeeded", "cancelled")


def test_a_labelled_job_is_started_once_and_stopped(command):
    write("long.json", '{"repeat": 100000000000, "timeoutMs": 600000}')
    start = f"{SAXPY} x=@x.npy --request long.json --label 'my run' --idempotency-key k --detach"
    job = command(start).out.strip()

    assert command(start).out.strip() == job
    assert command(f"{start} --local 1").status == 2
    assert command(f"jobs stop {job}").out.endswith("pipeline  my run\n")
    waited = command(f"jobs wait {job}")
    assert waited.status == 0 and "Stopped after" in waited.err


def test_any_label_is_listed_on_one_line(command):
    write("odd.json", r'{"label": "two\nlines \ud800"}')
    command(f"{SAXPY} x=@x.npy --request odd.json --detach")

    assert "two lines \\ud800\n" in command("jobs").out


def test_devices_and_a_wrong_key(command, monkeypatch):
    assert "\ncpu-0 " in command("devices").out

    monkeypatch.setenv("CLSERVE_KEY", "wrong")
    ran = command("devices")

    assert ran.status == 3 and ran.err.count("\n") == 1 and "[unauthorized]" in ran.err
