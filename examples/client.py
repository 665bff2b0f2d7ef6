"""Runs saxpy on NumPy arrays. Usage: client.py [URL]"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

# So that it runs from the project's folder without the package being installed.
sys.path.append(str(Path(__file__).resolve().parents[1] / "clients/python"))
import clserve

Arrays = dict[str, Any]


def run(url: str | None, request: dict[str, Any], arrays: Arrays) -> Arrays:
    inputs = {name: np.atleast_1d(array) for name, array in arrays.items()}
    result = clserve.connect(url).run(**request, inputs=inputs)
    print(result.stdout, end="")
    return dict(result)


def main(url: str | None = None) -> None:
    x = np.arange(1_000_000, dtype=np.float32)
    request = {"source": Path(__file__).with_name("saxpy.cl"), "global": "len(x)", "args": {"a": 2}}
    print(run(url, request, {"x": x, "y": np.ones_like(x)})["y"][:4])


if __name__ == "__main__":
    main(*sys.argv[1:])
