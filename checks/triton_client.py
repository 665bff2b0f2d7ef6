"""Calls the function saxpy with Triton's HTTP client, which has a Python of its own."""

import itertools
import sys

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException

url, key = sys.argv[1:]
client = triton.InferenceServerClient(url.removeprefix("http://"))
auth = {"headers": {"Authorization": f"Bearer {key}"}}


def tensor(name, values, binary=True):
    made = triton.InferInput(name, list(values.shape), triton.np_to_triton_dtype(values.dtype))
    return made.set_data_from_numpy(values, binary_data=binary)


def refusal(call, *args):
    try:
        call(*args, **auth)
    except InferenceServerException as error:
        return error.message()
    raise AssertionError(f"{args} was not refused")


assert client.is_server_live() and client.is_server_ready()
assert "binary_tensor_data" in client.get_server_metadata(**auth)["extensions"]
assert client.is_model_ready("saxpy", **auth) and client.is_model_ready("saxpy", "1", **auth)
assert not client.is_model_ready("saxpy", "2", **auth)
index = client.get_model_repository_index(**auth)
assert {"name": "saxpy", "version": "1", "state": "READY"} in index, index
metadata = client.get_model_metadata("saxpy", **auth)
vectors = [{"name": name, "datatype": "FP32", "shape": [-1]} for name in "xy"]
assert (metadata["inputs"], metadata["outputs"]) == (vectors, vectors[1:]), metadata

x, y = np.random.default_rng(1).integers(-99, 99, (2, 50_000)).astype(np.float32)
for binary_x, binary_y, binary_out in itertools.product([False, True], repeat=3):
    inputs = [tensor("x", x, binary_x), tensor("y", y, binary_y)]
    outputs = [triton.InferRequestedOutput("y", binary_data=binary_out)]
    result = client.infer("saxpy", inputs, "1", outputs, "id-7", parameters={"a": 0.5}, **auth)
    np.testing.assert_array_equal(result.as_numpy("y"), y + x / 2, strict=True)
    assert ("data" in result.get_output("y")) != binary_out
    assert result.get_response()["id"] == "id-7"
np.testing.assert_array_equal(client.infer("saxpy", inputs, **auth).as_numpy("y"), x + y)

assert "N = 50000" in refusal(client.infer, "saxpy", [tensor("x", x), tensor("y", y[:3])])
assert "float64" in refusal(client.infer, "saxpy", [tensor("x", x.astype(float)), tensor("y", y)])
assert "'nothing'" in refusal(client.get_model_metadata, "nothing")
