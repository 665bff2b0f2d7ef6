"""Kernels and files to send."""

import io
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
ADD = "kernel void add(global int* v, int n) { v[get_global_id(0)] += n; }"
CRASH = "kernel void crash(global int* v) { v[1L << 30] = 1; }"
ENDLESS = "kernel void spin(volatile global int* v) { while (v[0] == 0) {} }"


def example(name: str) -> str:
    return (ROOT / "examples" / name).read_text()


def npy(array: Any, version: tuple[int, int] | None = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()
