"""What loops ask of a driver: sub-buffers, copies and fills, in order across two queues."""

import numpy as np

SOURCE = """kernel void next(global const int* before, global int* row, int t) {
  size_t i = get_global_id(0);
  row[i] = before[(i + 1) % get_global_size(0)] + t;
}"""


def test_each_row_of_a_table_follows_from_the_one_before(client):
    rows, width = 300, 1024
    first = np.random.default_rng(5).integers(0, 1000, width, np.int32)

    def row(index, length="n"):
        return {"buffer": "table", "offset": f"({index}) * n", "length": length}

    body = [
        {"global": "n", "args": [row("t - 1"), row("t"), "t"]},
        {"fill": row("t", "t % 7"), "value": "-t"},
    ]
    request = {
        "source": SOURCE,
        "let": {"n": "len(first)"},
        "buffers": {"table": {"shape": [rows, "n"]}},
        "steps": [
            {"copy": "first", "to": row(0)},
            {"for": "t", "from": 1, "to": "shape(table, 0)", "steps": body},
        ],
    }
    want = [first]
    for t in range(1, rows):
        want.append(np.roll(want[-1], -1) + t)
        want[-1][: t % 7] = -t

    outputs, answer = client.tensors(request, {"first": first})

    assert np.array_equal(outputs["table"], want) and answer["warnings"] == []
