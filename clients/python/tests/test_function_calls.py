"""Publishing and calling, through the library and the command."""

import json
import re

import numpy as np
import pytest
from harness import npy
from support import EXAMPLES, X, Y, fails, write

SCALE = """\ufeffformat: 1\r
description: 2020-02-29\r
inputs: {v: {shape: [N]}}\r
files: {w: data/w.npy}\r
execution: {source: src/scale.cl, global: N}\r
"""


def test_versions_are_published_called_and_rolled_back(gpu):
    execution = {"source": EXAMPLES / "saxpy.cl", "global_size": "N", "args": {"a": "gain", "x": X}}
    definition = {"inputs": {"y": {"shape": ["N"]}}, "params": {"gain": 1}, "execution": execution}
    first = gpu.publish("library", definition)
    second = gpu.publish("library", definition | {"params": {"gain": 2}})
    newest = gpu.function("library")

    assert newest(y=Y)["y"].tolist() == [12, 24, 36]
    assert newest(y=Y, gain=np.float32(3))["y"].tolist() == [13, 26, 39]
    assert first.submit({"y": Y}).result()["y"].tolist() == [11, 22, 33]
    with newest.call({"y": Y}, keep="y")["y"] as kept:
        assert kept.read().tolist() == [12, 24, 36]
    second.delete()
    assert newest(y=Y).version == newest.describe().version == first.version
    assert "library" in [each.name for each in gpu.functions()]
    newest.delete()
    with fails("function-not-found"):
        newest(y=Y)


def test_the_command_publishes_a_file_of_the_functions_folder(gpu, command):
    write("f/alice.scale.2.yaml", SCALE)
    write("f/src/index.h", "#define I get_global_id(0)")
    write("f/data/w.npy", npy(Y))
    kernel = (
        '#include "index.h"\nkernel void k(global float* v, constant float* w) { v[I] *= w[I]; }'
    )
    write("f/src/scale.cl", kernel)

    published = command("publish f/alice.scale.2.yaml --json")
    write("f/src/scale.cl", kernel.replace("w[I]", "nope"))
    broken = command("publish f/alice.scale.2.yaml")

    assert json.loads(published.out)["name"] == "scale"
    assert broken.status == 1 and "f/src/scale.cl:2:" in broken.err
    assert command("call scale v=@x.npy") == (0, "v = [10. 40. 90.]\n", "")
    assert re.search(r"\nscale +\d+ +2020-02-29\n", command("functions").out)
    gpu.function("scale").delete()
    assert command("call scale v=@x.npy").status == 2


@pytest.mark.parametrize(
    "content, cause",
    [("[", "f.yaml"), ("- 1", "object"), ("execution: 1", "'execution'"), ("format: 2", "later")],
)
def test_a_broken_file_is_named(command, content, cause):
    write("f.yaml", content)

    ran = command("publish f.yaml")

    assert ran.status == 2 and cause in ran.err
