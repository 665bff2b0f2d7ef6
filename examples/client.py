"""Runs saxpy on NumPy arrays, by the fast path. Usage: client.py [URL]"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import requests
import safetensors.numpy
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def run(url: str, request: dict[str, Any], arrays: Arrays) -> Arrays:
    # safetensors ignores strides, so a transposed or sliced array must be copied first.
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    headers = {"Content-Type": "application/x-safetensors"}
    if key := os.environ.get("CLSERVE_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    body = safetensors.numpy.save(tensors, {"request": json.dumps(request)})
    reply = requests.post(f"{url}/v1/executions", body, headers=headers)
    if not reply.ok:
        raise RuntimeError(reply.json()["detail"])
    return safetensors.numpy.load(reply.content)


def main(url: str = "http://localhost:8080") -> None:
    x = np.arange(1_000_000, dtype=np.float32)
    source = Path(__file__).with_name("saxpy.cl").read_text()
    request = {"source": source, "global": len(x), "args": {"a": 2}}
    print(run(url, request, {"x": x, "y": np.ones_like(x)})["y"][:4])


if __name__ == "__main__":
    main(*sys.argv[1:])
