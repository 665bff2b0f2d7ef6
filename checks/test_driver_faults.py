"""Where drivers differ or have faults, the answer is right, or it says what is wrong."""

import numpy as np
import pytest
from harness import ADD, ok, problem

STORE = "kernel void k(global int* o) { o[get_global_id(0)] = get_local_size(0); }"
READ_PIXELS = """kernel void k(read_only image2d_t image, global float4* o) {
  o[get_global_id(0)] = read_imagef(image, (int2)(get_global_id(0), 0));
}"""


def test_workers_are_confined(client):
    assert client.get("/actuator/info")["confinement"]["missing"] == []


def test_printf_text_of_a_call_with_buffers_is_never_late(client):
    source = 'kernel void say(global int* v) { printf("v=%d\\n", v[0]++); }'

    said = [ok(client.run(source, 1, [[n]])).json()["stdout"] for n in range(40)]

    assert said == [f"v={n}\n" for n in range(40)]


@pytest.mark.parametrize(("conversion", "values"), [("%zu", "get_global_id(0)"), ("%*d", "3, 2")])
def test_a_printf_conversion_that_only_c_has_is_a_warning(client, conversion, values):
    source = f'kernel void k() {{ /* "%llu" */ printf("100%%zd at {conversion}", {values}); }}'

    answer = ok(client.run(source, 1, [])).json()

    assert any(f"printf has no '{conversion}'" in warning for warning in answer["warnings"])


def test_the_compilers_warnings_come_with_every_execution(client, driver):
    if "rusticl" in driver:
        pytest.skip("its log is empty unless the build fails")
    source = "kernel void k(global int* o) {\n  if (o[0] = 2) o[0] = 3;\n}"

    for _ in range(2):
        (warning,) = ok(client.run(source, 1, [[0]])).json()["warnings"]
        assert "source:2:" in warning and "assignment" in warning
    assert client.data(source, 1, [[0]], options="-w") == {"o": [3]}


def test_a_kernel_without_parameters_runs_beside_others(client):
    source = """typedef struct { int id; float w; } item;
      kernel void hello(void) { printf("hello"); }
      kernel void weigh(global const item* items, global float* o) { o[0] = items[0].w; }"""
    arguments = [[{"id": 1, "w": 2.5}], {"length": 1}]

    assert ok(client.run(source, 1, [], kernel="hello")).json()["stdout"] == "hello"
    assert client.data(source, 1, arguments, kernel="weigh") == {"o": [2.5]}


def test_wide_vectors_bring_no_warning(client):
    source = "kernel void k(global float16* v) { v[0] = fabs(v[0]); }"

    assert client.data(source, 1, [[-2] * 16]) == {"v": [2] * 16}


def test_a_function_that_is_defined_nowhere_is_named(client):
    source = "int absent(int); kernel void k(global int* v) { v[0] = absent(1); }"

    assert "'absent'" in problem(client.run(source, 1, [[0]]), "build-failed")["detail"]


def test_a_folder_of_headers_may_have_spaces(client):
    source = '#include "v.h"\n#include <w.h>\nkernel void k(global int* o) { o[0] = V + W; }'

    def run(text):
        request = {
            "source": source,
            "headers": {"my lib/v.h": text, "größe, alt/w.h": "#define W 2"},
            "options": "-I \"my lib\" -I'größe, alt/'",
        }
        return client.call("POST", "/v1/executions", json=request | {"global": 1, "args": [[0]]})

    assert ok(run("#define V 40")).json()["outputs"]["o"]["data"] == [42]
    assert problem(run("\n#error no"), "build-failed")["diagnostics"][0]["file"] == "my lib/v.h"


def test_a_header_that_names_itself_has_that_name_in_the_log(client):
    headers = {"0.h": '#line 1 "my dir/own.h"\n\n#error no\n'}
    request = {"source": '#include "0.h"', "headers": headers, "global": 1, "args": []}

    failure = problem(client.call("POST", "/v1/executions", json=request), "build-failed")

    assert "my dir/own.h:2:" in failure["log"]


