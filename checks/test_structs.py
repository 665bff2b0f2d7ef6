"""Structs' members are learned from the driver's own compiler, so this must hold on each driver."""

import numpy as np
from harness import npy, ok, problem

SOURCE = """
#define PAIR(T) typedef struct { T re, im; } T##_pair
PAIR(float);
typedef struct { int id; float w; } Item;
typedef struct __attribute__((packed)) { char tag; uint count; } Packed;
struct Node {
  uchar kind;
  float3 at;
  float_pair z[2];
  Packed packed;
  short min[2][3];
  enum { BACK = -1 } way;
#if __OPENCL_VERSION__ >= 110
  signed char step;
#else
  int other;
#endif
  union { long i; float f; float4 all; } either;
};
kernel void node(global const struct Node* v, struct Node one, global long* o) {
  o[0] = v[1].kind; o[1] = v[1].at.z; o[2] = v[1].z[1].im; o[3] = v[1].packed.count;
  o[4] = v[1].min[1][2]; o[5] = v[1].way; o[6] = v[1].step; o[7] = v[1].either.i;
  o[8] = one.either.f; o[9] = one.packed.count;
}
kernel void pairs(constant float_pair* v, global float* o) { o[0] = v[1].re; o[1] = v[1].im; }
kernel void items(global const Item* v, global float* o) { o[0] = v->id; o[1] = v->w; }
"""


def with_file(client, kernel, array):
    fields = {"source": SOURCE, "kernel": kernel, "global": 1, "arg.o": "[0, 0]"}
    return client.form(fields, {"arg.v": npy(array)})


def test_members_are_listed_with_their_types_and_offsets(client):
    reply = client.call("POST", "/v1/programs?store=false", json={"source": SOURCE})
    (kernel,) = (each for each in ok(reply).json()["kernels"] if each["name"] == "node")

    for parameter in kernel["params"][:2]:
        assert [(m["type"], m["name"], m["shape"], m["offset"]) for m in parameter["members"]] == [
            ("uchar", "kind", [], 0),
            ("float3", "at", [], 16),
            ("float_pair", "z", [2], 32),
            ("Packed", "packed", [], 48),
            ("short", "min", [2, 3], 54),
            ("int", "way", [], 68),
            ("char", "step", [], 72),
            ("union", "either", [], 80),
        ]


def test_structs_go_by_their_fields(client, driver):
    node = {"kind": 1, "at": [0, 0, 2], "z": [{"re": 0, "im": 0}, {"im": 3, "re": 0}]}
    node |= {"packed": {"tag": 0, "count": 4}, "min": [[0, 0, 0], [0, 0, 5]], "way": -1, "step": -7}
    whole, real = node | {"either": {"i": 2**40}}, node | {"either": {"f": 9}}

    answer = ok(client.run(SOURCE, 1, [[real, whole], real, {"length": 10}], kernel="node")).json()

    *values, unaligned = answer["outputs"]["o"]["data"]
    assert values == [1, 2, 3, 4, 5, -1, -7, 2**40, 9]
    if "rusticl" in driver:
        assert "'one' is a packed struct by value" in answer["warnings"][0]
    else:
        assert (unaligned, answer["warnings"]) == (4, [])


def test_complex_and_structured_files_keep_their_meaning(client):
    pairs = with_file(client, "pairs", np.array([1 + 2j, 3 + 4j]))
    items = with_file(client, "items", np.array([(7, 2.5)], [("id", "i4"), ("w", "f4")]))
    swapped = with_file(client, "items", np.array([(2.5, 7)], [("w", "f4"), ("id", "i4")]))

    assert ok(pairs).json()["outputs"]["o"]["data"] == [3, 4]
    assert ok(items).json()["outputs"]["o"]["data"] == [7, 2.5]
    assert "'id' at byte 4" in problem(swapped, "invalid-argument")["detail"]