def test_debug_information_may_be_asked_for(client):
    assert client.data(ADD, 1, [[1], 2], options="-g") == {"v": [3]}


def test_private_arrays_last_across_a_barrier_in_groups_of_the_drivers_choice(client):
    source = """kernel void k(global int* v) {
      int t[1024], at = get_global_id(0);
      for (int i = 0; i < 1024; i++) t[i] = i * at;
      barrier(CLK_GLOBAL_MEM_FENCE);
      v[at] = t[v[at]];
    }"""
    items = np.arange(8192)

    answer = ok(client.run(source, 8192, [(items % 1024).tolist()])).json()

    assert answer["outputs"]["v"]["data"] == (items % 1024 * items).tolist()


def test_a_float16_image_of_one_channel_is_read_or_refused(client, driver):
    image = {"data": [[[1], [2], [3], [4]]], "dtype": "float16"}
    if "PoCL 3." in driver:
        refusal = problem(client.run(READ_PIXELS, 4, [image, {"length": 4}]), "invalid-argument")
        assert "'channelType' to FLOAT" in refusal["detail"]
        image["channelType"] = "FLOAT"

    got = client.data(READ_PIXELS, 4, [image, {"length": 4}])

    assert got == {"o": [[n, 0, 0, 1] for n in (1, 2, 3, 4)]}


def test_a_long_loop_runs_to_its_end_or_is_warned_of(client):
    source = "kernel void k(volatile global int* o, int n) { while (n--) o[0]++; }"

    answer = ok(client.run(source, 1, [[0], 100_000])).json()

    assert (answer["outputs"]["o"]["data"] == [100_000]) != ("65,535" in str(answer["warnings"]))


def test_a_format_that_can_only_be_read_is_taken_for_reading(client, driver):
    if "Intel" not in driver:
        pytest.skip("only Intel's runtime is known to have such a format")
    image = {"data": [[[255, 0, 188, 255]]], "dtype": "uint8", "order": "sRGBA"}
    write = "kernel void k(write_only image2d_t image) { write_imagef(image, (int2)0, (float4)1); }"

    got = client.data(READ_PIXELS, 1, [image, {"length": 1}])

    assert got["o"][0] == pytest.approx([1, 0, 0.503, 1], abs=0.002)
    assert "for writing" in problem(client.run(write, 1, [image]), "invalid-argument")["detail"]


def test_a_program_scope_variable_reaches_the_next_step_or_is_warned_of(client, driver):
    if "rusticl" in driver:
        pytest.skip("it has no program-scope variables")
    request = {
        "source": """const int N = 9;
          global int a;
          kernel void put() { a = N; }
          kernel void get(global int* o) { o[0] = a; }""",
        "options": "-cl-std=CL3.0" if "PoCL 7." in driver else "-cl-std=CL2.0",
        "buffers": {"o": [0]},
        "steps": [
            {"kernel": "put", "global": 1},
            {"kernel": "get", "global": 1, "args": [{"buffer": "o"}]},
        ],
    }

    answer = ok(client.call("POST", "/v1/executions", json=request)).json()

    if "PoCL 3." in driver:
        assert "source:2 declares a program-scope" in answer["warnings"][0]
    else:
        assert (answer["outputs"]["o"]["data"], answer["warnings"]) == ([9], [])


def test_a_smaller_last_work_group_runs_where_device_and_options_allow(client, driver):
    def run(options):
        return client.run(STORE, 5, [{"length": 5}], local=2, options=options)

    assert "does not divide" in problem(run(""), "invalid-work-size")["detail"]
    reply = run("-cl-std=CL3.0")
    if reply.ok or "Intel" in driver:
        assert ok(reply).json()["outputs"]["o"]["data"] == [2, 2, 2, 2, 1]
        reply = run("-cl-std=CL3.0 -cl-uniform-work-group-size")
    assert "does not divide" in problem(reply, "invalid-work-size")["detail"]
